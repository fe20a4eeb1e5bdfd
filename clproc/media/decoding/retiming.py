"""From the times that frames have in their container to those that the job works with."""

from fractions import Fraction

from clproc.media.decoding.probe import Probe
from clproc.media.decoding.window import Window
from clproc.media.timing import Clock, fine_time_base


class Retimer:
    """Counts from the output's zero, follows a change of speed, and evens out 3:2 pulldown."""

    def __init__(self, probe: Probe, window: Window, rate: Fraction, timestamped: bool) -> None:
        """`rate` is the one at which the frames are to play."""
        self._tick, self._own_rate = probe.track.time_base, probe.format.rate
        self._timestamped, self._has_pulldown = timestamped, probe.has_pulldown
        self._speed = rate / self._own_rate
        self._first = window.first_time(probe)
        self._zero = probe.track.ticks(probe.zero) if window.first is None else window.first
        self._clock = Clock(self._tick, self._own_rate, self._tick)
        self._is_plain = self._speed == 1 and not self._has_pulldown
        self._count, self._last = 0, -1
        self._beat = Fraction(0)
        self.time_base = self._tick if self._is_plain else fine_time_base(rate)
        if not timestamped:
            self.time_base = 1 / rate
        self.lead = (self._first - self._zero) * self._tick / self._speed * timestamped
        """Seconds from the output's zero to its first frame."""

    def span(self, time: int, duration: int) -> tuple[int, int]:
        """When the next frame starts and ends."""
        self._count += 1
        if not self._timestamped:
            return self._count - 1, self._count
        if self._is_plain:
            return time - self._zero, time + duration - self._zero
        start, end = (self._clock.since(self._first, t) for t in (time, time + duration))
        if self._has_pulldown:
            period = 1 / self._own_rate
            # A frame of film lasts two and a half fields, and is shown up to half of one off.
            if abs(start - self._beat) < period / 4:
                start = self._beat
            self._beat = start + period
            if abs(end - self._beat) < period / 2:
                end = self._beat
        self._last = max(self._ticks(start), self._last + 1)
        return self._last, max(self._ticks(end), self._last + 1)

    def _ticks(self, seconds: Fraction) -> int:
        return round(self.lead / self.time_base) + round(seconds / self._speed / self.time_base)
