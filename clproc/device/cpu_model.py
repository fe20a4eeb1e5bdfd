"""Lets the PoCL from pip compile for a CPU that is newer than its LLVM.

LLVM 14 calls such a CPU "generic", a name that its own Clang refuses, and this PoCL has no setting
for the model. So the name is replaced in the device's record, in that one build alone.
"""

import ctypes
import os
from pathlib import Path

from clproc.device.runtime import cl

_BUILD = "OpenCL 3.0 PoCL 3.0-rc2  Linux, Release, RELOC, LLVM 14.0.6, SLEEF, DISTRO, POCL_DEBUG"
_UNKNOWN = "x86_64-unknown-linux-gnu-generic"
_MODEL_OFFSET = 640  # of `llvm_cpu` in that build's `_cl_device_id`
# PoCL picks its library of built-in functions by these flags, and the model must match it.
_MODELS = {"avx512f": b"skylake-avx512", "avx2": b"haswell", "avx": b"sandybridge"}


def name_unknown_cpu(platform: cl.Platform, device: cl.Device) -> None:
    if platform.version != _BUILD or not device.version.endswith(_UNKNOWN):
        return
    flags = set(Path("/proc/cpuinfo").read_text().split())
    model = next((name for flag, name in _MODELS.items() if flag in flags), b"x86-64")
    ctypes.c_char_p.from_address(device.int_ptr + _MODEL_OFFSET).value = model
    # PoCL's cache tells CPUs apart by their own names, and so would mix up all unknown ones.
    os.environ.setdefault("POCL_EXTRA_BUILD_FLAGS", f"-DCLPROC_CPU_MODEL={model.decode()}")
