"""Small inputs, and batches that run as processes."""

import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def put(name, data):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def clip(name, frames=3, size=(32, 16), seed=None):
    noise = random.Random(seed or str(name))
    header = b"YUV4MPEG2 W%d H%d F25:1 Ip A1:1 C420jpeg\n" % size
    pictures = (b"FRAME\n" + noise.randbytes(size[0] * size[1] * 3 // 2) for _ in range(frames))
    return put(name, header + b"".join(pictures))


def clips(*stems, **options):
    return [clip(f"in/{stem}.y4m", **options) for stem in stems]


def encoded_clips(*stems):
    return [put(f"in/{stem}.mp4", (ROOT / "samples/clip.mp4").read_bytes()) for stem in stems]


def on_opening(stem, action):
    """Source that does this whenever its process opens that input."""
    return f"""
import sys
def hook(event, arguments):
    if event == "open" and "in/{stem}" in str(arguments[0]):
        {action}
sys.addaudithook(hook)
"""


def listing(folder="out"):
    """All but the journal, so hidden leftovers too."""
    paths = [path for path in Path(folder).rglob("*") if path.is_file()]
    return sorted(str(p.relative_to(folder)) for p in paths if p.name != ".clproc-journal")


def contents(folder="out"):
    return {name: Path(folder, name).read_bytes() for name in listing(folder)}


def start(line, setup="", **options):
    """`setup` is Python that runs first in the batch's process."""
    program = f"{setup}\nfrom clproc.cli.main import main\nmain()"
    command = [sys.executable, "-c", program, "batch", *line.split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **{"env": ENVIRONMENT, **pipes, **options})


def wait_for(condition, process=None, seconds=30):
    """Gives up if `process` ends, and ends it on giving up."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        late = time.monotonic() > deadline
        if process and (late or process.poll() is not None):
            process.kill()
            raise AssertionError(process.communicate())
        assert not late
        time.sleep(0.005)
    return result


def is_alive(pid):
    """A zombie is not: in a container, nothing may ever reap an orphan."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    return False


def children(pid):
    found = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):
            found += map(int, (task / "children").read_text().split())
    return found
