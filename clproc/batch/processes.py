"""Starts worker processes, listens to them, and notices when one dies or freezes.

A worker starts before the command's heavy imports, so this module has none.
"""

import fcntl
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue

from clproc.errors import ClprocError

# A signal that lands on another thread is handled only when the main one wakes.
_WAIT_SECONDS = 0.2
# A driver may hold the interpreter's lock for as long as it compiles.
_FROZEN_SECONDS = 120.0
_EXIT_SECONDS = 2.5
# With the command's own path. PYTHONPATH would also have that searched for `sitecustomize`.
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[2:]; from clproc.batch.worker import main; "
    "main(*map(int, sys.argv[1].split()))"
)
_MARK = "CLPROC_WORKER"


@dataclass(frozen=True)
class Ended:
    """The last that is heard of a worker."""

    how: str
    """As in "the worker crashed"."""


class Worker:
    """Threads serve its pipes, so that a frozen one cannot hold up the command."""

    def __init__(self, heard: "SimpleQueue[tuple[Worker, object]]", uses_devices: bool) -> None:
        self.silent_seconds = 0.0
        self._heard, self._mark = heard, os.urandom(8).hex()
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        self._is_used = self._is_frozen = False
        (its_reader, writer), (reader, its_writer) = os.pipe(), os.pipe()
        self._process = self._spawn(its_reader, its_writer, uses_devices)
        threading.Thread(target=self._write, args=(writer,), daemon=True).start()
        self._listener = threading.Thread(target=self._listen, args=(reader,), daemon=True)
        self._listener.start()

    def send(self, message: object) -> None:
        self._is_used = True
        self._outbox.put(pickle.dumps(message))

    def dismiss(self) -> None:
        """The end of its pipe makes it stop its jobs and exit."""
        self._outbox.put(b"")
        if not self._is_used:
            self._process.kill()  # It may be deep in its imports, and has nothing to put away.

    def reap(self, seconds: float) -> None:
        """Kills it if it has not ended by then."""
        self._listener.join(seconds)
        self._process.kill()
        self._listener.join(_EXIT_SECONDS)

    def end_frozen(self) -> None:
        self._is_frozen = True
        self.reap(0)
        if self._listener.is_alive():  # Not even SIGKILL ends some calls into a driver.
            self._heard.put((self, Ended(self._how())))

    def _spawn(self, reader: int, writer: int, uses_devices: bool) -> subprocess.Popen[bytes]:
        # These copies are inherited, and never stand in for a closed stdin or stderr.
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 3) for end in (reader, writer)]
        numbers = " ".join(map(str, [*ends, gc.get_threshold()[0], int(uses_devices)]))
        flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
        # It inherits the mask. What a terminal sends to the whole group is the command's to act on.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGHUP})
        try:
            return subprocess.Popen(
                [sys.executable, *flags, "-P", "-c", _PROGRAM, numbers, *map(str, sys.path)],
                close_fds=False,  # An input may be /dev/fd/3.
                env=os.environ | {_MARK: self._mark},
            )
        except OSError as error:
            raise ClprocError(f"cannot start a worker process: {error.strerror}") from None
        finally:
            for end in (reader, writer, *ends):
                os.close(end)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _write(self, descriptor: int) -> None:
        with suppress(BrokenPipeError), open(descriptor, "wb") as pipe:
            while data := self._outbox.get():
                pipe.write(data)
                pipe.flush()

    def _listen(self, descriptor: int) -> None:
        with suppress(EOFError, pickle.UnpicklingError), open(descriptor, "rb") as pipe:
            while True:
                self._heard.put((self, pickle.load(pipe)))
        self._outbox.put(b"")
        if self._process.wait() and self._is_used:
            self._kill_orphans()
        self._heard.put((self, Ended(self._how())))

    def _kill_orphans(self) -> None:
        """Known by their environment: in a process group of their own, Ctrl-Z would miss them."""
        mark = f"{_MARK}={self._mark}".encode()
        for path in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if mark in path.read_bytes().split(b"\0"):
                    os.kill(int(path.parent.name), signal.SIGKILL)

    def _how(self) -> str:
        if self._is_frozen:
            return f"froze for {_FROZEN_SECONDS:.0f} s"
        if (status := self._process.returncode) >= 0:
            return f"exited with status {status}"
        name = {known.value: known.name for known in signal.Signals}.get(-status)
        if name == "SIGKILL":
            return "was killed by SIGKILL, as when memory runs out"
        return f"was killed by {name or f'signal {-status}'}"


class Workers:
    """One thread uses them, and must outlive them: Linux kills them when it ends."""

    def __init__(self, uses_devices: bool = True) -> None:
        self._uses_devices = uses_devices
        self._heard: SimpleQueue[tuple[Worker, object]] = SimpleQueue()
        self._live: list[Worker] = []
        self._spare: list[Worker] = []
        self._unwanted: list[Worker] = []

    def start_ahead(self, count: int) -> None:
        while len(self._spare) < count:
            self._spare.append(Worker(self._heard, self._uses_devices))

    def take(self) -> Worker:
        self.start_ahead(1)
        self._live.append(self._spare.pop(0))
        return self._live[-1]

    def dismiss_spares(self) -> None:
        while self._spare:
            self._unwanted.append(self._spare.pop())
            self._unwanted[-1].dismiss()

    def wait(self) -> tuple[Worker, object] | None:
        """The next message from a worker that was taken, unless there is none for a moment."""
        heard, began = None, time.monotonic()
        with suppress(Empty):
            heard = self._heard.get(timeout=_WAIT_SECONDS)
        # No wait counts for more than was asked, or Ctrl-Z and a suspend would look like a freeze.
        waited = min(time.monotonic() - began, _WAIT_SECONDS)
        for worker in self._live:
            is_heard = heard is not None and heard[0] is worker
            worker.silent_seconds = 0 if is_heard else worker.silent_seconds + waited
            if worker.silent_seconds > _FROZEN_SECONDS:
                worker.end_frozen()
        if heard is None or heard[0] not in self._live:
            return None
        if isinstance(heard[1], Ended):
            self._live.remove(heard[0])
        return heard

    def close(self) -> list[object]:
        """Ends them all, and returns the messages that nobody had waited for."""
        self.dismiss_spares()
        for worker in self._live:
            worker.dismiss()
        workers, self._live, self._unwanted = self._live + self._unwanted, [], []
        deadline = time.monotonic() + _EXIT_SECONDS
        for worker in workers:
            worker.reap(deadline - time.monotonic())
        return [self._heard.get()[1] for _ in range(self._heard.qsize())]
