"""Notices an input that is replaced or rewritten while a job reads it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from clproc.errors import ClprocError

_COMPARED_BYTES = 4096


class _State(NamedTuple):
    status: os.stat_result
    middle: bytes | None


class Snapshot:
    def __init__(self, paths: Iterable[str]) -> None:
        """Only the first of them may still be growing, as a recording does."""
        self._states: dict[str, _State] = {}
        for path in paths:
            with suppress(OSError):
                status = os.stat(path)
                self._states[path] = _State(status, None if self._states else _middle(path, status))

    def check(self, name: str) -> None:
        for path, (before, middle) in self._states.items():
            with suppress(OSError):  # What has gone cannot have been mistaken for the input.
                now = os.stat(path)
                is_as_it_was = (now.st_size, now.st_mtime_ns) == (
                    before.st_size,
                    before.st_mtime_ns,
                )
                has_grown = now.st_size > before.st_size and _middle(path, before) == middle
                if not (os.path.samestat(now, before) and (is_as_it_was or has_grown)):
                    raise ClprocError(
                        f"{name} was replaced or changed while it was being read; run it again"
                    )


def _middle(path: str, status: os.stat_result) -> bytes:
    with open(path, "rb") as file:
        return os.pread(file.fileno(), _COMPARED_BYTES, status.st_size // 2)[: status.st_size // 2]
