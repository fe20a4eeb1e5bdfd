"""The environment that PyOpenCL and the drivers read only once."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from clproc.device.cache import cache_folder
from clproc.device.pocl_cache import sweep


def pyopencl_folder() -> str:
    """Found without importing it."""
    spec = find_spec("pyopencl")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'pyopencl'", name="pyopencl")
    return os.path.dirname(spec.origin)


@cache
def pocl_folder() -> Path:
    return Path(os.environ.get("POCL_CACHE_DIR") or cache_folder() / "pocl")


@cache
def set_environment() -> None:
    sweep(cache_folder() / "pocl")  # Never a folder that the user chose, and others may share.
    defaults = {
        "POCL_CACHE_DIR": str(pocl_folder()),
        "CUDA_CACHE_PATH": str(cache_folder() / "nvidia"),
        # NVIDIA opens eight channels to the card by default, and each slows the start and the exit.
        "CUDA_DEVICE_MAX_CONNECTIONS": "2",
        # PyOpenCL's own caches crash on an unusable folder, and the drivers keep their own.
        "PYOPENCL_NO_CACHE": "1",
        # To sort the platforms, the loader would start every driver's devices.
        "OCL_ICD_PLATFORM_SORT": "none",
        # NumPy would add this as it loads, and adding one can crash a driver that is reading them.
        "OPENBLAS_MAIN_FREE": "1",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
    os.environ["PYOPENCL_HOME"] = pyopencl_folder()  # where its loader looks for the PoCL from pip
