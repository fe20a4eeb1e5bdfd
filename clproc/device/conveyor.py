"""One job's queues, kernels and temp buffers. It enqueues work, and others wait for it."""

import struct
import threading
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

from clproc.device.context import Device
from clproc.device.runtime import cl
from clproc.device.slots import Events, Queues, Slot, check
from clproc.device.spares import Spares
from clproc.device.timings import Command
from clproc.plan.calls import Cube, Moment, Table, Timed
from clproc.plan.passes import Buffer, Launch, Plan

UPLOAD_QUEUES = ("upload-y", "upload-u", "upload-v", "upload-a")
DOWNLOAD_QUEUE = "download"
# PyOpenCL generates Python for each new kernel, and prints a warning if two threads do so at once.
_making_kernels = threading.Lock()


class _Bound(NamedTuple):
    """A kernel with its lasting arguments set, and those that change from frame to frame."""

    kernel: cl.Kernel
    launch: Launch
    buffers: list[tuple[int, Buffer]]
    timed: list[tuple[int, Timed]]


class Conveyor:
    def __init__(
        self,
        device: Device,
        plan: Plan,
        source: str,
        queues: int,
        mapped: bool,
        timed: bool,
        burst: int,
    ) -> None:
        """`source` is the plan's program. `timed` keeps each command in `commands`.

        Each slot and temp buffer holds `burst` frames, one after another within each plane.
        """
        self._burst = burst
        self._device, self._plan, self._mapped, self._timed = device, plan, mapped, timed
        self.commands: list[Command] = []
        self._slots: list[Slot] = []
        self._returns: list[Callable[[], None]] = []
        self._awaited: Events = []
        self._last_kernel: Events = []
        self._unchecked: Events = []

        properties = cl.command_queue_properties.PROFILING_ENABLE if timed else 0
        layout = plan.input.pixel.planes
        places = ["yuva".index(p) if p in "yuva" else number for number, p in enumerate(layout)]
        self._upload_names = [UPLOAD_QUEUES[place % queues] for place in places]
        new_queue = partial(cl.CommandQueue, device.context, properties=properties)
        self._queues = {
            name: self._borrow(device.spare_queues, timed, new_queue)
            for name in dict.fromkeys([*self._upload_names, "compute", DOWNLOAD_QUEUE])
        }
        # Buffers pass to the host on the download queue and back on an upload queue, whatever
        # they hold: in one queue, a hand-over would wait behind another that awaits a kernel.
        self._compute = self._queues["compute"]
        self._uploads = [self._queues[name] for name in self._upload_names]
        self._downloads = [self._queues[DOWNLOAD_QUEUE]] * len(plan.output.pixel.planes)

        self._temps = [[self._temp(t.size * burst) for _ in range(t.frames)] for t in plan.temps]
        self._source, self._has_new_kernels = source, False
        program = device.program(source)
        self._tables: list[cl.MemoryObject] = []  # A kernel does not keep its arguments alive.
        self._segments = [[self._bind(program, x) for x in s.launches] for s in plan.segments]

    def _borrow[T](self, spares: Spares[T], kind: Hashable, make: Callable[[], T]) -> T:
        thing = spares.take(kind, make)
        self._returns.append(partial(spares.give_back, kind, thing))
        return thing

    def _temp(self, size: int) -> cl.Buffer:
        new = partial(cl.Buffer, self._device.context, cl.mem_flags.READ_WRITE, size)
        return self._borrow(self._device.spare_temps, size, new)

    def _bind(self, program: cl.Program, launch: Launch) -> _Bound:
        """PyOpenCL is slow to set plain values, so a spare kernel is known by those it holds."""
        plain = tuple((at, v) for at, v in enumerate(launch.values) if isinstance(v, bytes))

        def new() -> cl.Kernel:
            with _making_kernels:
                kernel, self._has_new_kernels = cl.Kernel(program, launch.kernel), True
            for position, value in plain:
                kernel.set_arg(position, value)
            return kernel

        kind = program, launch.kernel, plain
        bound = _Bound(self._borrow(self._device.spare_kernels, kind, new), launch, [], [])
        for position, value in enumerate(launch.values):
            if isinstance(value, Buffer):
                bound.buffers.append((position, value))
            elif isinstance(value, Timed):
                bound.timed.append((position, value))
            elif isinstance(value, Table | Cube):
                self._tables.append(self._device.table(value))
                bound.kernel.set_arg(position, self._tables[-1])
        return bound

    def new_slot(self, sizes: tuple[int, ...]) -> Slot:
        """`sizes` are those of one frame's planes."""
        sizes = tuple(size * self._burst for size in sizes)
        self._slots.append(self._device.take_slot(sizes, self._mapped))
        return self._slots[-1]

    def before_filling(self, slot: Slot, used: bool) -> None:
        """`used` says that the kernels so far may read the slot, and that no later one will."""
        slot.last_read = self._last_kernel if used else []
        if self._mapped:
            slot.before_filling(self._downloads[:1] * len(slot.sizes))
            slot.unchecked = slot.events
            self._downloads[0].flush()

    def upload(self, slot: Slot, frame: int) -> None:
        events = slot.upload(self._uploads)
        _flush(self._uploads)
        self._awaited += events
        if self._timed:
            for name, size, event in zip(self._upload_names, slot.sizes, events, strict=True):
                self.commands.append(Command(name, size, frame, event, slot.last_read))

    def compute(
        self,
        timeline: int,
        moment: Moment,
        earlier: Callable[[int], int],
        input_at: Callable[[int], Slot],
        output: Slot | None,
        frames: int,
    ) -> None:
        """Makes one frame of a timeline, or the `frames` of a burst.

        `earlier` turns an offset into the number of a frame of the timeline before, or of the
        input, and `input_at` gives an input frame's slot. The last timeline needs an `output`.
        """
        if output is not None and self._mapped:
            self._awaited += output.before_storing(self._uploads[:1] * len(output.sizes))
            self._uploads[0].flush()
        for kernel, launch, buffers, timed in self._segments[timeline]:
            for position, (kind, number, offset, _) in buffers:
                if kind == "temp":
                    ring = self._temps[number]
                    own = self._plan.temps[number].timeline == timeline
                    buffer = ring[(moment.number if own else earlier(offset)) % len(ring)]
                else:
                    slot = input_at(earlier(offset)) if kind == "input" else output
                    assert slot is not None
                    buffer = slot.buffers[number]
                kernel.set_arg(position, buffer)
            for position, argument in timed:
                value = argument.value(moment)
                kernel.set_arg(position, struct.pack("=i" if argument.whole else "=f", value))
            items, group = (*launch.global_size, frames), (*launch.local_size, 1)
            event = cl.enqueue_nd_range_kernel(
                self._compute, kernel, items, group, None, self._awaited
            )
            self._unchecked += [*self._awaited, event]
            self._awaited, self._last_kernel = [], [event]
            if self._timed:
                self.commands.append(Command(launch.name, 0, moment.number, event, []))
        self._compute.flush()

    def download(self, slot: Slot, frame: int) -> None:
        events = slot.download(self._downloads, self._last_kernel)
        slot.unchecked, self._unchecked = self._unchecked + events, []
        self._downloads[0].flush()
        if self._timed:
            for size, event in zip(slot.sizes, events, strict=True):
                self.commands.append(Command(DOWNLOAD_QUEUE, size, frame, event, self._last_kernel))

    def finish(self) -> None:
        """Waits for all the work so far."""
        for queue in self._queues.values():
            queue.finish()

    def check(self) -> None:
        """Raises if a command has failed, even one that no frame came of."""
        for slot in self._slots:
            slot.wait()

    def close(self, reusable: bool) -> None:
        """Lets the device finish. Slots are `reusable` unless a host thread may still hold one."""
        self.finish()
        slots, self._slots = self._slots, []
        if reusable:
            unmapping: Events = []
            for slot in slots:
                unmapping += slot.before_storing([self._compute] * len(slot.sizes))
                slot.events, slot.last_read, slot.unchecked = [], [], []
            check(unmapping)
            self._device.give_back(slots)
            if self._has_new_kernels:
                self._device.seal(self._source)
        self._queues.clear()  # Another job may have them before this is called again.
        while self._returns:
            self._returns.pop()()


def _flush(queues: Queues) -> None:
    """A queue must be flushed before another waits on its events."""
    for queue in queues:
        queue.flush()
