"""Gathers the closed captions that ride inside a video's frames."""

from contextlib import closing
from fractions import Fraction
from itertools import batched
from typing import NamedTuple

import av

from clproc.media.decoding.demuxer import Faults
from clproc.media.decoding.probe import Probe
from clproc.media.decoding.software import NO_PIXELS, frames_from
from clproc.media.decoding.survey import MARGIN_SECONDS
from clproc.media.decoding.window import Window

_VALID, _CEA_708 = 4, 2


class Caption(NamedTuple):
    """Two bytes of a caption stream, after one that says which stream."""

    seconds: float
    """In the output. What comes before its start may still be on screen there."""
    data: bytes

    @property
    def is_708(self) -> bool:
        return bool(self.data[0] & _CEA_708)


def gather_captions(probe: Probe, window: Window, speed: Fraction) -> list[Caption]:
    """All but the padding."""
    track = probe.track
    tick = track.time_base if track.is_timed else 1 / probe.format.rate
    origin = probe.zero + window.origin
    start = round((origin - MARGIN_SECONDS * speed) / tick)
    length = window.length or (window.frames and window.frames / probe.format.rate)
    captions = []
    with closing(frames_from(track, start, Faults(), NO_PIXELS)) as frames:
        for frame in frames:
            assert isinstance(frame.picture, av.VideoFrame)
            seconds = frame.time * tick - origin
            if length and seconds >= length:
                break
            data = bytes(frame.picture.side_data.get("A53_CC") or b"")
            for kind, *pair in batched(data[: len(data) // 3 * 3], 3):
                if kind & _VALID and (kind & _CEA_708 or (pair[0] | pair[1]) & 0x7F):
                    captions.append(Caption(float(seconds / speed), bytes([kind, *pair])))
    return captions
