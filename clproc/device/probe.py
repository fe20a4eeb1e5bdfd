"""Judges a device by running a kernel in a child process, since a broken runtime may abort."""

import os
import shutil
import signal
import subprocess
import sys
import zlib
from contextlib import suppress
from functools import cache

from clproc.device.cache import cache_folder
from clproc.device.listing import Listed

_TIME_LIMIT = 60


@cache
def find_fault(listed: Listed) -> str | None:
    """Why the device cannot run a kernel, or None. Only success outlives the process."""
    # PoCL needs a linker, and a cache may be shared with a machine that has none.
    evidence = f"{listed!r} {shutil.which('ld')}"
    record = cache_folder() / f"works-{zlib.crc32(os.fsencode(evidence)):08x}"
    if record.exists():
        return None
    fault = _run_trial(listed)
    if fault is None:
        with suppress(OSError):  # a full disk only costs the next run another trial
            record.touch()
    return fault


def _run_trial(listed: Listed) -> str | None:
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", "clproc.device.trial", repr(listed)],
            # A cached kernel would pass without the compiler and linker being tried.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "POCL_KERNEL_CACHE": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIME_LIMIT,
            start_new_session=True,  # or Ctrl-C would look like a broken device
        )
    except subprocess.TimeoutExpired:
        return f"a test kernel did not finish in {_TIME_LIMIT} s"
    return _cause(child.stderr, child.returncode) if child.returncode else None


def _cause(log: str, status: int) -> str:
    """The most telling line: a compiler's first error, or else the last words."""
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    errors = [line for line in lines if "error: " in line]
    ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return (errors or lines[-1:] or [f"a test kernel ended with: {ending}"])[0]
