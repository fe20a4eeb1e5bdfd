"""Slots: a frame's buffers on the device, one for each plane, and their host side."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, override

import numpy as np

from clproc.device.runtime import cl

type Queues = Sequence[cl.CommandQueue]
"""The queue of each plane."""
type Events = list[cl.Event]

_BYTE = np.dtype(np.uint8)
_STATUS = cl.event_info.COMMAND_EXECUTION_STATUS


class CommandFailed(Exception):
    """Its argument is OpenCL's status."""


def check(events: Events) -> None:
    """Raises unless all succeed. A wait alone will not do: NVIDIA's passes over a past failure."""
    for event in events:
        if (status := event.get_info(_STATUS)) > 0:
            event.wait()
            status = event.get_info(_STATUS)
        if status < 0:
            raise CommandFailed(status)


class Slot(ABC):
    def __init__(self, context: cl.Context, sizes: tuple[int, ...], flags: int) -> None:
        self.sizes = sizes
        self.buffers = [cl.Buffer(context, cl.mem_flags.READ_WRITE | flags, n) for n in sizes]
        self.planes: list[memoryview] = []
        """The host's to use between `wait` and the slot's next move to the device."""
        self.events: Events = []
        self.last_read: Events = []
        """The last kernel that reads the buffers."""
        self.unchecked: Events = []
        """The commands that `wait` answers for. Drivers need not pass a failure on."""

    def wait(self) -> None:
        """Until the host may use `planes`. It raises if any command behind them has failed."""
        if self.events:
            cl.wait_for_events(self.events)
        check(self.unchecked)

    @abstractmethod
    def before_filling(self, queues: Queues) -> None: ...

    @abstractmethod
    def upload(self, queues: Queues) -> Events: ...

    @abstractmethod
    def before_storing(self, queues: Queues) -> Events:
        """What a kernel must wait for before it writes the buffers."""

    @abstractmethod
    def download(self, queues: Queues, after: Events) -> Events: ...


class CopiedSlot(Slot):
    """Planes lie in pinned memory, which the device copies at the bus's full rate."""

    def __init__(self, queue: cl.CommandQueue, sizes: tuple[int, ...]) -> None:
        super().__init__(queue.context, sizes, 0)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
        self._pinned = cl.Buffer(queue.context, flags, sum(sizes))
        access = cl.map_flags.READ | cl.map_flags.WRITE
        host, _ = cl.enqueue_map_buffer(queue, self._pinned, access, 0, sum(sizes), _BYTE)
        starts = accumulate(sizes, initial=0)
        self.planes = [host.data[at : at + n] for at, n in zip(starts, sizes, strict=False)]

    @override
    def before_filling(self, queues: Queues) -> None:
        """The host side is free once the last upload ends, however long the kernels take."""

    @override
    def upload(self, queues: Queues) -> Events:
        self.events = [
            cl.enqueue_copy(queue, buffer, plane, wait_for=self.last_read, is_blocking=False)
            for queue, buffer, plane in zip(queues, self.buffers, self.planes, strict=True)
        ]
        return self.events

    @override
    def before_storing(self, queues: Queues) -> Events:
        """A slot is stored into again only after the host has had its last download."""
        return []

    @override
    def download(self, queues: Queues, after: Events) -> Events:
        self.events = [
            cl.enqueue_copy(queue, plane, buffer, wait_for=after, is_blocking=False)
            for queue, buffer, plane in zip(queues, self.buffers, self.planes, strict=True)
        ]
        return self.events


class MappedSlot(Slot):
    """On shared memory the buffers change hands, and no byte moves."""

    def __init__(self, queue: cl.CommandQueue, sizes: tuple[int, ...]) -> None:
        super().__init__(queue.context, sizes, cl.mem_flags.ALLOC_HOST_PTR)
        self._arrays: list[Any] = []

    def _map(self, queues: Queues, access: Any, after: Events) -> Events:
        mapped = [
            cl.enqueue_map_buffer(
                queue, buffer, access, 0, size, _BYTE, wait_for=after, is_blocking=False
            )
            for queue, buffer, size in zip(queues, self.buffers, self.sizes, strict=True)
        ]
        self._arrays = [array for array, _ in mapped]
        self.events = [event for _, event in mapped]
        self.planes = [array.data for array in self._arrays]
        return self.events

    def _unmap(self, queues: Queues) -> Events:
        pairs = zip(self._arrays, queues, strict=False)
        events = [array.base.release(queue) for array, queue in pairs]
        self._arrays, self.planes = [], []
        return events

    @override
    def before_filling(self, queues: Queues) -> None:
        # NVIDIA ends a WRITE_INVALIDATE_REGION map at once, while kernels still read the buffer.
        self._map(queues, cl.map_flags.WRITE, self.last_read)

    @override
    def upload(self, queues: Queues) -> Events:
        return self._unmap(queues)

    @override
    def before_storing(self, queues: Queues) -> Events:
        return self._unmap(queues)

    @override
    def download(self, queues: Queues, after: Events) -> Events:
        return self._map(queues, cl.map_flags.READ, after)
