"""Lets whoever runs many jobs stop one from outside, and have a say as its output is named."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from pathlib import Path


class Supervisor:
    """Stands by. A job on the main thread needs no more: a signal unwinds it."""

    clears_leftovers = False
    """True spares every output a scan of its folder."""

    def on_stop(self, end: Callable[[], None]) -> None:
        """`end` removes a process or a temp file. Any thread may call it, at any time."""

    def publishing(self, temp: Path, name: str) -> AbstractContextManager[None]:
        """Surrounds the renaming of a complete file, and may refuse it by raising."""
        return nullcontext()


_STANDING_BY = Supervisor()
supervisor = ContextVar("supervisor", default=_STANDING_BY)
"""That of the job which this thread works for."""
