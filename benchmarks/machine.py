"""What the benchmark runs on."""

import json
import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from imageio_ffmpeg import get_ffmpeg_exe

from benchmarks.processes import CHECKOUT, CommandFailed
from clproc import __version__
from clproc.cores import usable_cores

FFMPEG: str = get_ffmpeg_exe()
CLPROC = (sys.executable, "-m", "clproc")
CORES = usable_cores()


@dataclass(frozen=True)
class Machine:
    device: str
    driver: str
    gpu: bool
    ffmpeg_opencl: str | None = None
    """A GPU as ffmpeg lists it, such as "1.0: NVIDIA CUDA / H100". 0.0 may be a CPU runtime."""
    opencv: str | None = None

    def facts(self) -> dict[str, str]:
        model = re.search(r"model name\s*: (.*)", _text_of("/proc/cpuinfo"))
        commit = _output("git", "describe", "--always", "--dirty", only_stdout=True).strip()
        facts = {
            "Device": f"{self.device} ({self.driver})",
            "CPU": f"{model[1] if model else platform.machine()}, {CORES} cores",
            "Memory": f"{_physical_memory() / 2**30:.0f} GiB",
            "System": platform.platform(),
            "clproc": f"{__version__} {commit}".strip(),
            "Python": f"{platform.python_version()}, PyOpenCL {metadata.version('pyopencl')}",
            "ffmpeg": _output(FFMPEG, "-version").split()[2],
            "OpenCV": self.opencv or "not installed",
        }
        if self.gpu:
            facts["ffmpeg's OpenCL device"] = self.ffmpeg_opencl or "none"
        return facts


def find_machine(wanted: str | None) -> Machine:
    """`wanted` is gpu, cpu or an index; without it, clproc's own choice is taken."""
    listed = _output(*CLPROC, "devices", "--json", only_stdout=True)
    devices = json.loads(listed)["devices"] if listed else []
    for device in devices:
        chosen = wanted in (device["type"], str(device["index"])) if wanted else device["default"]
        if chosen and device["works"]:
            gpu = device["type"] == "gpu"
            version = (sys.executable, "-c", "import cv2; print(cv2.__version__)")
            opencv = _output(*version, only_stdout=True).strip() or None
            opencl = _ffmpeg_opencl_gpu() if gpu else None
            return Machine(device["name"], device["driver"], gpu, opencl, opencv)
    raise CommandFailed(f"no working device{f' is {wanted}' * bool(wanted)}; see `clproc devices`")


def free_memory() -> int:
    available = re.search(r"MemAvailable:\s*(\d+)", _text_of("/proc/meminfo"))
    free = int(available[1]) * 1024 if available else _physical_memory()
    container_limit = _text_of("/sys/fs/cgroup/memory.max").strip()
    return min(free, int(container_limit)) if container_limit.isdigit() else free


def _physical_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _ffmpeg_opencl_gpu() -> str | None:
    log = _output(FFMPEG, "-v", "verbose", "-init_hw_device", "opencl=g,device_type=gpu")
    found = re.search(r"\] (\d+\.\d+: .*)", log)
    return found[1] if found else None


def _output(*command: str, only_stdout: bool = False) -> str:
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, timeout=120)
        return done.stdout if only_stdout else done.stdout + done.stderr
    return ""


def _text_of(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_text()
    return ""
