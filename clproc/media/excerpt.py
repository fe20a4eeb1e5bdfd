"""The few frames around one moment of an input, found by seeking where the input allows it."""

from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import dropwhile, islice
from typing import NamedTuple

from clproc.errors import ClprocError
from clproc.media.ffmpeg.decoder import DecodedSource
from clproc.media.ffmpeg.window import frame_times
from clproc.media.memory import MemorySource, planes_of
from clproc.media.options import InputOptions
from clproc.media.streams import Source
from clproc.media.trim import StartsTooLate, frame_range, slack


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
    first: _Mark
    """Where its first frame lies in the input, if `counted` was asked for."""
    shown: int
    """Which of its frames is the one that was wanted."""

    def replayed(self) -> MemorySource:
        return MemorySource(self.source.format, self.frames, self.times, self.source.time_base)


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
    if isinstance(source, DecodedSource) and source.timestamped:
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
        return _scanned(seeking, mark, rest, wanted)


def _by_timestamps(source: DecodedSource, wanted: Wanted) -> tuple[_Mark, Fraction, Fraction]:
    """The frame to start from, its time in the file, and the seconds on to the wanted frame."""
    origin, tick = source.window.origin, source.time_base
    if not (wanted.counted or wanted.behind or source.window.frames or source.window.duration):
        return _Mark(0, wanted.at), origin + wanted.at, Fraction(0)
    seek, first = source.window.seek, source.window.first
    recent: deque[tuple[int, Fraction]] = deque(maxlen=wanted.behind + 1)
    with closing(frame_times(source.probe, seek)) as times:
        within = dropwhile(lambda time: first is not None and time < first, times)
        seconds = (seek + time * tick for time in islice(within, source.window.frames))
        for number, time in enumerate(seconds):
            recent.append((number, time))
            if number == 0:
                zero = time
            if time >= origin + wanted.at - slack(source.format.rate):
                number, start = recent[0]
                return _Mark(number, start - zero), max(start, Fraction(0)), time - start
    raise StartsTooLate


def _scanned(source: Source, start: _Mark, seconds: Fraction, wanted: Wanted) -> Excerpt:
    """Reads on to the frame that is `seconds` after the source's first, which `start` marks."""
    kept: deque[tuple[int, bytearray]] = deque()
    zero, dropped, shown = None, 0, None
    due = seconds - slack(source.format.rate)
    # One more is read than is needed, since a frame ends where the next begins.
    while shown is None or len(kept) <= shown + wanted.ahead + bool(wanted.ahead):
        frame = bytearray(source.format.frame_bytes)
        time = source.read(planes_of(source.format, frame))
        if time is None:
            break
        zero = time if zero is None else zero
        kept.append((time, frame))
        if shown is None and (time - zero) * source.time_base >= due:
            shown = len(kept) - 1
        elif shown is None and len(kept) > wanted.behind:
            kept.popleft()
            dropped += 1
    if shown is None or zero is None:
        raise StartsTooLate
    times = [time for time, _ in kept]
    times.append(source.end_time() if time is None else time + 1)
    first = _Mark(start.number + dropped, start.seconds + (times[0] - zero) * source.time_base)
    return Excerpt(source, [frame for _, frame in kept], times, first, shown)
