"""Runs FFmpeg's libraries on a thread that can be given up: a call into them cannot be ended."""

import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing

from clproc.errors import ClprocError
from clproc.media.descriptors import Stopped
from clproc.media.supervision import supervisor

STALL_SECONDS = 60
_CLOSING_SECONDS = 2

_here = threading.local()


def beat() -> None:
    """Shows that this thread gets on, and ends its work if nobody waits for that any more."""
    if producer := getattr(_here, "producer", None):
        producer.beats += 1
        if producer.is_stopped:
            raise Stopped


class Producer[T]:
    """Takes a generator's items on a thread of its own, up to `ahead` of their use."""

    def __init__(self, items: Generator[T], name: str, ahead: int = 1) -> None:
        self.beats = 0
        self.is_stopped = False
        self._name, self._ahead = name, ahead
        self._ready: deque[T] = deque()
        self._has_ended = self._has_stalled = False
        self._error: BaseException | None = None
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._produce, args=(items,), daemon=True)
        self._thread.start()
        supervisor.get().on_stop(self.stop)

    def take(self) -> T | None:
        """None after the last item."""
        # Waits are counted, since the clock also runs while the process is suspended.
        silent, beats = 0, self.beats
        with self._changed:
            while not (self._ready or self._has_ended or self.is_stopped):
                if not self._changed.wait(1):
                    beat()
                    silent, beats = (silent + 1) * (beats == self.beats), self.beats
                if silent >= STALL_SECONDS:
                    self._has_stalled = True
                    raise ClprocError(
                        f"cannot read {self._name}: its decoder or its storage has given nothing "
                        f"for {STALL_SECONDS} s"
                    )
            if self.is_stopped:
                raise Stopped
            if self._ready:
                self._changed.notify_all()
                return self._ready.popleft()
        if self._error:
            raise self._error
        return None

    def stop(self) -> None:
        with self._changed:
            self.is_stopped = True
            self._ready.clear()
            self._changed.notify_all()

    def close(self) -> None:
        self.stop()
        self._thread.join(0 if self._has_stalled else _CLOSING_SECONDS)

    def _produce(self, items: Generator[T]) -> None:
        _here.producer = self
        try:
            with closing(items):
                for item in items:
                    with self._changed:
                        if self.is_stopped:
                            return
                        self._ready.append(item)
                        self._changed.notify_all()
                        while len(self._ready) >= self._ahead and not self.is_stopped:
                            self._changed.wait()
                    beat()
        except BaseException as error:
            self._error = error
        finally:
            with self._changed:
                self._has_ended = True
                self._changed.notify_all()


def watched[T](work: Callable[[], T], name: str) -> T:
    """The result of `work`, which reads the input of that name."""

    def once() -> Generator[tuple[T]]:
        yield (work(),)

    with closing(Producer(once(), name)) as producer:
        result = producer.take()
    assert result
    return result[0]
