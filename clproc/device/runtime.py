"""PyOpenCL, imported after the environment that it and the drivers read only once is set."""

import os
import warnings
from pathlib import Path

from clproc.device.cache import cache_folder, pocl_folder

__all__ = ["cl"]

_DEFAULTS = {
    "POCL_CACHE_DIR": str(pocl_folder()),
    "CUDA_CACHE_PATH": str(cache_folder() / "nvidia"),
    # PyOpenCL's own caches crash on an unusable folder, and the drivers keep their own.
    "PYOPENCL_NO_CACHE": "1",
    # Clang prints its count of warnings straight to stderr.
    "PYOPENCL_BUILD_OPTIONS": "-w",
    # To sort the platforms, the loader would start every driver's devices.
    "OCL_ICD_PLATFORM_SORT": "none",
}
for _name, _value in _DEFAULTS.items():
    os.environ.setdefault(_name, _value)

# PoCL links each kernel with -lc, -lm and -lgcc, and aborts if their development packages are
# missing, though the process already has all that a kernel calls. The stubs are searched last.
_STUBS = str(Path(__file__).with_name("link_stubs"))
os.environ["LIBRARY_PATH"] = os.pathsep.join(filter(None, [os.environ.get("LIBRARY_PATH"), _STUBS]))

import pyopencl as cl  # noqa: E402

# NVIDIA's compiler logs harmless lines for every successful build.
warnings.filterwarnings("ignore", category=cl.CompilerWarning)
