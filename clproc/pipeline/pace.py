"""How many frames a job keeps in flight, and how many threads read them."""

import os
from dataclasses import dataclass

from clproc.device.context import Device
from clproc.media.streams import FileSource, Source
from clproc.pipeline.job import Tuning
from clproc.plan.passes import Plan

# The most that a default ring of input and output slots may take.
_RING_BYTES = 1 << 30
# Handing a slot on costs about as much as reading a megabyte, so small frames share one.
_SMALL_FRAME_BYTES, _MOST_IN_BURST = 2 << 20, 32


@dataclass(frozen=True)
class Pace:
    depth: int
    """Slots in each ring."""
    readers: int
    burst: int = 1
    """Frames in each slot."""
    part_bytes: int = 3 << 20
    """One thread reads some 4 GB/s, far less than a bus carries, so large frames are shared."""


def is_mapped(device: Device, tuning: Tuning) -> bool:
    return tuning.slots == "map" or (tuning.slots == "auto" and device.shares_memory)


def pace_of(source: Source, device: Device, plan: Plan, tuning: Tuning, profiled: bool) -> Pace:
    """A CPU's cores are busy with the kernels, and its cache holds few frames.

    A profile and `--depth` are about single frames, and so turn bursts off.
    """
    cores = os.cpu_count() or 1
    depth, readers = (6, min(cores, 12)) if device.is_gpu else (3, min(max(cores // 2, 2), 8))
    sizes = plan.input.frame_bytes, plan.output.frame_bytes
    burst = 1
    may_burst = isinstance(source, FileSource) and plan.bursts and max(sizes) < _SMALL_FRAME_BYTES
    if may_burst and not profiled and not tuning.depth:
        fitting = (6 << 20 if device.is_gpu else 3 << 20) // max(sizes)
        burst = min(fitting, _MOST_IN_BURST, source.frame_count or 1)
    return Pace(tuning.depth or min(depth, max(2, _RING_BYTES // sum(sizes))), readers, burst)
