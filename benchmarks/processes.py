"""Runs shell commands against the clock."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
FRAME_RATE = 25
_TRIAL_SECONDS = 0.5
_TRIAL_TIMEOUT = 30
_PRINT_PEAK = """
import resource, subprocess, sys
status = subprocess.call(["bash", "-o", "pipefail", "-c", sys.argv[1]])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class CommandFailed(Exception):
    pass


class Command(NamedTuple):
    line: str
    scratch: Path | None = None
    """A folder that is empty when the command starts, and is removed off the clock."""


class Pace(NamedTuple):
    start_seconds: float
    fps: float

    def seconds_for(self, frames: int) -> float:
        # A longer start is a first run's compiling, which the timed runs do not repeat.
        return min(self.start_seconds, 1) + frames / self.fps


def time_once(command: Command, timeout: float) -> float:
    with _running(command, timeout, subprocess.DEVNULL) as (process, began):
        if process.wait():
            raise CommandFailed(f"status {process.returncode}")
        return time.perf_counter() - began


def peak_bytes(command: Command, timeout: float) -> int:
    """By way of a fresh, small process: a child's peak starts at its parent's."""
    line = shlex.join([sys.executable, "-c", _PRINT_PEAK, command.line])
    with _running(command._replace(line=line), timeout, subprocess.PIPE) as (process, _):
        printed = process.communicate()[0]
        if process.returncode:
            raise CommandFailed(f"status {process.returncode}")
        return int(printed.split()[-1]) * (1 if sys.platform == "darwin" else 1024)


def alternating(count: int, repeats: int) -> list[int]:
    """Every other round is reversed, so that a drifting machine favours nobody."""
    return [index for turn in range(repeats) for index in range(count)[:: -1 if turn % 2 else 1]]


def watch_pace(command: Command) -> Pace:
    """Follows a command that prints ffmpeg's progress without end, until its rate shows."""
    marks: list[tuple[float, float]] = []
    with _running(command, _TRIAL_TIMEOUT, subprocess.PIPE) as (process, began):
        for line in process.stdout or ():
            key, _, value = line.strip().partition(b"=")
            if key == b"out_time_us" and value.isdigit():
                marks.append((time.perf_counter() - began, int(value) * FRAME_RATE / 1e6))
                if pace := pace_of(marks):
                    return pace
        raise CommandFailed("no progress")


def pace_of(marks: Sequence[tuple[float, float]]) -> Pace | None:
    """From (seconds, frames done); None until enough has been seen."""
    first_seen = {frames: seconds for seconds, frames in reversed(marks) if frames > 0}
    if not first_seen:
        return None
    first, last = min(first_seen), max(first_seen)
    span = first_seen[last] - first_seen[first]
    if span < _TRIAL_SECONDS or last - first < 2:
        return None
    fps = (last - first) / span
    return Pace(max(first_seen[first] - first / fps, 0), fps)


@contextmanager
def _running(
    command: Command, timeout: float, stdout: int
) -> Iterator[tuple["subprocess.Popen[bytes]", float]]:
    """Leaves nothing of the command behind, and adds its own words to a failure."""
    if command.scratch:
        shutil.rmtree(command.scratch, ignore_errors=True)
        command.scratch.mkdir()
    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", command.line],
            cwd=CHECKOUT,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=errors,
            start_new_session=True,
        )
        watchdog = threading.Timer(timeout, _kill_group, [process.pid])
        watchdog.start()
        try:
            yield process, began
        except CommandFailed as failure:
            if time.perf_counter() - began >= timeout:
                raise CommandFailed(f"timed out after {timeout:g} s") from None
            errors.seek(0)
            said = errors.read(4096).decode(errors="replace").strip().splitlines()
            raise CommandFailed(f"{failure}: {' '.join(said[:2])[:240]}") from None
        finally:
            watchdog.cancel()
            if process.returncode is None:
                _kill_group(process.pid)
            process.wait()
            if process.stdout:
                process.stdout.close()
            if command.scratch:
                shutil.rmtree(command.scratch, ignore_errors=True)


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)
