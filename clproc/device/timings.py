"""What OpenCL's events say of the commands that a job has run."""

from typing import NamedTuple

from clproc.device.runtime import cl

type Command = tuple[str, int, cl.Event, list[cl.Event]]
"""Its queue or pass, the bytes of its plane (0 for a kernel), its event and what that awaits."""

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


def timing(command: Command) -> Timing:
    track, size, event, awaited = command
    when = event.get_profiling_info
    ready = queued = when(_QUEUED)
    for earlier in awaited:
        ready = max(ready, earlier.get_profiling_info(_END))
    return Timing(track, size, queued, ready, when(_START), when(_END))
