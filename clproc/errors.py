"""Errors that a user sees: a line or two with the file, the cause and the remedy."""

from collections.abc import Iterable
from typing import override

from clproc.messages import printable


class ClprocError(Exception):
    """A job failed. Each argument is a line of the message."""

    exit_status = 1

    @override
    def __str__(self) -> str:
        return "\n".join(map(printable, self.args))


class UsageError(ClprocError):
    """The command asks for something that cannot be done."""

    exit_status = 2


class NoDeviceError(ClprocError):
    """No OpenCL device can run a kernel."""

    exit_status = 3


class OutputClosed(Exception):
    """The reader of the output pipe has gone, which ends a run quietly."""


def describe(error: BaseException) -> str:
    """A line or two in place of a traceback."""
    if isinstance(error, ClprocError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return printable(f"{error.filename}: " * bool(error.filename) + error.strerror)
    if isinstance(error, MemoryError):
        return "out of memory; try a lower --depth"
    return (
        f"a fault in clproc: {type(error).__name__}: {printable(str(error))}\n"
        "Set CLPROC_TRACEBACK=1 to see where it happened."
    )


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a misspelt name: the nearest known one, or else all of them."""
    import difflib

    names = list(known)
    nearest = difflib.get_close_matches(name.lower(), names, n=1)
    remedy = f"did you mean '{nearest[0]}'?" if nearest else f"choose from: {', '.join(names)}"
    return f"unknown {kind} {name!r}; {remedy}"
