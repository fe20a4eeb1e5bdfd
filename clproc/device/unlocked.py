"""The two slow calls of a GPU's start, made so that Python goes on importing and planning.

PyOpenCL holds the interpreter's lock through both, and ctypes does not.
"""

import ctypes
import threading
from functools import cache
from importlib.machinery import PathFinder

from clproc.device.environment import pyopencl_folder, set_environment


@cache
def _opencl() -> ctypes.CDLL:
    """PyOpenCL's extension, through which the symbols of its own OpenCL loader are found."""
    set_environment()
    extension = PathFinder.find_spec("_cl", [pyopencl_folder()])
    return ctypes.CDLL(extension.origin if extension else None)


@cache
def loading_drivers() -> threading.Thread:
    """Starts to load them, once. Any fault shows when PyOpenCL asks for the platforms."""
    arguments = (0, None, ctypes.byref(ctypes.c_uint()))
    thread = threading.Thread(target=_opencl().clGetPlatformIDs, args=arguments, daemon=True)
    thread.start()
    return thread


def new_context(device: int) -> int | None:
    """From a device's handle to a context's, or None if the driver refuses."""
    create = _opencl().clCreateContext
    create.restype = ctypes.c_void_p
    handle: int | None = create(None, 1, ctypes.byref(ctypes.c_void_p(device)), None, None, None)
    return handle
