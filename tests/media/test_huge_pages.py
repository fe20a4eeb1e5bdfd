import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from clproc.media.huge_pages import mapped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs files in RAM")


@pytest.fixture
def file():
    descriptor = os.memfd_create("frames")
    yield descriptor
    os.close(descriptor)


@pytest.mark.parametrize("size", [100, 2 << 20, (3 << 20) + 6, (7 << 20) + 1])
def test_neighbours_that_share_a_page_keep_each_others_bytes(file, size):
    header, count = 61, 12
    frames = np.random.default_rng(size).integers(1, 256, (count, size), np.uint8)
    os.ftruncate(file, header + frames.size)

    def write(number):
        np.copyto(mapped(file, header + number * size, size), frames[number])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(count)))
    assert os.pread(file, 1 << 30, 0) == bytes(header) + frames.tobytes()


def test_the_mapping_ends_with_its_array(file):
    os.ftruncate(file, 5 << 20)
    window = mapped(file, 1 << 20, 4 << 20)
    assert "memfd:frames" in Path("/proc/self/maps").read_text()
    del window
    assert "memfd:frames" not in Path("/proc/self/maps").read_text()


def test_a_refusal_is_an_error(file):
    os.ftruncate(file, 4096)
    with open(f"/proc/self/fd/{file}", "rb") as read_only, pytest.raises(PermissionError):
        mapped(read_only.fileno(), 0, 4096)
