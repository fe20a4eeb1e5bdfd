"""Streams a timeline in the Trace Event format, which Perfetto opens."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter_ns
from typing import NamedTuple, TextIO

from clproc.device.timings import Timing
from clproc.media.atomic import atomic_output


class HostSpan(NamedTuple):
    """Nanoseconds on the host's clock."""

    activity: str
    thread: int
    start: int
    end: int
    frame: int | None


class Trace:
    """A row for each queue, and one for each thing that a thread of the host does."""

    def __init__(self, file: TextIO, origin: int) -> None:
        self._file = file
        self._rows: dict[tuple[str, int], int] = {}
        self._host_origin = origin
        self._device_origin: int | None = None
        self._first_upload = self._host_origin
        self._separator = ""

    def first_upload(self) -> None:
        """Marks the moment that ties the device's clock to the host's."""
        self._first_upload = perf_counter_ns()

    def host(self, span: HostSpan) -> None:
        activity, thread, start, end, frame = span
        details = {} if frame is None else {"frame": frame}
        self._span((activity, thread), activity, start - self._host_origin, end - start, details)

    def device(self, timings: Sequence[Timing]) -> None:
        for one in timings:
            if self._device_origin is None:
                self._device_origin = one.queued - (self._first_upload - self._host_origin)
            row = (one.track if one.size else "compute", 0)
            details = {"frame": one.frame} | ({"bytes": one.size} if one.size else {})
            self._span(
                row, one.track, one.start - self._device_origin, one.end - one.start, details
            )

    def _span(
        self, row: tuple[str, int], name: str, start: int, length: int, details: dict[str, int]
    ) -> None:
        if row not in self._rows:
            self._rows[row] = len(self._rows) + 1
            self._event(row, ph="M", name="thread_name", args={"name": row[0]})
        self._event(row, ph="X", name=name, ts=start / 1000, dur=length / 1000, args=details)

    def _event(self, row: tuple[str, int], **fields: object) -> None:
        self.add(pid=1, tid=self._rows[row], **fields)

    def add(self, **event: object) -> None:
        self._file.write(self._separator + json.dumps(event))
        self._separator = ",\n"


@contextmanager
def tracing(name: str, overwrite: bool, origin: int) -> Iterator[Trace]:
    """A file of that name has been checked already. One that comes later is another's."""
    overwrite = overwrite or os.path.lexists(name)
    with atomic_output(name, overwrite) as path, path.open("w", encoding="utf-8") as file:
        file.write('{"traceEvents": [\n')
        yield Trace(file, origin)
        file.write("\n]}\n")
