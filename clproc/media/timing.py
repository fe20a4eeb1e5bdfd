"""Sinks that stand before another sink, and change or watch the frames' times."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, override

from clproc.media.describing import MAX_TERM
from clproc.media.streams import Planes, Sink

_HALF = Fraction(1, 2)

type Start = Literal["kept", "filled", "moved"]
"""A first frame that comes late keeps its time, is repeated from time 0, or is moved to it."""


def fine_time_base(rate: Fraction) -> Fraction:
    """One in which both a frame and a millisecond are whole."""
    ticks = math.lcm(1000, rate.numerator)
    return Fraction(1, ticks if ticks <= MAX_TERM else rate.numerator)


@dataclass(frozen=True)
class Clock:
    """Reads the times that a sink is given."""

    time_base: Fraction
    rate: Fraction
    source_tick: Fraction

    @property
    def rounding(self) -> Fraction:
        """How far the source's container may have moved a frame: Matroska counts milliseconds."""
        period = 1 / self.rate
        is_rounded = period % self.time_base != 0 and 2 * self.source_tick < period
        return self.source_tick if is_rounded else Fraction(0)

    def since(self, first: int, time: int) -> Fraction:
        """Seconds from the first frame, with the container's rounding undone."""
        seconds = (time - first) * self.time_base
        on_grid = round(seconds * self.rate) / self.rate
        return on_grid if abs(on_grid - seconds) <= self.rounding else seconds


class Keeper:
    """Holds one frame after its slot is reused."""

    _kept: Planes = ()

    def keep(self, planes: Planes) -> Planes:
        """A copy, which is good until the next call, and only for `write`."""
        import numpy as np  # Its copy lets other threads run.

        self._kept = self._kept or [memoryview(bytearray(len(plane))) for plane in planes]
        for kept, plane in zip(self._kept, planes, strict=True):
            np.copyto(np.asarray(kept), np.asarray(plane))
        return self._kept


class KeepingSink(Keeper, Sink):
    """One that may have to copy each frame anyway, so that keeping it costs nothing more."""


class _Forwarding(Sink):
    def __init__(self, sink: Sink, clock: Clock) -> None:
        self._sink = sink
        self._clock = clock
        self._first = 0

    @override
    def abort(self) -> None:
        self._sink.abort()


class Unrounded(_Forwarding):
    """Puts frames back at their exact times, so that 24000/1001 stays that."""

    def __init__(self, sink: Sink, clock: Clock, time_base: Fraction) -> None:
        super().__init__(sink, clock)
        self._time_base = time_base
        self._last = -1

    @override
    def write(self, index: int, time: int, planes: Planes) -> None:
        if index == 0:
            self._first = time
        self._sink.write(index, self._exact(time), planes)

    @override
    def finish(self, end_time: int) -> int:
        return self._sink.finish(self._exact(end_time))

    def _exact(self, time: int) -> int:
        seconds = self._first * self._clock.time_base + self._clock.since(self._first, time)
        self._last = max(self._last + 1, round(seconds / self._time_base))
        return self._last


class RateWatch(_Forwarding):
    """Calls `varied` if frames are not evenly spaced, for a sink that records no times."""

    def __init__(self, sink: Sink, clock: Clock, varied: Callable[[], None]) -> None:
        super().__init__(sink, clock)
        self._varied = varied
        self._ticks_a_frame = float(1 / (clock.rate * clock.time_base))
        self._tolerance = self._ticks_a_frame / 4 + float(clock.rounding / clock.time_base)

    @override
    def write(self, index: int, time: int, planes: Planes) -> None:
        if index == 0:
            self._first = time
        if abs(time - self._first - index * self._ticks_a_frame) > self._tolerance:
            self._varied()
        self._sink.write(index, time, planes)

    @override
    def finish(self, end_time: int) -> int:
        return self._sink.finish(end_time)


class ConstantRate(_Forwarding):
    """Drops and repeats frames: each moves to the nearest beat, and stays until the next comes."""

    def __init__(
        self,
        sink: Sink,
        clock: Clock,
        rate: Fraction,
        time_base: Fraction,
        start: Start = "kept",
        changed: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__(sink, clock)
        self._keeper = sink if isinstance(sink, KeepingSink) else Keeper()
        self._start = start
        self._rate = rate
        self._time_base = time_base
        self._changed = changed
        self._held: Planes = ()
        self._beats = self._written = 0
        self._origin = 0
        """The time of beat 0."""

    @override
    def write(self, index: int, time: int, planes: Planes) -> None:
        if index == 0:
            self._first = time
            self._begin(planes)
        self._show_until(self._beat(time))
        if self._beats != index:
            self._changed()
        self._held = self._keeper.keep(planes)

    @override
    def finish(self, end_time: int) -> int:
        self._show_until(max(self._beat(end_time), 1))
        return self._sink.finish(self._time_of(self._beats))

    def _begin(self, planes: Planes) -> None:
        late = self._first * self._clock.time_base
        if self._start == "kept":
            self._origin = math.floor(late / self._time_base + _HALF)
        elif self._start == "filled" and (wait := math.floor(late * self._rate + _HALF)) > 0:
            self._origin = self._time_of(wait)
            for beat in range(-wait, 0):
                self._show(beat, planes)

    def _beat(self, time: int) -> int:
        return math.floor(self._clock.since(self._first, time) * self._rate + _HALF)

    def _time_of(self, beat: int) -> int:
        return self._origin + round(beat / self._rate / self._time_base)

    def _show_until(self, beat: int) -> None:
        while self._beats < beat:
            self._show(self._beats, self._held)
            self._beats += 1

    def _show(self, beat: int, planes: Planes) -> None:
        self._sink.write(self._written, self._time_of(beat), planes)
        self._written += 1


class Thinned(Sink):
    """Drops each frame that would follow the one before it too soon, once times are rounded."""

    def __init__(self, sink: Sink, tick: Fraction, least: int, dropped: Callable[[], None]) -> None:
        """`tick` is the output's unit of time in that of the frames, and `least` counts ticks."""
        self._sink = sink
        self._tick = tick
        self._least = least
        self._dropped = dropped
        self._written = self._next = 0

    @override
    def write(self, index: int, time: int, planes: Planes) -> None:
        if index and self._ticks(time) < self._next:
            self._dropped()
            return
        self._sink.write(self._written, self._ticks(time), planes)
        self._written += 1
        self._next = self._ticks(time) + self._least

    @override
    def finish(self, end_time: int) -> int:
        return self._sink.finish(max(self._ticks(end_time), self._next))

    @override
    def abort(self) -> None:
        self._sink.abort()

    def _ticks(self, time: int) -> int:
        return math.floor(time / self._tick + _HALF)
