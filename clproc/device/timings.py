"""What OpenCL's events say of the commands that a job has run."""

from typing import NamedTuple

from clproc.device.runtime import cl


class Command(NamedTuple):
    track: str
    """Its queue or its pass."""
    size: int
    """The bytes of its plane, or 0 for a kernel."""
    frame: int
    event: cl.Event
    awaited: list[cl.Event]


_QUEUED = cl.profiling_info.QUEUED
_START = cl.profiling_info.START
_END = cl.profiling_info.END


class Timing(NamedTuple):
    """Nanoseconds on the device's clock."""

    track: str
    size: int
    queued: int
    ready: int
    """When it was queued and all that it waited for had ended."""
    start: int
    end: int
    frame: int = 0


def timing(command: Command) -> Timing:
    track, size, frame, event, awaited = command
    when = event.get_profiling_info
    ready = queued = when(_QUEUED)
    for earlier in awaited:
        ready = max(ready, earlier.get_profiling_info(_END))
    return Timing(track, size, queued, ready, when(_START), when(_END), frame)
