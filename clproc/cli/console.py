"""Messages and progress, on stderr. Stdout carries only data."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from clproc.messages import Level, Messages

_BAR_DELAY = 0.25  # a short job never pays for importing tqdm
_LINE_INTERVAL = 5.0

type Progress = Callable[[int, int | None], None]
"""Takes the count so far and the estimated total."""


class Console:
    """Any thread may call it."""

    def __init__(self, quiet: bool = False, verbose: bool = False) -> None:
        self._quiet = quiet
        self._shown = {"warning": True, "note": not quiet, "detail": verbose and not quiet}
        self._lock = threading.RLock()
        self._bar: Any = None

    def messages(self, prefix: str = "") -> Messages:
        """For one job. `prefix` tells it from others that run beside it."""

        def show(level: Level, text: str) -> None:
            if self._shown[level]:
                self.print(f"{'warning: ' * (level == 'warning')}{prefix}{text}")

        return Messages(show)

    def error(self, text: str) -> None:
        self.print(f"error: {text}")

    def print(self, text: str) -> None:
        # A job is worth finishing when nobody reads its messages any more.
        with self._lock, suppress(OSError):
            if self._bar is not None:
                self._bar.write(text, file=sys.stderr)
            elif sys.stderr is not None:
                print(text, file=sys.stderr, flush=True)

    @contextmanager
    def progress(self, unit: str = "frames") -> Iterator[Progress]:
        """A bar on a terminal, and a plain line every few seconds elsewhere."""
        on_terminal = sys.stderr is not None and sys.stderr.isatty()
        start = time.monotonic()
        due = start + (_BAR_DELAY if on_terminal else _LINE_INTERVAL)

        def update(done: int, total: int | None) -> None:
            nonlocal due
            now = time.monotonic()
            if self._quiet or now < due:
                return
            total = max(total, done) if total else None
            with self._lock, suppress(OSError):
                if on_terminal:
                    self._draw_bar(done, total, unit)
                else:
                    due = now + _LINE_INTERVAL
                    self.print(_progress_line(done, total, unit, now - start))

        try:
            yield update
        finally:
            with self._lock, suppress(OSError):
                bar, self._bar = self._bar, None
                if bar is not None:
                    bar.close()

    def _draw_bar(self, done: int, total: int | None, unit: str) -> None:
        if self._bar is None:
            from tqdm import tqdm

            tqdm.set_lock(self._lock)  # its own lock would import multiprocessing
            self._bar = tqdm(
                initial=done, total=total, unit=f" {unit}", leave=False, dynamic_ncols=True
            )
        self._bar.total = total
        self._bar.update(done - self._bar.n)


def _progress_line(done: int, total: int | None, unit: str, seconds: float) -> str:
    speed = f"{done / seconds:.1f} {unit}/s"
    if not total or not done:
        return f"{done} {unit}, {speed}"
    minutes, rest = divmod(round((total - done) * seconds / done), 60)
    return f"{done}/{total} {unit} ({100 * done // total}%), {speed}, {minutes}:{rest:02} left"
