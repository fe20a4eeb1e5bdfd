"""Keeps the jobs that run at once within a budget of memory."""

import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clproc.pipeline.job import Job
from clproc.pipeline.pace import pace_of
from clproc.pipeline.run import Prepared

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# What ffmpeg holds, in frames: references and threads, and for x264 its look-ahead too.
_CODEC_FRAMES = {"decode": 30, "encode": 170}


def host_memory() -> int:
    """The machine's, or its container's where that is less."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for name in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # absent, or "max"
            sizes.append(int(Path(name).read_bytes()))
    return min(sizes)


def device_bytes(prepared: Prepared, job: Job) -> int:
    plan = prepared.plan
    pace = pace_of(prepared.source, prepared.device, plan, job.tuning, job.is_timed)
    temps = sum(temp.size * temp.frames for temp in plan.temps)
    rings = pace.inputs * plan.input.frame_bytes + pace.outputs * plan.output.frame_bytes
    return pace.burst * (rings + temps)


def codec_bytes(prepared: Prepared) -> int:
    ends = (prepared.source, prepared.destination)
    return sum(_CODEC_FRAMES.get(end.activity, 0) * end.format.frame_bytes for end in ends)


class Budget:
    """First come, first served. A job that needs more than all of it runs alone."""

    def __init__(self, size: int) -> None:
        self._size = self._free = size
        self._changed = threading.Condition()
        self._line: deque[object] = deque()

    @contextmanager
    def taking(self, wanted: int) -> Iterator[None]:
        amount, ticket = min(wanted, self._size), object()
        with self._changed:
            self._line.append(ticket)
            self._changed.wait_for(lambda: self._line[0] is ticket and amount <= self._free)
            self._line.popleft()
            self._free -= amount
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._free += amount
                self._changed.notify_all()
