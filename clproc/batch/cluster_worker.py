"""What runs in a Dask worker's process."""

import ctypes
import gc
import math
import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from clproc import __version__
from clproc.batch.memory import Budget
from clproc.batch.planning import Item
from clproc.batch.protocol import Order, Outcome
from clproc.batch.work import Station, Work
from clproc.errors import ClprocError, describe
from clproc.messages import Messages
from clproc.pipeline.engine import Engine

_KEPT_BATCHES = 16
# Of the memory at which Dask pauses a worker.
_CROWDED = 0.9


class _WorkerState:
    """Lasts as long as the worker's process, and keeps its context warm while there is room."""

    def __init__(self) -> None:
        self._lock, self._opening = threading.Lock(), threading.Lock()
        self._engines: dict[str, Engine] = {}
        self._stations: dict[tuple[str, int | None], Station] = {}
        self._running = 0
        self._batches: OrderedDict[str, Work] = OrderedDict()

    def work(self, order: Order) -> Work:
        with self._lock:
            if order.id not in self._batches:
                self._batches[order.id] = Work.ordered(order)
                if len(self._batches) > _KEPT_BATCHES:
                    self._batches.popitem(last=False)
            self._batches.move_to_end(order.id)
            return self._batches[order.id]

    def station(self, order: Order, messages: Messages) -> Station:
        request = os.environ.get("CLPROC_DEVICE") or order.resources.device
        with self._opening:
            if (key := (request, order.resources.memory)) not in self._stations:
                engine = self._engines.setdefault(request, Engine(request, messages))
                budget = order.resources.budget(_dask().memory_manager.memory_limit)
                self._stations[key] = Station(engine, Budget(budget))
            return self._stations[key]

    @contextmanager
    def running(self) -> Iterator[None]:
        """Surrounds a job. Dask starts none on a crowded worker, so the last one must make room."""
        with self._opening:
            self._running += 1
        try:
            yield
        finally:
            with self._opening:
                self._running -= 1
                if not self._running and _is_crowded():
                    self._release()

    def _release(self) -> None:
        """PoCL keeps its compiler's 300 MB for as long as a context lives."""
        self._stations.clear()
        self._engines.clear()
        gc.collect()
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc would keep them too.
            trim(0)


def _dask() -> Any:
    from distributed import get_worker

    return get_worker()


def _is_crowded() -> bool:
    manager = _dask().memory_manager
    pause_at = (manager.memory_limit or math.inf) * (manager.memory_pause_fraction or 1)
    return bool(_dask().monitor.get_process_memory() > _CROWDED * pause_at)


_worker = _WorkerState()


def do_on_worker(order: Order, item: Item) -> Outcome:
    """Errors travel as text: a traceback that does not unpickle leaves Dask's client waiting."""
    try:
        with _worker.running():
            return _do(order, item)
    except Exception as error:
        return Outcome.failure(item, describe(error))


def _do(order: Order, item: Item) -> Outcome:
    if order.version != __version__:
        raise ClprocError(
            f"a worker has clproc {__version__}, and this is {order.version}; install the same"
        )
    if not os.path.exists(item.input) or (order.folder and not os.path.isdir(order.folder)):
        raise ClprocError(
            f"the worker on {os.uname().nodename} cannot see {item.input} or the output folder; "
            "mount the storage at the same path on every machine"
        )
    opening = Messages()
    outcome = _worker.work(order).do(item, _worker.station(order, opening))
    outcome.said += [("warning", text) for text in opening.warnings]
    return outcome


def stop_on_worker(order: Order) -> None:
    _worker.work(order).stopper.stop()
