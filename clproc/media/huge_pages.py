"""Maps part of a file in RAM in huge pages, which Linux hands out several times as fast."""

import ctypes
import mmap
import os

import numpy as np
from numpy.typing import NDArray

_HUGE = 2 << 20
_MAP_FIXED, _MADV_COLLAPSE = 0x10, 25

# The mmap module cannot choose an address, and holds the interpreter's lock while it advises.
_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64)
_libc.mmap.restype = ctypes.c_void_p
_libc.madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


def mapped(descriptor: int, offset: int, size: int) -> NDArray[np.uint8]:
    """Those bytes, which the file must hold already. The mapping lasts as long as the array."""
    skip = offset % _HUGE
    length = skip + size
    # A huge page needs an address that is aligned as its offset is.
    reserved = np.frombuffer(mmap.mmap(-1, length + _HUGE, mmap.MAP_PRIVATE), np.uint8)
    window = reserved[-reserved.ctypes.data % _HUGE :][:length]
    address = window.ctypes.data
    access, flags = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED | _MAP_FIXED
    if _libc.mmap(address, length, access, flags, descriptor, offset - skip) != address:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    # The last, partial page is the next writer's to make. Each needs a small page to start from,
    # which reading makes. Where the system refuses, as before Linux 6.1, the pages stay small.
    whole = length - length % _HUGE
    window[:whole:_HUGE].copy()
    _libc.madvise(address, whole, _MADV_COLLAPSE)
    return window[skip:]
