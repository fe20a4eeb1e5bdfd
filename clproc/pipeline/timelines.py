"""Decides which frames of each timeline can be made, and when they are shown."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import prod
from typing import NamedTuple

from clproc.plan.calls import Moment, Scan
from clproc.plan.passes import Segment


class Due(NamedTuple):
    """A frame whose inputs all exist."""

    timeline: int
    moment: Moment
    earlier: Callable[[int], int]
    """From an offset to the number of a frame that it reads."""
    time: int


class Timelines:
    """Each frame is yielded before any that would push its inputs out of their rings."""

    def __init__(self, segments: Sequence[Segment], time_base: Fraction) -> None:
        self._segments = segments
        gives = [prod(s.gives for s in segments[: n + 1]) for n in range(len(segments))]
        self.time_base = time_base / gives[-1]
        self.gives = gives[-1]
        self._tick_seconds = [float(time_base / count) for count in gives]
        self._origin: float | None = None
        self._waiting: list[list[tuple[int, Scan]]] = [[] for _ in segments]
        """For each timeline, the frames before it that it has yet to reach, with their times."""
        self._last_scans: list[Scan] = ["tagged"] * len(segments)
        self._reached = [0] * len(segments)

    def add(self, time: int, scan: Scan, timeline: int = 0) -> Iterator[Due]:
        """What one more frame of the input allows."""
        if timeline < len(self._segments):
            self._waiting[timeline].append((time, scan))
            if len(self._waiting[timeline]) > self._segments[timeline].ahead:
                yield from self._advance(timeline, time)

    def drain(self, end_time: int) -> Iterator[Due]:
        """The frames that were waiting for later ones."""
        for timeline, segment in enumerate(self._segments):
            while self._waiting[timeline]:
                yield from self._advance(timeline, end_time)
            end_time *= segment.gives

    def _advance(self, timeline: int, end_time: int) -> Iterator[Due]:
        segment, waiting = self._segments[timeline], self._waiting[timeline]
        number = self._reached[timeline]
        self._reached[timeline] += 1
        start, scan = waiting.pop(0)
        end, next_scan = waiting[0] if waiting else (end_time, scan)
        length = max(end - start, 1)
        before, after = min(number, segment.behind), len(waiting)
        scans = self._last_scans[timeline], scan, next_scan
        self._last_scans[timeline] = scan

        def earlier(offset: int) -> int:
            return number + max(-before, min(offset, after))

        for phase in range(segment.gives):
            time = start * segment.gives + phase * length
            seconds = time * self._tick_seconds[timeline]
            self._origin = seconds if self._origin is None else self._origin
            since = seconds - self._origin
            moment = Moment(number * segment.gives + phase, since, before, after, scans)
            yield Due(timeline, moment, earlier, time)
            yield from self.add(time, scan, timeline + 1)
