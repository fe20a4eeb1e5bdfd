"""Finds the frames that the trim options select."""

import heapq
import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from clproc.media.decoding.demuxer import Faults, reordering, time_of, video_packets
from clproc.media.decoding.probe import Probe
from clproc.media.decoding.software import frames_from
from clproc.media.options import InputOptions
from clproc.media.trim import frame_range, slack, starts_too_late

_INTRA_CODECS = ("prores", "dnxhd", "ffv1", "dvvideo", "rawvideo", "v210", "png", "tiff", "dpx")
_DEEPEST_REORDERING = 32


@dataclass(frozen=True)
class Window:
    first: int | None = None
    """The first frame's time; None if the input is not trimmed."""
    origin: Fraction = Fraction(0)
    """The second of the input that is the output's zero."""
    frames: int | None = None
    duration: Fraction | None = None
    """Frames that start this long after the origin, or later, are left out."""
    length: Fraction | None = None
    """The seconds to take of the other streams."""

    def first_time(self, probe: Probe) -> int:
        """That of its first frame, trimmed or not."""
        return probe.first if self.first is None else self.first


def find_window(probe: Probe, options: InputOptions) -> Window:
    rate, tick = options.fps or probe.format.rate, probe.track.time_base
    skip, most = frame_range(options, rate)
    if not skip and most is None and not options.start:
        return Window()
    if not probe.track.is_timed:
        if skip:
            with closing(frame_times(probe, skip)) as times:
                _next(times, probe)
        return Window(skip, skip / probe.format.rate, most)
    by_time = not options.fps
    tolerance = max(slack(rate), tick / 2 if 2 * tick < 1 / rate else Fraction(0))
    start = None
    if by_time and options.start:
        start, skip = math.ceil((probe.zero + options.start - tolerance) / tick), 0
    with closing(frame_times(probe, start)) as times:
        first = _next(islice(times, skip, None), probe)
        origin = first * tick - probe.zero
        if by_time and options.duration and most:
            return Window(first, origin, None, options.duration - tolerance, most / rate)
        has_others = probe.contents.others or probe.contents.chapters or probe.riders
        after = next(islice(times, most - 1, None), None) if most and has_others else None
        return Window(first, origin, most, None, None if after is None else (after - first) * tick)


def video_end(probe: Probe) -> int | None:
    """When the last frame ends. The container's duration is rounded, and is that of any stream."""
    track, whole = probe.track, probe.contents.duration
    if whole is None:
        return None
    if not track.is_timed:
        return track.ticks(whole)
    stated = track.ticks(probe.contents.start + whole)
    last = end = None
    is_undated, delay = False, 0
    with closing(video_packets(track, stated - track.period, Faults())) as packets:
        for packet in packets:
            time = time_of(packet)
            if time is not None and not packet.is_discard and (last is None or time > last):
                last, end = time, time + track.shown_for(packet.duration)
                is_undated = packet.pts is None
                delay = reordering(packet.stream) * track.period
    if end is None:
        return stated
    # A packet that has only a time of decoding is shown once the B-frames have been.
    return end + delay * is_undated


def _next(times: Iterator[int], probe: Probe) -> int:
    time = next(times, None)
    if time is None:
        raise starts_too_late(probe.track.input.name)
    return time


def has_a_packet_a_frame(probe: Probe) -> bool:
    """Elsewhere a packet may be a field, two frames or none, or may lack its time."""
    if probe.track.codec in _INTRA_CODECS:
        return probe.track.is_timed
    is_indexed = probe.track.container in ("mov", "matroska")
    is_plain = probe.track.codec in ("h264", "hevc", "vp9", "av1")
    return is_indexed and is_plain and not probe.format.interlaced


def frame_times(probe: Probe, start: int | None) -> Generator[int]:
    """In display order; where it can, it reads them off the packets and does not decode."""
    if not has_a_packet_a_frame(probe):
        with closing(frames_from(probe.track, start, Faults())) as frames:
            yield from (frame.time for frame in frames)
        return
    least = probe.first if start is None else max(start, probe.first)
    waiting: list[int] = []
    with closing(video_packets(probe.track, start, Faults())) as packets:
        for packet in packets:
            time = time_of(packet)
            if time is not None and time >= least and not packet.is_discard:
                heapq.heappush(waiting, time)
            if len(waiting) > _DEEPEST_REORDERING:
                yield heapq.heappop(waiting)
    yield from sorted(waiting)
