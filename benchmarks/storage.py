"""How fast a folder's storage can be written at all: the bound on any job that writes there."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.machine import CORES

_BLOCK = 8 << 20


def write_rates(folder: Path, length: int) -> dict[int, float]:
    """Bytes a second to a new file that is flushed at its end, by the number of threads."""
    offsets = range(0, max(length, _BLOCK), _BLOCK)
    return {
        threads: len(offsets) * _BLOCK / _seconds(folder / "storage-probe", threads, offsets)
        for threads in sorted({1, min(4, CORES)})
    }


def _seconds(path: Path, threads: int, offsets: range) -> float:
    data = os.urandom(_BLOCK)
    try:
        with path.open("wb") as file, ThreadPoolExecutor(threads) as pool:
            began = time.perf_counter()
            list(pool.map(lambda offset: os.pwrite(file.fileno(), data, offset), offsets))
            os.fsync(file)
            return time.perf_counter() - began
    finally:
        path.unlink(missing_ok=True)
