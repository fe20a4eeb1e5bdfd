"""What all outputs share: the request, and the handling of frame times."""

import os
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, override

from clproc.media.atomic import PendingOutput, clear_leftovers
from clproc.media.options import OutputOptions
from clproc.media.streams import Destination, Sink, Source
from clproc.media.supervision import supervisor
from clproc.media.timing import Clock, ConstantRate, RateWatch, Start, Unrounded, fine_time_base
from clproc.messages import Messages
from clproc.video.format import VideoFormat

STANDARD = "-"
"""Stands for stdin or stdout."""

type Times = Literal["exact", "any", "constant", "none"]
"""What an output records: each frame's time, exactly or as it comes; one rate, in step with the
audio; or only the frames' order."""


@dataclass(frozen=True)
class Request:
    path: str
    video: VideoFormat
    source: Source
    options: OutputOptions
    overwrite: bool
    messages: Messages

    @property
    def name(self) -> str:
        return "stdout" if self.path == STANDARD else self.path

    @contextmanager
    def pending(self, path: str | None = None) -> Iterator[PendingOutput]:
        """The output's hidden file, for a sink to take over; it goes if the block fails."""
        output = PendingOutput(path or self.path, self.overwrite)
        try:
            if not output.is_stream and not supervisor.get().clears_leftovers:
                clear_leftovers(os.path.dirname(output.path))
            yield output
        except BaseException:
            output.discard()
            raise


class TimedDestination(Destination):
    def __init__(self, request: Request, video: VideoFormat, times: Times) -> None:
        self.request = request
        self.format = video
        self.written = replace(video, rate=request.options.out_fps or video.rate)
        """`format`, at the rate that the output has."""
        self.times = times
        self.start: Start = "moved" if times == "constant" else "kept"

    @abstractmethod
    def open_sink(self, time_base: Fraction) -> Sink:
        """The sink itself, which takes frames at the times that they are to have."""

    @override
    def open(self, time_base: Fraction) -> Sink:
        source, rate = self.request.source, self.written.rate
        clock = Clock(time_base, self.format.rate, source.time_base)
        fine = 1 / rate if self.times == "constant" else fine_time_base(rate)
        if self.request.options.out_fps and (source.timestamped or rate != self.format.rate):
            return ConstantRate(self.open_sink(fine), clock, rate, fine, self.start)
        if source.timestamped and self.times == "constant":
            sink = self.open_sink(fine)
            return ConstantRate(sink, clock, rate, fine, self.start, self._warn_of_evening)
        if source.timestamped and self.times == "none":
            return RateWatch(self.open_sink(time_base), clock, self._warn_of_varying)
        if self.times == "exact" and clock.rounding >= Fraction(1, 1000):
            return Unrounded(self.open_sink(fine), clock, fine)
        return self.open_sink(time_base)

    def _warn_of_varying(self) -> None:
        self.request.messages.warn(
            f"the input's frame rate varies, and {self.request.name} has no timestamps: it holds "
            f"every frame once, at {self.written.rate} frames/s; --out-fps keeps the timing instead"
        )

    def _warn_of_evening(self) -> None:
        self.request.messages.warn(
            f"the input's frame rate varies, and {self.request.name} can only be constant: frames "
            f"are dropped or repeated to {self.written.rate} frames/s; .mp4 and .mkv keep each once"
        )
