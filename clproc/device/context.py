"""One device's context, and all that is kept in it from job to job."""

import hashlib
import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from weakref import WeakKeyDictionary

import numpy as np

from clproc.device.environment import pocl_folder
from clproc.device.hush import hushed_compiler
from clproc.device.listing import device_name, is_gpu
from clproc.device.pocl_cache import CachedProgram
from clproc.device.runtime import cl
from clproc.device.slots import CommandFailed, CopiedSlot, MappedSlot, Slot, check
from clproc.device.spares import Spares
from clproc.device.unlocked import new_context
from clproc.errors import ClprocError, UsageError
from clproc.plan import foreign
from clproc.plan.calls import Cube, Table
from clproc.plan.target import Target

_KEPT_PROGRAMS = 32
_KEPT_TABLE_BYTES = 64 << 20
_KEPT_KERNELS, _KEPT_QUEUES, _KEPT_TEMP_BYTES = 512, 128, 256 << 20
# More would leave a CPU's second-level cache, or keep work-groups off a GPU's cores.
_CPU_TILE_BYTES, _GPU_TILE_BYTES = 768 << 10, 48 << 10


def _is_pocl_on_cpu(device: cl.Device) -> bool:
    return device.platform.name == "Portable Computing Language" and not is_gpu(device)


def _target(device: cl.Device, form: str) -> Target:
    native_clang = _is_pocl_on_cpu(device)
    local_bytes = device.local_mem_size - 256  # Drivers keep a little for themselves.
    parameter_bytes = device.max_parameter_size
    if form == "cpu":
        # PoCL's local memory is the size of that cache, which the frames pass through too.
        local_bytes = min(local_bytes * 3 // 4 if native_clang else local_bytes, _CPU_TILE_BYTES)
        return Target(16, (1, 1), local_bytes, False, native_clang, parameter_bytes)
    if form != "gpu":
        raise UsageError(f"CLPROC_KERNEL_FORM must be cpu or gpu, not {form!r}")
    group = (32, min(8, device.max_work_group_size // 32))
    local_bytes = min(local_bytes, _GPU_TILE_BYTES)
    return Target(1, group, local_bytes, bool(device.image_support), False, parameter_bytes)


def _context(device: cl.Device) -> cl.Context:
    if handle := new_context(device.int_ptr):
        return cl.Context.from_int_ptr(handle, retain=False)
    return cl.Context([device])  # which meets the same refusal, and names it


class Device:
    """Any number of jobs may use it at once."""

    def __init__(self, device: cl.Device, form: str | None = None) -> None:
        """`form` picks the CPU or the GPU form of the kernels; either runs on any device."""
        self.name = device_name(device)
        self.is_gpu = is_gpu(device)
        self.shares_memory = not self.is_gpu or bool(device.host_unified_memory)
        is_nvidia = "cl_nv_device_attribute_query" in device.extensions
        self.nvidia_bus: int | None = device.pci_bus_id_nv if is_nvidia else None
        """By which CUDA knows the same card."""
        self.memory_bytes: int = device.global_mem_size
        self._pocl = f"{device.version} {device.driver_version}" if _is_pocl_on_cpu(device) else ""
        own_form = "gpu" if self.is_gpu else "cpu"
        self.target = _target(device, form or os.environ.get("CLPROC_KERNEL_FORM") or own_form)
        with self.failures():
            self.context = _context(device)
            self._queue = cl.CommandQueue(self.context)
        self._building, self._keeping = threading.Lock(), threading.Lock()
        self._programs: OrderedDict[str, cl.Program] = OrderedDict()
        self._tables: OrderedDict[tuple[object, ...], cl.MemoryObject] = OrderedDict()
        self._digests: WeakKeyDictionary[Table | Cube, bytes] = WeakKeyDictionary()
        self._spare_slots: list[Slot] = []
        self.spare_kernels: Spares[cl.Kernel] = Spares(_KEPT_KERNELS)
        self.spare_queues: Spares[cl.CommandQueue] = Spares(_KEPT_QUEUES)
        self.spare_temps: Spares[cl.Buffer] = Spares(_KEPT_TEMP_BYTES, lambda temp: temp.size)

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Turns the driver's errors into ones that a user can act on."""
        status = cl.status_code
        failed = f"a kernel or a transfer failed on {self.name}"
        remedy = "run it again, or choose another --device"
        try:
            yield
        except CommandFailed as error:
            raise ClprocError(f"{failed} (OpenCL status {error}); {remedy}") from None
        except cl.Error as error:
            full = (
                status.MEM_OBJECT_ALLOCATION_FAILURE,
                status.OUT_OF_HOST_MEMORY,
                status.OUT_OF_RESOURCES,
                status.INVALID_BUFFER_SIZE,
            )
            if error.code in full:
                raise ClprocError(
                    f"{self.name} ran out of memory ({error}); lower --depth or the frame size, "
                    "or choose another --device"
                ) from None
            if error.code == status.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
                raise ClprocError(f"{failed} ({error}); {remedy}") from None
            raise ClprocError(f"{self.name} failed: {error}") from None

    def program(self, source: str) -> cl.Program:
        with self._building:
            if source not in self._programs:
                self._programs[source] = self._build(source)
                if len(self._programs) > _KEPT_PROGRAMS:
                    self._programs.popitem(last=False)
            self._programs.move_to_end(source)
            return self._programs[source]

    def _build(self, source: str) -> cl.Program:
        try:
            with (
                self._cached(source).building() if self._pocl else nullcontext(),
                hushed_compiler() if foreign.has_user_code(source) else nullcontext(),
            ):
                return cl.Program(self.context, source).build(["-cl-denorms-are-zero"])
        except cl.Error as error:
            faults = foreign.faults(str(error), source)
            if not faults:
                raise
            raise ClprocError("a kernel does not compile:", *faults[:5]) from None

    def seal(self, source: str) -> None:
        """For after a kernel's first launch, at which PoCL compiles it into its cache."""
        if self._pocl:
            self._cached(source).seal()

    def _cached(self, source: str) -> CachedProgram:
        return CachedProgram(pocl_folder(), self._pocl + source)

    def table(self, table: Table | Cube) -> cl.MemoryObject:
        """The table on the device. Equal tables are sent once."""
        whole = isinstance(table, Table) and table.values.dtype.kind in "iu"
        values = np.ascontiguousarray(table.values, np.int32 if whole else np.float32)
        with self._keeping:
            if table not in self._digests:
                self._digests[table] = hashlib.sha1(values.data, usedforsecurity=False).digest()
            key = (type(table), values.shape, self._digests[table])
            if key not in self._tables:
                flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
                buffer = cl.Buffer(self.context, flags, hostbuf=values)
                as_image = isinstance(table, Cube) and self.target.images
                self._tables[key] = self._image(buffer, len(values)) if as_image else buffer
            self._tables.move_to_end(key)
            found = self._tables[key]
            while sum(kept.size for kept in self._tables.values()) > _KEPT_TABLE_BYTES:
                self._tables.popitem(last=False)
            return found

    def _image(self, buffer: cl.Buffer, points: int) -> cl.Image:
        """Filled by a copy, since not every driver lets a kernel write a 3D image."""
        shape = (points,) * 3
        layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
        image = cl.create_image(self.context, cl.mem_flags.READ_ONLY, layout, shape=shape)
        copy = cl.enqueue_copy(self._queue, image, buffer, offset=0, origin=(0, 0, 0), region=shape)
        check([copy])
        return image

    def take_slot(self, sizes: tuple[int, ...], mapped: bool) -> Slot:
        """A slot that an earlier job gave back, or a new one: pinning memory is slow."""
        kind = MappedSlot if mapped else CopiedSlot
        with self._keeping:
            for slot in reversed(self._spare_slots):
                if slot.sizes == sizes and isinstance(slot, kind):
                    self._spare_slots.remove(slot)
                    return slot
            # Spares make way for the new one, so that changing sizes do not pile up.
            freed = 0
            while self._spare_slots and freed < sum(sizes):
                freed += sum(self._spare_slots.pop(0).sizes)
        return kind(self._queue, sizes)

    def give_back(self, slots: list[Slot]) -> None:
        with self._keeping:
            self._spare_slots += slots
