"""How fast a folder's storage can be written at all: the bound on any job that writes there."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.machine import CORES
from clproc.media.huge_pages import mapped

_BLOCK = 8 << 20
_DATA = np.random.default_rng(0).integers(0, 256, _BLOCK, np.uint8)


def write_rates(folder: Path, length: int) -> dict[str, float]:
    """Bytes a second to a new file, by each way of writing."""
    blocks = max(length // _BLOCK, 1)
    ways = [("plain", _plain, threads) for threads in sorted({1, min(4, CORES)})]
    ways += [("mapped", _mapped, threads) for threads in sorted({min(4, CORES), CORES})]
    return {
        f"{name} on {threads}": blocks * _BLOCK / _seconds(folder, write, threads, blocks)
        for name, write, threads in ways
    }


def _seconds(folder: Path, write: Callable[[int, int], None], threads: int, blocks: int) -> float:
    path = folder / "storage-probe"
    try:
        with path.open("w+b") as file, ThreadPoolExecutor(threads) as pool:
            began = time.perf_counter()
            file.truncate(blocks * _BLOCK)
            list(pool.map(lambda block: write(file.fileno(), block * _BLOCK), range(blocks)))
            return time.perf_counter() - began
    finally:
        path.unlink(missing_ok=True)


def _plain(descriptor: int, offset: int) -> None:
    os.pwrite(descriptor, _DATA.data, offset)


def _mapped(descriptor: int, offset: int) -> None:
    np.copyto(mapped(descriptor, offset, _BLOCK), _DATA)
