import gc
import os
import threading
from pathlib import Path

import pytest

from tests.media.clips import make, pattern, sweep


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Six seconds of H.264 with B-frames and a key frame every 40 frames, and AAC."""
    path = tmp_path_factory.mktemp("clips") / "clip.mp4"
    video = "-g 40 -sc_threshold 0 -pix_fmt yuv420p"
    return make(path, pattern(6), sweep(6), video, "-b:a 192k -movflags +faststart")


def _held():
    gc.collect(0)
    tasks = Path("/proc/self/task")
    children = (tasks / str(os.getpid()) / "children").read_text().split()
    return len(os.listdir("/proc/self/fd")), threading.active_count(), children


@pytest.fixture(autouse=True)
def _nothing_is_left_behind(tmp_path):
    """No test, whether its job succeeds or fails, may leave a descriptor, thread or process."""
    if not Path(f"/proc/self/task/{os.getpid()}/children").exists():
        yield
    else:
        before = _held()
        yield
        after = _held()
        assert after[0] <= before[0] and after[1] <= before[1] and set(after[2]) <= set(before[2])
    assert not list(tmp_path.rglob(".clproc-*"))
