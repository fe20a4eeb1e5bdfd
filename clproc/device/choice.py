"""Turns `--device` into devices that are known to work."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from clproc.device.cache import chosen_cache
from clproc.device.drivers import install_advice
from clproc.device.listing import Listed, device_name, is_gpu, list_devices, makers_gpus
from clproc.device.probe import find_fault
from clproc.device.runtime import cl
from clproc.errors import NoDeviceError, UsageError
from clproc.messages import Messages

__all__ = ["choose_device", "device_name", "is_gpu", "working_devices"]


def choose_device(request: str, messages: Messages) -> cl.Device:
    """The best working device for auto, gpu, cpu, an index, or part of a device's name."""
    return _choose(request.strip().lower(), messages).device


def working_devices(request: str, messages: Messages) -> list[cl.Device]:
    """Every working GPU for auto and gpu; otherwise, or if there is none, the one chosen."""
    request = request.strip().lower()
    best = _choose(request, messages)
    if request not in ("auto", "gpu") or best.kind != "gpu":
        return [best.device]
    # A card that two drivers offer is still one card.
    cards: dict[tuple[str, int], cl.Device] = {}
    usual = makers_gpus()
    for listed in usual if best in usual else _gpus():
        if fault := find_fault(listed):
            messages.warn(_passed_over(listed, fault, best))
        else:
            cards.setdefault((listed.name, listed.twin), listed.device)
    return list(cards.values())


def _choose(request: str, messages: Messages) -> Listed:
    faults: dict[Listed, str] = {}
    for candidate in _candidates(request):
        if fault := find_fault(candidate):
            faults[candidate] = fault
            continue
        for broken, fault in faults.items():
            say = messages.warn if broken.kind == "gpu" else messages.detail
            say(_passed_over(broken, fault, candidate))
        return candidate
    raise NoDeviceError(*_why_none(request, faults))


def _candidates(request: str) -> Iterable[Listed]:
    if request == "auto":
        return list_devices()
    if request == "gpu":
        return _gpus()
    if request == "cpu":
        return (listed for listed in list_devices() if listed.kind == "cpu")
    everything = list(list_devices())
    if request.isdecimal() and len(request) < 3:  # a longer number is a model, such as 4090
        matches = everything[int(request) :][:1]
    else:
        matches = [one for one in everything if request in f"{one.name} {one.driver}".lower()]
    if everything and not matches:
        known = ", ".join(f"{index} ({listed.name})" for index, listed in enumerate(everything))
        raise UsageError(f"there is no device {request!r}; choose auto, gpu, cpu, {known}")
    return matches


def _gpus() -> Iterator[Listed]:
    return takewhile(lambda listed: listed.kind == "gpu", list_devices())


def _passed_over(broken: Listed, fault: str, chosen: Listed) -> str:
    return f"{_complaint(broken, fault)}; using {chosen.name}"


def _complaint(broken: Listed, fault: str) -> str:
    return f"{broken.name} ({broken.driver}) cannot run a kernel: {fault}"


def _why_none(request: str, faults: dict[Listed, str]) -> tuple[str, str]:
    """The cause, and the remedy."""
    if faults:
        cause = _complaint(*next(iter(faults.items())))
    else:
        cause = f"no OpenCL {request.upper() if request in ('gpu', 'cpu') else 'device'} was found"
    if request == "gpu":
        return cause, "Install the GPU maker's OpenCL driver, or use --device auto."
    if fault := chosen_cache().fault:
        return f"no folder can hold compiled kernels ({fault})", "Set CLPROC_CACHE to one that can."
    if request not in ("auto", "cpu") and faults:
        return cause, "`clproc devices` shows which devices work."
    return cause, install_advice()
