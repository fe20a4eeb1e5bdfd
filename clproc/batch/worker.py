"""A worker process's life: its start, its pipes, its heartbeat and its end."""

import atexit
import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NoReturn

from clproc.device.unlocked import loading_drivers

_BEAT_SECONDS = 0.25
_PR_SET_PDEATHSIG = 1


class Link:
    """The pipes to the command. Any thread may send."""

    def __init__(self, reader: int, writer: int) -> None:
        for descriptor in (reader, writer):
            os.set_inheritable(descriptor, False)
        self._reader, self._writer = os.fdopen(reader, "rb"), os.fdopen(writer, "wb")
        self._sending = threading.Lock()
        self.progress: dict[int, tuple[int, int | None]] = {}
        """Each running job's frames so far and in all. A copy of it is the heartbeat."""

    def messages(self) -> Iterator[object]:
        with suppress(EOFError):
            while True:
                yield pickle.load(self._reader)

    def send(self, message: object) -> None:
        data = pickle.dumps(message)
        with self._sending, suppress(BrokenPipeError):  # `messages` ends too.
            self._writer.write(data)
            self._writer.flush()

    def beat(self) -> NoReturn:
        while True:
            time.sleep(_BEAT_SECONDS)
            self.send(self.progress.copy())


def main(reader: int, writer: int, gc_threshold: int, uses_devices: int) -> NoReturn:
    """The command's other start-up settings come with its environment."""
    gc.set_threshold(gc_threshold)
    if sys.platform == "linux":  # A frozen worker would not see its pipe end.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if uses_devices:
        loading_drivers()
    link = Link(reader, writer)
    threading.Thread(target=link.beat, daemon=True).start()

    from clproc.batch.serving import Server

    is_idle = False
    try:
        is_idle = Server(link.send, link.progress).serve(link.messages())
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
    # The interpreter's teardown is slow, and would pull the drivers from under stuck threads.
    atexit._run_exitfuncs()
    os._exit(0 if is_idle else 1)  # After a failure, the command looks for processes left behind.
