"""Finds the frames that the trim options select, and where to seek for them."""

import heapq
import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import dropwhile, islice

from clproc.media.ffmpeg.listing import TIMES_ONLY, UNALTERED_TIMES, Listing
from clproc.media.ffmpeg.probe import Packet, Probe
from clproc.media.options import InputOptions
from clproc.media.trim import frame_range, slack, starts_too_late

_INTRA_CODECS = ("prores", "dnxhd", "ffv1", "dvvideo", "rawvideo", "v210", "png", "tiff", "dpx")
_DEEPEST_REORDERING = 32
_TAIL_SECONDS = (1, 30)

type Times = Generator[int, None, None]


@dataclass(frozen=True)
class Window:
    seek: int = 0
    """Whole seconds, so that a time converts exactly between a seeking and a plain ffmpeg."""
    first: int | None = None
    """The first frame's time after that seek; None if the input is not trimmed."""
    origin: Fraction = Fraction(0)
    """The second of the input that is the output's zero."""
    frames: int | None = None
    duration: Fraction | None = None
    """Frames that start this long after the origin, or later, are left out."""
    length: Fraction | None = None
    """The seconds to take of the other streams."""


def find_window(probe: Probe, options: InputOptions) -> Window:
    rate, tick = options.fps or probe.format.rate, probe.time_base
    skip, most = frame_range(options, rate)
    if not skip and most is None and not options.start:
        return Window()
    by_time = probe.is_timed and not options.fps
    tolerance = max(slack(rate), tick / 2 if 2 * tick < 1 / rate else Fraction(0))

    start = None
    if by_time and options.start:
        start, skip = options.start - tolerance, 0
    elif skip and _has_a_packet_a_frame(probe):
        with closing(frame_times(probe, 0)) as times:
            start, skip = (_next(islice(times, skip, None), probe) - Fraction(1, 2)) * tick, 0
    seek = _safe_seek(probe, start + tolerance) if start else 0

    with closing(frame_times(probe, seek)) as times:
        rest = dropwhile(lambda time: start is not None and seek + time * tick < start, times)
        first = _next(islice(rest, skip, None), probe)
        origin = seek + first * tick
        if by_time and options.duration and most:
            return Window(seek, first, origin, None, options.duration - tolerance, most / rate)
        has_others = probe.contents.others or probe.contents.chapters
        after = next(islice(rest, most - 1, None), None) if most and has_others else None
        length = None if after is None else (after - first) * tick
        return Window(seek, first, origin, most, None, length)


def video_end(probe: Probe) -> Fraction | None:
    """When the last frame ends. The container's duration is rounded, and is that of any stream."""
    whole = probe.contents.duration
    if whole is None or not probe.is_timed:
        return whole
    for margin in _TAIL_SECONDS:
        seek = max(math.floor(whole) - margin, 0)
        with closing(_shown_packets(probe, seek)) as packets:
            tail = list(packets)
        if tail:
            last = max(tail, key=lambda packet: packet.time)
            shown = last.duration * probe.time_base if last.duration > 1 else 1 / probe.format.rate
            # Among dated packets, an undated one is a frame that waits a turn for B-frames.
            waits = not last.is_dated and any(packet.is_dated for packet in tail)
            return seek + last.time * probe.time_base + shown * (2 if waits else 1)
    return whole


def _next(times: Iterator[int], probe: Probe) -> int:
    time = next(times, None)
    if time is None:
        raise starts_too_late(probe.input.name)
    return time


def _has_a_packet_a_frame(probe: Probe) -> bool:
    """Elsewhere a packet may be a field, two frames or none, or may lack its time."""
    if probe.stream.codec in _INTRA_CODECS:
        return True
    is_indexed = probe.contents.container in ("mov", "matroska")
    is_plain = probe.stream.codec in ("h264", "hevc", "vp9", "av1")
    return is_indexed and is_plain and not probe.format.interlaced


def _safe_seek(probe: Probe, start: Fraction) -> int:
    """A seek may land past the key frame that `start` depends on, as it does in MPEG-TS."""
    if not probe.is_timed and probe.contents.container != "image2":
        return 0
    margin = 0
    while (seek := math.floor(start) - margin) > 0:
        with closing(_decoded_times(probe, seek, "select=key")) as keys:
            key = next(keys, None)
        if key is not None and seek + key * probe.time_base <= start:
            return seek
        margin = margin * 4 or 2
    return 0


def _shown_packets(probe: Probe, seek: int) -> Generator[Packet, None, None]:
    listed = ["-map", f"0:{probe.stream.index}", "-c", "copy", "-copyinkf"]
    # Elsewhere dated and undated packets mix, and the latter need their own decoding times.
    if probe.contents.container == "mov" or _has_a_packet_a_frame(probe):
        listed += UNALTERED_TIMES
    with closing(Listing(probe.undecoded(), seek, listed)) as listing:
        yield from (packet for packet in listing.packets() if not packet.is_hidden)


def _decoded_times(probe: Probe, seek: int, filters: str = "null") -> Times:
    listed = ["-map", f"0:{probe.stream.index}", "-vf", filters, *TIMES_ONLY]
    with closing(Listing(probe, seek, listed)) as listing:
        yield from (packet.time for packet in listing.packets())


def frame_times(probe: Probe, seek: int) -> Times:
    """In display order; where it can, it reads them off the packets and does not decode."""
    with closing(_decoded_times(probe, seek)) as decoded:
        first = next(decoded, None)
        if first is None:
            return
        yield first
        if not _has_a_packet_a_frame(probe):
            yield from decoded
            return
    waiting: list[int] = []
    with closing(_shown_packets(probe, seek)) as packets:
        for packet in packets:
            if packet.time > first:
                heapq.heappush(waiting, packet.time)
            if len(waiting) > _DEEPEST_REORDERING:
                yield heapq.heappop(waiting)
    yield from sorted(waiting)
