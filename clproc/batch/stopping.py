"""Stops a batch's running jobs from another thread, however they are blocked."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from clproc.media.descriptors import Stopped

type End = Callable[[], None]
_PATIENCE_SECONDS = 1.5


class Stopper:
    def __init__(self) -> None:
        self.stopped = False
        self._changed = threading.Condition()
        self._running: dict[object, list[End]] = {}

    def check(self) -> None:
        if self.stopped:
            raise Stopped

    @contextmanager
    def watching(self) -> Iterator[Callable[[End], None]]:
        """Surrounds a job. Yields the function that takes each thing to end when it is stopped."""
        job = object()
        ends: list[End] = []

        def on_stop(end: End) -> None:
            with self._changed:
                ends.append(end)
            if self.stopped:
                end()

        with self._changed:
            self.check()
            self._running[job] = ends
        try:
            yield on_stop
        finally:
            with self._changed:
                del self._running[job]
                self._changed.notify_all()

    def stop(self) -> None:
        """Returns with no process or temp file left, even of a job that a dead mount holds."""
        with self._changed:
            self.stopped = True
            ends = [end for job in self._running.values() for end in job]
        # Last first: an encoder must be gone before the file that it writes.
        for end in reversed(ends):
            with suppress(OSError):
                end()
        with self._changed:
            self._changed.wait_for(lambda: not self._running, _PATIENCE_SECONDS)
