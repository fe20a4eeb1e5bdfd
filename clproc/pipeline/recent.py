"""Remembers the planning of recent jobs, since a batch asks for the same again and again."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clproc.messages import Level, Messages

if TYPE_CHECKING:
    from clproc.effects.declare import Step

_KEPT = 8  # Each may hold a colour table or an overlay.


def chain_key(chain: Sequence["Step"]) -> Hashable:
    """Equal for equal chains, as long as their files stay the same."""

    def plain(value: object) -> Hashable:
        if isinstance(value, Path) and value.exists():
            status = value.stat()
            return value, status.st_size, status.st_ctime_ns
        return repr(value)

    return tuple((step.effect.build, *map(plain, step.values.values())) for step in chain)


class Recent:
    def __init__(self) -> None:
        self._results: OrderedDict[Hashable, tuple[Any, list[tuple[Level, str]]]] = OrderedDict()
        self._lock = threading.Lock()

    def get[T](self, key: Hashable, make: Callable[[Messages], T], messages: Messages) -> T:
        """Every job hears what `make` said."""
        with self._lock:
            if key not in self._results:
                said: list[tuple[Level, str]] = []
                self._results[key] = make(Messages(lambda *line: said.append(line))), said
                if len(self._results) > _KEPT:
                    self._results.popitem(last=False)
            self._results.move_to_end(key)
            result: T
            result, said = self._results[key]
        for level, text in said:
            if level == "warning":
                messages.warn(text)
            else:
                messages.relay(level, text)
        return result
