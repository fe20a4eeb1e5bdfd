"""Gathers the closed captions that ride inside a video's frames."""

import struct
from contextlib import closing
from fractions import Fraction
from itertools import batched
from typing import NamedTuple

import av

from clproc.media.decoding.demuxer import Faults
from clproc.media.decoding.probe import Probe
from clproc.media.decoding.software import frames_from
from clproc.media.decoding.survey import MARGIN_SECONDS
from clproc.media.decoding.window import Window

_RCWT_HEADER = bytes.fromhex("cccced cc 0050 0001 000000")
_VALID, _CEA_708 = 4, 2


class Captions(NamedTuple):
    rcwt: bytes | None
    """The CEA-608 data, if it has any text, as a file that ffmpeg reads."""
    has_708: bool


def gather_captions(probe: Probe, window: Window, speed: Fraction) -> Captions:
    """Their times are those of the output, plus `MARGIN_SECONDS`."""
    track = probe.track
    tick = track.time_base if track.is_timed else 1 / probe.format.rate
    origin = probe.zero + window.origin
    start = round((origin - MARGIN_SECONDS * speed) / tick)
    length = window.length or (window.frames and window.frames / probe.format.rate)
    clusters, has_text, has_708 = [], False, False
    no_pixels = {"skip_idct": "all", "skip_loop_filter": "all"}
    with closing(frames_from(track, start, Faults(), no_pixels)) as frames:
        for frame in frames:
            assert isinstance(frame.picture, av.VideoFrame)
            seconds = frame.time * tick - origin
            if length and seconds >= length:
                break
            data = bytes(frame.picture.side_data.get("A53_CC") or b"")
            pairs = [p for p in batched(data[: len(data) // 3 * 3], 3) if p[0] & _VALID]
            pairs = [pair for pair in pairs if (pair[1] | pair[2]) & 0x7F]
            has_708 |= any(pair[0] & _CEA_708 for pair in pairs)
            if old := [bytes(pair) for pair in pairs if not pair[0] & _CEA_708]:
                has_text |= any(pair[1] & 0x60 for pair in old)
                time = max(round((seconds / speed + MARGIN_SECONDS) * 1000), 0)
                clusters.append(struct.pack("<qH", time, len(old)) + b"".join(old))
    return Captions(_RCWT_HEADER + b"".join(clusters) if has_text else None, has_708)
