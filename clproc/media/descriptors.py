"""File descriptors that one thread may close while others use them."""

import fcntl
import os
import select
import stat
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import override

from clproc.errors import ClprocError

type Buffers = Sequence[bytes | bytearray | memoryview]

_PIPE_BYTES = 1 << 20


class Stopped(ClprocError):
    """A source or sink was used after another thread had closed it."""

    def __init__(self) -> None:
        super().__init__("the job was stopped")


class Descriptor:
    """Closes only once nobody is inside `with`: a freed number may become another job's file."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.closed = False
        self._users = 0
        self._lock = threading.Lock()

    def __enter__(self) -> int:
        with self._lock:
            if self.closed:
                raise Stopped
            self._users += 1
        return self.number

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self.closed and not self._users:
                self._release()

    def close(self) -> None:
        with self._lock:
            if not self.closed:
                self.closed = True
                if self._users:
                    self._wake()
                else:
                    self._release()

    def _wake(self) -> None:
        """Ends the users' waiting. Those of a regular file never wait for long."""

    def _release(self) -> None:
        os.close(self.number)


def remaining(buffers: Buffers, done: int) -> Buffers:
    """What is left after a read or write that moved `done` bytes."""
    for index, buffer in enumerate(buffers):
        if done < len(buffer):
            return [memoryview(buffer)[done:], *buffers[index + 1 :]]
        done -= len(buffer)
    return []


class Pipe(Descriptor):
    """One end of a pipe, or a device. Closing it raises `Stopped` in a thread that waits on it."""

    def __init__(self, number: int, writing: bool = False) -> None:
        super().__init__(number)
        self._ahead = b""
        self._woken, self._waker = os.pipe()
        self._poll = select.poll()
        self._poll.register(number, select.POLLOUT if writing else select.POLLIN)
        self._poll.register(self._woken, select.POLLIN)
        # A blocking write would wait for room for a whole frame, where `close` cannot reach it.
        self._was_blocking = writing and os.get_blocking(number)
        if writing:
            os.set_blocking(number, False)
        if stat.S_ISFIFO(os.fstat(number).st_mode) and hasattr(fcntl, "F_SETPIPE_SZ"):
            with suppress(OSError):  # Each user has a quota of large pipes.
                fcntl.fcntl(number, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def read_into(self, buffers: Buffers) -> int:
        """Fills the buffers, unless the input ends first, and returns the bytes read."""
        total = 0
        while self._ahead and buffers:
            count = min(len(self._ahead), len(buffers[0]))
            memoryview(buffers[0])[:count] = self._ahead[:count]
            self._ahead = self._ahead[count:]
            buffers, total = remaining(buffers, count), total + count
        with self as number:
            while buffers:
                self._wait()
                if not (count := os.readv(number, buffers)):
                    break
                buffers, total = remaining(buffers, count), total + count
        return total

    def peek(self, count: int) -> bytes:
        while len(self._ahead) < count and self._read_ahead():
            pass
        return self._ahead[:count]

    def read_line(self, limit: int) -> bytes:
        """Up to and with the next newline, which is lacking at the end or after `limit` bytes."""
        while b"\n" not in self._ahead and len(self._ahead) < limit and self._read_ahead():
            pass
        end = self._ahead.find(b"\n", 0, limit) + 1 or limit
        line, self._ahead = self._ahead[:end], self._ahead[end:]
        return line

    def write(self, buffers: Buffers) -> None:
        with self as number:
            while buffers:
                self._wait()
                with suppress(BlockingIOError):
                    buffers = remaining(buffers, os.writev(number, buffers))

    def _read_ahead(self) -> bool:
        with self as number:
            self._wait()
            more = os.read(number, 512)
        self._ahead += more
        return bool(more)

    def _wait(self) -> None:
        self._poll.poll()
        if self.closed:
            raise Stopped

    @override
    def _wake(self) -> None:
        os.write(self._waker, b"\0")

    @override
    def _release(self) -> None:
        if self._was_blocking:
            os.set_blocking(self.number, True)  # The shell's next command may share stdout.
        for number in (self._woken, self._waker, self.number):
            os.close(number)
