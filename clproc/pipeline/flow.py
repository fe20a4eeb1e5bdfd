"""Keeps frames in flight: reading, uploading, computing, downloading and writing all overlap.

The calling thread enqueues all device work. Other threads read into slots and write from them,
if the pace has any.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from time import perf_counter_ns
from typing import NamedTuple

from clproc.device.conveyor import Conveyor
from clproc.device.slots import Slot
from clproc.device.timings import Command
from clproc.errors import ClprocError
from clproc.media.streams import Destination, FileSource, Planes, Sink, Source, between
from clproc.pipeline.crew import Crew, Task
from clproc.pipeline.pace import Pace
from clproc.pipeline.profiler import Profiler
from clproc.pipeline.timelines import Due, Timelines
from clproc.plan.calls import Scan
from clproc.plan.passes import Plan

type Progress = Callable[[int, int | None], None]


class _Read(NamedTuple):
    time: int
    scan: Scan = "tagged"


class _Writing(NamedTuple):
    slot: Slot
    task: Task[None]
    commands: list[Command]
    done: int
    """How many frames are written once this slot is."""


class Flow:
    def __init__(
        self,
        source: Source,
        destination: Destination,
        plan: Plan,
        conveyor: Conveyor,
        pace: Pace,
        profiler: Profiler | None,
        progress: Progress | None,
    ) -> None:
        self._source, self._destination, self._plan = source, destination, plan
        self._conveyor, self._pace, self._burst = conveyor, pace, pace.burst
        self._profiler, self._progress = profiler, progress
        self._timelines = Timelines(plan.segments, source.time_base)
        self._crew = Crew()

        self._read_later = self._crew.team(pace.readers)
        size, parts = plan.input.frame_bytes, pace.parts
        self._parts = [(size * n // parts, size * (n + 1) // parts) for n in range(parts)]
        # The first stage that looks across frames finds the input's in their slots.
        self._held = sum(s.behind + s.ahead for s in plan.segments[1:2])
        self._ring = pace.inputs + self._held
        self._inputs: list[Slot] = []
        self._reading: deque[list[Task[_Read | None]]] = deque()
        self._requested = 0
        self._ended = False

        self._sink: Sink | None = None
        self._writing: deque[_Writing] = deque()
        self._write_later = self._crew.team(min(pace.readers, 1))
        self._made = 0

    def run(self) -> int:
        """Returns the number of frames in the output. A failure leaves no output."""
        try:
            end_time = self._move_frames()
            # First, so that no command can fail once the output has its name.
            self._crew.dismiss()
            self._conveyor.check()
            self._conveyor.close(reusable=True)
            return self._finish_output(end_time)
        except BaseException as error:
            self._source.close()
            if self._sink is not None:
                self._sink.abort()
            # The traceback holds the slots until the collector runs, so bad files would pile up.
            idle = self._crew.dismiss(patience=0.5)
            self._conveyor.close(reusable=idle and isinstance(error, ClprocError))
            raise

    def _move_frames(self) -> int:
        """Returns the time at which the last frame ends."""
        for _ in range(self._ring):
            self._request()
        number = 0
        while self._reading and (frame := self._next_frame()) is not None:
            if self._profiler and not number:
                self._profiler.first_upload()
            self._conveyor.upload(self._input_at(number), number)
            self._make(self._timelines.add(*frame))
            if number >= self._held:
                self._request()
            number += 1
        end_time = self._source.end_time()
        self._make(self._timelines.drain(end_time))
        while self._writing:
            self._written()
        return end_time * self._timelines.gives

    def _finish_output(self, end_time: int) -> int:
        assert self._sink is not None, "a source has at least one frame"
        started = perf_counter_ns()
        frames = self._sink.finish(end_time)
        if self._profiler:
            self._profiler.host("write", started)
        return frames

    def _input_at(self, number: int) -> Slot:
        return self._inputs[number % self._ring]

    def _count_from(self, time: int) -> int:
        """The frames in the slot that starts there. In a burst, a frame's time is its number."""
        total = self._source.frame_count
        return min(self._burst, total - time) if total and self._burst > 1 else 1

    def _frames(self, slot: Slot, count: int) -> list[Planes]:
        if self._burst == 1:
            return [slot.planes]
        sized = [(plane, len(plane) // self._burst) for plane in slot.planes]
        return [[plane[n * size : (n + 1) * size] for plane, size in sized] for n in range(count)]

    def _request(self) -> None:
        """Starts to read the next frame, into the slot that has been free for longest."""
        source, number = self._source, self._requested
        if isinstance(source, FileSource) and number * self._burst >= source.frame_count:
            return
        self._requested += 1
        used = number >= self._ring
        if not used:
            self._inputs.append(self._conveyor.new_slot(self._plan.input.plane_bytes))
        slot = self._input_at(number)
        self._conveyor.before_filling(slot, used)
        tasks = [self._read_later(self._read, slot, number, *part) for part in self._parts]
        self._reading.append(tasks)

    def _read(self, slot: Slot, number: int, start: int, end: int) -> _Read | None:
        if self._ended:
            return None
        slot.wait()
        started = perf_counter_ns()
        first = number * self._burst
        frame: _Read | None = _Read(first)
        if isinstance(self._source, FileSource):
            if self._burst > 1:
                self._source.read_run(first, self._frames(slot, self._count_from(first)))
            else:
                self._source.read_at(number, between(slot.planes, start, end), start)
        else:
            self._ended = True  # and stays so if the read fails
            time = self._source.read(slot.planes)
            self._ended = time is None
            frame = None if time is None else _Read(time, self._scan())
        if self._profiler:
            self._profiler.host(
                "read", started, None if frame is None else number, self._pace.readers
            )
        return frame

    def _scan(self) -> Scan:
        own, tagged = self._source.field_order, self._source.format.field_order
        if own is None or own == tagged:
            return "tagged"
        return "progressive" if own == "progressive" else "swapped"

    def _next_frame(self) -> _Read | None:
        for part in self._reading.popleft():
            frame = self._crew.wait(part)
        return frame

    def _make(self, frames: Iterable[Due]) -> None:
        for timeline, moment, earlier, time in frames:
            slot = None
            if timeline == len(self._plan.segments) - 1:
                full = len(self._writing) == self._pace.outputs
                slot = self._written() if full else self._new_output()
            count = self._count_from(time)
            with self._first_launch() if self._profiler and not moment.number else nullcontext():
                self._conveyor.compute(timeline, moment, earlier, self._input_at, slot, count)
            if slot is not None:
                self._conveyor.download(slot, self._made)
                self._deliver(slot, time, count)

    @contextmanager
    def _first_launch(self) -> Iterator[None]:
        """A driver finishes compiling a kernel as it first runs it, which no event shows."""
        assert self._profiler
        self._conveyor.finish()
        started, earlier = perf_counter_ns(), len(self._conveyor.commands)
        yield
        self._conveyor.finish()
        self._profiler.first_launch(started, self._conveyor.commands[earlier:])

    def _new_output(self) -> Slot:
        return self._conveyor.new_slot(self._plan.output.plane_bytes)

    def _deliver(self, slot: Slot, time: int, count: int) -> None:
        if self._sink is None:
            # A runtime can abort in a kernel's first run, so no file exists before that is over.
            slot.wait()
            started = perf_counter_ns()
            self._sink = self._destination.open(self._timelines.time_base)
            if self._profiler:
                self._profiler.host("write", started)
        task = self._write_later(self._write, self._sink, slot, self._made, time, count)
        commands, self._conveyor.commands = self._conveyor.commands, []
        self._made += count
        self._writing.append(_Writing(slot, task, commands, self._made))

    def _write(self, sink: Sink, slot: Slot, number: int, time: int, count: int) -> None:
        slot.wait()
        started = perf_counter_ns()
        sink.write_run(number, time, self._frames(slot, count))
        if self._profiler:
            self._profiler.host("write", started, number)

    def _written(self) -> Slot:
        """Waits until the oldest frame is written, and returns its slot."""
        slot, task, commands, done = self._writing.popleft()
        self._crew.wait(task)
        if self._profiler:
            self._profiler.device(commands)
        if self._progress:
            expected = self._source.frame_count
            self._progress(done, expected and expected * self._timelines.gives)
        return slot
