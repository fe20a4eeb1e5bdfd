"""Notes that FFmpeg's libraries logged an error: for some damage, that is their only sign."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import override

import av.logging


class Listener:
    def __init__(self, codec: str) -> None:
        self.codec, self.thread = codec, threading.get_ident()
        self.heard: str | None = None


_listeners: list[Listener] = []


class _Handler(logging.Handler):
    @override
    def emit(self, record: logging.LogRecord) -> None:
        listeners = list(_listeners)
        owners = [one for one in listeners if one.thread == record.thread]
        # A decoder's own threads give only its name, which is no use if two jobs share it.
        named = [one for one in listeners if record.name == f"libav.{one.codec}"]
        for listener in owners or named * (len(named) == 1):
            listener.heard = listener.heard or record.getMessage().rstrip(".")


@cache
def _install() -> None:
    logger = logging.getLogger("libav")
    logger.addHandler(_Handler())
    logger.propagate = False
    av.logging.set_skip_repeated(False)
    av.logging.set_level(av.logging.ERROR)


@contextmanager
def listening(codec: str) -> Iterator[Listener]:
    """To this thread, and to those of the decoder of that name."""
    _install()
    _listeners.append(listener := Listener(codec))
    try:
        yield listener
    finally:
        _listeners.remove(listener)
