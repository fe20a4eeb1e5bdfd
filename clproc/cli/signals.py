"""Turns the signals that ask a program to stop into KeyboardInterrupt on the main thread."""

import os
import signal
import sys
import threading
import time
from types import FrameType

EXIT_STATUS = 130
_CLEANUP_SECONDS = 3.0
_PYOPENCL_IMPORT = ("pyopencl", "<module>")

_raised_at: float | None = None


def raise_on_signals() -> None:
    sys.unraisablehook = _repeat_if_lost
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    # nohup ignores SIGHUP, and must go on doing so.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _interrupt)


def interrupted() -> bool:
    """Ctrl-C also kills child processes, so an error after a signal is the interruption."""
    return _raised_at is not None


def _send_soon(number: int) -> None:
    threading.Timer(0.01, os.kill, (os.getpid(), number)).start()


def _repeat_if_lost(ignored: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a finaliser, and the job would go on."""
    global _raised_at
    if ignored.exc_type is KeyboardInterrupt:
        _raised_at = None
        _send_soon(signal.SIGTERM)
    else:
        sys.__unraisablehook__(ignored)


def _is_pyopencl_loading(frame: FrameType | None) -> bool:
    while frame and (frame.f_globals.get("__name__"), frame.f_code.co_name) != _PYOPENCL_IMPORT:
        frame = frame.f_back
    return frame is not None


def _interrupt(number: int, frame: FrameType | None) -> None:
    global _raised_at
    # An exception while PyOpenCL's extension loads aborts the process, so the signal comes again.
    if _is_pyopencl_loading(frame):
        _send_soon(number)
        return
    # A second Ctrl-C must not cut short the removal of temporary files, unless that is stuck.
    if _raised_at is None or time.monotonic() - _raised_at > _CLEANUP_SECONDS:
        _raised_at = time.monotonic()
        raise KeyboardInterrupt
