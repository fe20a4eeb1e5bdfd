"""Things that are slow to make and serve one job at a time, kept between jobs."""

import threading
from collections import deque
from collections.abc import Callable, Hashable


class Spares[T]:
    """The oldest go once their weights add up to more than `limit`."""

    def __init__(self, limit: int, weigh: Callable[[T], int] = lambda thing: 1) -> None:
        self._room, self._weigh = limit, weigh
        self._kept: deque[tuple[Hashable, T]] = deque()
        self._lock = threading.Lock()

    def take(self, kind: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            for place, (kept_kind, thing) in enumerate(self._kept):
                if kept_kind == kind:
                    del self._kept[place]
                    self._room += self._weigh(thing)
                    return thing
        return make()

    def give_back(self, kind: Hashable, thing: T) -> None:
        with self._lock:
            self._kept.appendleft((kind, thing))
            self._room -= self._weigh(thing)
            while self._room < 0:
                self._room += self._weigh(self._kept.pop()[1])
