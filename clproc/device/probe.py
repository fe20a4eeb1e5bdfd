"""Judges a device by running a kernel in a child process, since a broken runtime may abort."""

import atexit
import os
import signal
import subprocess
import sys
import threading
import zlib
from contextlib import suppress
from functools import cache

from clproc.device.cache import cache_folder
from clproc.device.listing import Listed

_TIME_LIMIT = 60
_trials: "set[subprocess.Popen[str]]" = set()
_changing = threading.Lock()


@cache
def find_fault(listed: Listed) -> str | None:
    """Why the device cannot run a kernel, or None. Only success outlives the process."""
    record = cache_folder() / f"works-{zlib.crc32(os.fsencode(repr(listed))):08x}"
    if record.exists():
        return None
    fault = _run_trial(listed)
    if fault is None:
        with suppress(OSError):  # a full disk only costs the next run another trial
            record.touch()
    return fault


def _run_trial(listed: Listed) -> str | None:
    with _changing:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "clproc.device.trial", repr(listed)],
            # A cached kernel would pass without the compiler and linker being tried.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "POCL_KERNEL_CACHE": "0"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,  # or Ctrl-C would look like a broken device
        )
        _trials.add(child)
    with child:
        try:
            _, log = child.communicate(timeout=_TIME_LIMIT)
        except subprocess.TimeoutExpired:
            return f"a test kernel did not finish in {_TIME_LIMIT} s"
        finally:
            with _changing:
                _end(child)
                _trials.remove(child)
    return _cause(log, child.returncode) if child.returncode else None


def _end(child: "subprocess.Popen[str]") -> None:
    if child.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


@atexit.register
def _end_trials() -> None:
    """The lock is kept, so that no thread takes this for a fault and tries the next device."""
    _changing.acquire()
    for child in _trials:
        _end(child)


def _cause(log: str, status: int) -> str:
    """The most telling line: a compiler's first error, or else the last words."""
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    errors = [line for line in lines if "error: " in line]
    ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return (errors or lines[-1:] or [f"a test kernel ended with: {ending}"])[0]
