"""The few frames around one moment of an input, found by seeking where the input allows it."""

from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from clproc.errors import ClprocError
from clproc.media.memory import MemorySource, planes_of
from clproc.media.options import InputOptions
from clproc.media.streams import Source
from clproc.media.trim import StartsTooLate, frame_range, slack
from clproc.video.format import FieldOrder


class Wanted(NamedTuple):
    name: str
    at: Fraction
    """The frame is the first at or after this many seconds, as with `--start`."""
    behind: int
    ahead: int
    counted: bool
    """Whether its number and its exact time matter, which can take long to find."""


class _Mark(NamedTuple):
    """A frame of the input."""

    number: int
    seconds: Fraction
    """Since the first frame."""


@dataclass(frozen=True)
class Excerpt:
    source: Source
    frames: list[bytearray]
    times: list[int]
    """One for each frame, and one for the end."""
    field_orders: list[FieldOrder | None]
    first: _Mark
    """Where its first frame lies in the input, if `counted` was asked for."""
    shown: int
    """Which of its frames is the one that was wanted."""

    def replayed(self) -> MemorySource:
        video, tick = self.source.format, self.source.time_base
        return MemorySource(video, self.frames, self.times, tick, self.field_orders)


def read_excerpt(
    source: Source,
    options: InputOptions,
    reopen: Callable[[InputOptions], Source] | None,
    wanted: Wanted,
) -> Excerpt:
    """`source` was opened with `options`, and is unread. A pipe has no `reopen`."""
    try:
        if reopen is None or not wanted.at:
            return _scanned(source, _Mark(0, Fraction(0)), wanted.at, wanted)
        return _sought(source, options, reopen, wanted)
    except StartsTooLate:
        length = f", which lasts {float(source.duration):.6g} s" if source.duration else ""
        raise ClprocError(
            f"--at {float(wanted.at):.6g} is past the last frame of {wanted.name}{length}; "
            "give an earlier time"
        ) from None


def _sought(
    source: Source, options: InputOptions, reopen: Callable[[InputOptions], Source], wanted: Wanted
) -> Excerpt:
    if source.timestamped and not options.fps:
        mark, start, rest = _by_timestamps(source, wanted)
        later = replace(options, start=start, start_frame=None)
    else:
        rate = source.format.rate
        number = frame_range(InputOptions(start=wanted.at), rate)[0]
        skipped = max(number - wanted.behind, 0)
        mark, rest = _Mark(skipped, skipped / rate), (number - skipped) / rate
        later = replace(options, start=None, start_frame=frame_range(options, rate)[0] + skipped)
    # The part that was asked for keeps its end.
    frames = options.frames and options.frames - mark.number
    duration = options.duration and options.duration - mark.seconds
    if any(left is not None and left <= 0 for left in (frames, duration)):
        raise StartsTooLate
    with closing(reopen(replace(later, frames=frames, duration=duration))) as seeking:
        seeking.follow(source)
        return _scanned(seeking, mark, rest, wanted)


def _by_timestamps(source: Source, wanted: Wanted) -> tuple[_Mark, Fraction, Fraction]:
    """The frame to start from, its time in the file, and the seconds on to the wanted frame."""
    from clproc.media.decoding.source import DecodedSource
    from clproc.media.decoding.watchdog import watched
    from clproc.media.decoding.window import frame_times

    assert isinstance(source, DecodedSource)
    probe, window = source.probe, source.window
    if not (wanted.counted or wanted.behind or window.frames or window.duration):
        return _Mark(0, wanted.at), window.origin + wanted.at, Fraction(0)

    def count_frames() -> tuple[_Mark, Fraction, Fraction]:
        recent: deque[tuple[int, Fraction]] = deque(maxlen=wanted.behind + 1)
        with closing(frame_times(probe, window.first)) as times:
            ticks = islice(times, window.frames)
            for number, time in enumerate(t * probe.track.time_base - probe.zero for t in ticks):
                recent.append((number, time))
                if number == 0:
                    zero = time
                if time >= window.origin + wanted.at - slack(source.format.rate):
                    number, start = recent[0]
                    return _Mark(number, start - zero), start, time - start
        raise StartsTooLate

    return watched(count_frames, source.name)


def _scanned(source: Source, start: _Mark, seconds: Fraction, wanted: Wanted) -> Excerpt:
    """Reads on to the frame that is `seconds` after the source's first, which `start` marks."""
    kept: deque[tuple[int, bytearray, FieldOrder | None]] = deque()
    zero, dropped, shown = None, 0, None
    due = seconds - slack(source.format.rate)
    # One more is read than is needed, since a frame ends where the next begins.
    while shown is None or len(kept) <= shown + wanted.ahead + bool(wanted.ahead):
        frame = bytearray(source.format.frame_bytes)
        time = source.read(planes_of(source.format, frame))
        if time is None:
            break
        zero = time if zero is None else zero
        kept.append((time, frame, source.field_order))
        if shown is None and (time - zero) * source.time_base >= due:
            shown = len(kept) - 1
        elif shown is None and len(kept) > wanted.behind:
            kept.popleft()
            dropped += 1
    if shown is None or zero is None:
        raise StartsTooLate
    times = [time for time, _, _ in kept]
    times.append(source.end_time() if time is None else time + 1)
    first = _Mark(start.number + dropped, start.seconds + (times[0] - zero) * source.time_base)
    frames, orders = [frame for _, frame, _ in kept], [order for _, _, order in kept]
    return Excerpt(source, frames, times, orders, first, shown)
