"""As much of NVIDIA's CUDA driver as its video decoders need: a context, memory and copies."""

import ctypes
import threading
from collections import defaultdict, deque
from contextlib import suppress
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from functools import cache

import numpy as np

from clproc.media.streams import Planes

_PCI_BUS = 33
_SLEEP_WHILE_WAITING = 4
_NON_BLOCKING_STREAM = 1
_DEVICE_MEMORY = 2
_MOST_SPARE_SURFACES = 128


class HardwareFailure(Exception):
    """The GPU cannot decode this, or go on with it. Its argument says why."""


class _Copy(ctypes.Structure):
    """CUDA_MEMCPY2D."""

    _fields_ = (
        *(
            (f"{side}_{name}", kind)
            for side in ("source", "target")
            for name, kind in (
                *(("x", c_size_t), ("y", c_size_t), ("memory", c_int), ("host", c_void_p)),
                *(("address", c_uint64), ("array", c_void_p), ("pitch", c_size_t)),
            )
        ),
        ("row_bytes", c_size_t),
        ("rows", c_size_t),
    )


@cache
def _library(name: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(name)
    except OSError:
        raise HardwareFailure(f"NVIDIA's {name} is not installed") from None


def call(function: str, *arguments: object) -> None:
    library = _library("libnvcuvid.so.1" if function.startswith("cuvid") else "libcuda.so.1")
    if not hasattr(library, function):
        raise HardwareFailure(f"NVIDIA's driver lacks {function}")
    if status := getattr(library, function)(*arguments):
        raise HardwareFailure(f"{function} failed with status {status}")


def check_installed() -> None:
    _library("libnvcuvid.so.1")


class Gpu:
    """Each thread must `enter` it before any other call."""

    def __init__(self, ordinal: int) -> None:
        self._context = c_void_p()
        with suppress(HardwareFailure):  # A spinning wait would take a core from the encoder.
            call("cuDevicePrimaryCtxSetFlags_v2", ordinal, _SLEEP_WHILE_WAITING)
        call("cuDevicePrimaryCtxRetain", byref(self._context), ordinal)
        self._spares: defaultdict[int, deque[int]] = defaultdict(deque)

    def enter(self) -> None:
        call("cuCtxSetCurrent", self._context)

    def free_bytes(self) -> int:
        free, total = c_size_t(), c_size_t()
        call("cuMemGetInfo_v2", byref(free), byref(total))
        return free.value

    def new_stream(self) -> c_void_p:
        stream = c_void_p()
        call("cuStreamCreate", byref(stream), _NON_BLOCKING_STREAM)
        return stream

    def allocate(self, size: int) -> int:
        with suppress(IndexError):
            return self._spares[size].pop()
        address = c_uint64()
        call("cuMemAlloc_v2", byref(address), c_size_t(size))
        return address.value

    def release(self, address: int, size: int) -> None:
        """Freeing waits for the whole GPU, so memory is kept for the next frame or job."""
        self._spares[size].append(address)

    def trim(self) -> None:
        """Frees what is spare beyond the needs of a short job."""
        with suppress(IndexError, HardwareFailure):
            self.enter()
            while sum(map(len, spares := list(self._spares.values()))) > _MOST_SPARE_SURFACES:
                call("cuMemFree_v2", c_uint64(max(spares, key=len).pop()))


_opening = threading.Lock()


def open_gpu(pci_bus: int | None) -> Gpu:
    """The one on that bus, or else the first."""
    with _opening:
        return _gpu(_ordinals().get(pci_bus, 0))


_gpu = cache(Gpu)


@cache
def _ordinals() -> dict[int | None, int]:
    count, bus = c_int(), c_int()
    call("cuInit", 0)
    call("cuDeviceGetCount", byref(count))
    found: dict[int | None, int] = {}
    for ordinal in range(count.value):
        call("cuDeviceGetAttribute", byref(bus), _PCI_BUS, ordinal)
        found[bus.value] = ordinal
    return found


class Surface:
    """A frame in the GPU's memory, its planes one after another with no padding."""

    def __init__(self, gpu: Gpu, size: int) -> None:
        self._size = 0
        self.gpu, self.address = gpu, gpu.allocate(size)
        self._size = size

    def __del__(self) -> None:
        if self._size:
            self.gpu.release(self.address, self._size)

    def fill(self, source: int, pitch: int, row_bytes: int, stream: c_void_p) -> None:
        copy = _Copy(row_bytes=row_bytes, rows=self._size // row_bytes)
        copy.source_memory = copy.target_memory = _DEVICE_MEMORY
        copy.source_address, copy.source_pitch = source, pitch
        copy.target_address, copy.target_pitch = self.address, row_bytes
        call("cuMemcpy2DAsync_v2", byref(copy), stream)
        call("cuStreamSynchronize", stream)


class Downloader:
    """Copies surfaces into slots. Memory that CUDA has been told of takes a third of the time."""

    def __init__(self, gpu: Gpu, registers: bool) -> None:
        self._gpu, self._registers = gpu, registers
        self._lock = threading.Lock()
        self._known: set[int] = set()
        self._registered: dict[int, Planes] = {}
        """The views keep the memory from being freed while CUDA relies on it."""

    def copy(self, surface: Surface, planes: Planes) -> None:
        hosts = [np.frombuffer(plane, np.uint8).ctypes.data for plane in planes]
        size = sum(map(len, planes))
        is_one_run = hosts[-1] + len(planes[-1]) == hosts[0] + size
        with self._lock:
            self._gpu.enter()
            if self._registers and is_one_run and hosts[0] not in self._known:
                self._known.add(hosts[0])
                with suppress(HardwareFailure):
                    call("cuMemHostRegister_v2", c_void_p(hosts[0]), c_size_t(size), 0)
                    self._registered[hosts[0]] = planes
            source = surface.address
            for host, plane in zip(hosts, planes, strict=True):
                call("cuMemcpyDtoH_v2", c_void_p(host), c_uint64(source), c_size_t(len(plane)))
                source += len(plane)

    def close(self) -> None:
        with self._lock, suppress(HardwareFailure):
            self._registers = False
            self._gpu.enter()
            for host in list(self._registered):
                call("cuMemHostUnregister", c_void_p(host))
                del self._registered[host]
