"""The devices that the drivers offer: each once, and the most promising first."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from clproc.device.runtime import cl
from clproc.device.unlocked import loading_drivers

# Platforms that are only started when no GPU will do, since each starts a thread a core.
_CPU_PLATFORMS = ("Portable Computing Language", "Intel(R) OpenCL", "Intel(R) CPU Runtime")
_OLD_POCL = re.compile(r"PoCL [2-6]\.")


@dataclass(frozen=True)
class Listed:
    """A device under one driver. The compared fields identify it in any process."""

    name: str
    driver: str
    twin: int
    """How many devices of the same name its platform lists before it."""
    kind: Literal["gpu", "cpu", "other"]
    device: cl.Device = field(compare=False, repr=False)


def device_name(device: cl.Device) -> str:
    return str(device.name).strip()


def is_gpu(device: cl.Device) -> bool:
    """Oclgrind claims every type, and is no GPU."""
    return bool(device.type & cl.device_type.GPU) and not device.type & cl.device_type.CPU


def list_devices() -> Iterator[Listed]:
    """Starts the CPU runtimes only when the caller reads past the GPUs."""
    yield from (gpus := makers_gpus())
    yield from (listed for listed in _ranked(_platforms()) if listed not in gpus)


def makers_gpus() -> list[Listed]:
    """Without those that a CPU runtime drives, as PoCL can."""
    makers = (platform for platform in _platforms() if platform.name not in _CPU_PLATFORMS)
    return [listed for listed in _ranked(makers) if listed.kind == "gpu"]


def _platforms() -> list[cl.Platform]:
    loading_drivers().join()
    try:
        return list(cl.get_platforms())
    except cl.LogicError:  # how the loader says that there is no driver
        return []


def _ranked(platforms: Iterable[cl.Platform]) -> list[Listed]:
    # A driver that is registered twice offers equal entries.
    distinct = dict.fromkeys(listed for platform in platforms for listed in _offered(platform))
    return sorted(distinct, key=_promise, reverse=True)


def _offered(platform: cl.Platform) -> Iterator[Listed]:
    try:
        devices = platform.get_devices()
    except cl.Error:  # a driver whose hardware is gone must not hide the others
        return
    seen: Counter[str] = Counter()
    for device in devices:
        name = device_name(device)
        vendor = platform.name.replace("Portable Computing Language", "PoCL")
        driver = f"{vendor} {device.driver_version.removeprefix(vendor).strip()}"
        yield Listed(name, driver, seen[name], _kind(device), device)
        seen[name] += 1


def _kind(device: cl.Device) -> Literal["gpu", "cpu", "other"]:
    if is_gpu(device):
        return "gpu"
    return "cpu" if device.type & cl.device_type.CPU else "other"


def _promise(listed: Listed) -> tuple[bool, bool, bool, int, bool]:
    """Discrete GPUs, integrated ones, CPUs, the rest. Ties keep the loader's order."""
    device, gpu = listed.device, listed.kind == "gpu"
    power = device.max_compute_units * device.max_clock_frequency if gpu else 0
    # The loader lists the system's PoCL before pip's, which is the one that clproc is tested on.
    is_recent = not _OLD_POCL.match(listed.driver)
    return gpu, gpu and not device.host_unified_memory, listed.kind == "cpu", power, is_recent
