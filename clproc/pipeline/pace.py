"""How many frames a job keeps in flight, and how many threads read them."""

import os
from dataclasses import dataclass
from math import isqrt

from clproc.device.context import Device
from clproc.media.streams import FileSource, Source
from clproc.pipeline.job import Tuning
from clproc.plan.passes import Plan

# The most that a default ring of input and output slots may take.
_RING_BYTES = 1 << 30
# Handing a slot on costs about as much as reading a megabyte, so small frames share one.
_SMALL_FRAME_BYTES, _MOST_IN_BURST = 2 << 20, 32
# Each part is one more task, and a job hands out only some thousands of those a second.
_LEAST_PART_BYTES, _MOST_PARTS = 3 << 20, 3
# On a GPU, a file this short is over before more slots and threads have paid for themselves.
SHORT_FILE_BYTES = 100 << 20
_CORES = os.cpu_count() or 1


@dataclass(frozen=True)
class Pace:
    inputs: int
    outputs: int
    """Slots in each ring."""
    readers: int
    """With none, the job's own thread reads and writes."""
    parts: int
    """How many of the readers share a frame."""
    burst: int
    """Frames in each slot."""


def is_mapped(device: Device, tuning: Tuning) -> bool:
    return tuning.slots == "map" or (tuning.slots == "auto" and device.shares_memory)


def _burst(source: Source, device: Device, plan: Plan, size: int) -> int:
    if not isinstance(source, FileSource) or not plan.bursts or size >= _SMALL_FRAME_BYTES:
        return 1
    return min((12 << 20 if device.is_gpu else 3 << 20) // size, _MOST_IN_BURST, source.frame_count)


def pace_of(source: Source, device: Device, plan: Plan, tuning: Tuning, profiled: bool) -> Pace:
    """A profile and `--depth` are about single frames and their overlap, so get no short cuts."""
    is_free = not profiled and not tuning.depth
    size = max(plan.input.frame_bytes, plan.output.frame_bytes)
    burst = _burst(source, device, plan, size) if is_free else 1
    # A CPU's cores are busy with the kernels, and its cache holds few frames.
    inputs, outputs, readers = 3, 3, min(max(_CORES // 2, 2), 8)
    if not isinstance(source, FileSource):
        inputs, readers = 4, 1
    elif device.is_gpu:
        if is_free and source.frame_count * size <= SHORT_FILE_BYTES:
            return Pace(1, 1, 0, 1, burst)
        # One thread reads a twentieth of what the bus carries.
        readers = min(max(_CORES - 2, 2), 16)
        # Pinning costs the same for each slot, and the reading is shared among them.
        inputs = max(2, min(max(readers, 4), isqrt(source.frame_count // burst) // 3))
        outputs = 4 if inputs > 12 else min(inputs, 3)
    fitting = max(2, _RING_BYTES // (plan.input.frame_bytes + plan.output.frame_bytes))
    inputs, outputs = (tuning.depth or min(slots, fitting) for slots in (inputs, outputs))
    sharing = min(round(readers / inputs), _MOST_PARTS)
    parts = max(1, min(sharing, plan.input.frame_bytes // _LEAST_PART_BYTES))
    return Pace(inputs, outputs, min(readers, inputs * parts), parts, burst)
