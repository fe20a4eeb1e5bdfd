"""Runs a batch's jobs on a Dask cluster whose workers see the same files."""

import logging
import math
import os
import threading
import time
import uuid
from collections import OrderedDict, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from typing import Any

from clproc import __version__
from clproc.batch.journal import Journal
from clproc.batch.memory import Budget
from clproc.batch.planning import Item
from clproc.batch.resources import Resources
from clproc.batch.tally import Tally
from clproc.batch.work import Outcome, Station, Work
from clproc.errors import ClprocError, UsageError, describe
from clproc.messages import Messages
from clproc.pipeline.engine import Engine
from clproc.pipeline.job import Job
from clproc.pipeline.report import Report

_CONNECT_SECONDS = 10
_STOP_SECONDS = 3
_RECOUNT_SECONDS = 1
_KEPT_BATCHES = 16


@dataclass(frozen=True)
class Order:
    """What a worker must know of a batch."""

    id: str
    version: str
    template: Job
    folder: str | None
    redo: bool
    resources: Resources


class _WorkerState:
    """Lasts as long as the worker's process, so that its context stays warm."""

    def __init__(self) -> None:
        self._lock, self._opening = threading.Lock(), threading.Lock()
        self._engines: dict[str, Engine] = {}
        self._stations: dict[tuple[str, int | None], Station] = {}
        self._batches: OrderedDict[str, Work] = OrderedDict()

    def work(self, order: Order) -> Work:
        with self._lock:
            if order.id not in self._batches:
                journal = Journal(order.folder) if order.folder else None
                self._batches[order.id] = Work(order.template, journal, order.redo)
                if len(self._batches) > _KEPT_BATCHES:
                    self._batches.popitem(last=False)
            self._batches.move_to_end(order.id)
            return self._batches[order.id]

    def station(self, order: Order, messages: Messages) -> Station:
        request = os.environ.get("CLPROC_DEVICE") or order.resources.device
        with self._opening:
            if (key := (request, order.resources.memory)) not in self._stations:
                engine = self._engines.setdefault(request, Engine(request, messages))
                self._stations[key] = Station(engine, Budget(order.resources.budget()))
            return self._stations[key]


_worker = _WorkerState()


def do_on_worker(order: Order, item: Item) -> Outcome:
    """Errors travel as text: a traceback that does not unpickle leaves Dask's client waiting."""
    try:
        return _do(order, item)
    except Exception as error:
        return Outcome(Report("failed", item.input, item.output, error=describe(error)))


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


def run_on_cluster(
    work: Work, items: Sequence[Item], resources: Resources, tally: Tally, messages: Messages
) -> None:
    folder = os.path.realpath(work.journal.folder) if work.journal else None
    order = Order(uuid.uuid4().hex, __version__, work.template, folder, work.redo, resources)
    client = _connect(str(resources.scheduler))
    dispatch = _Dispatch(client, order, items)
    try:
        dispatch.run(tally, messages)
    except BaseException:
        with suppress(Exception):  # The cluster may be what failed.
            futures = list(dispatch.running)
            client.sync(_stop, client, order, futures, callback_timeout=_STOP_SECONDS)
        raise
    finally:
        with suppress(Exception):
            client.close(timeout=_STOP_SECONDS)


class _Dispatch:
    """Submits a job only for a free thread, lest it wait behind one that takes hours."""

    def __init__(self, client: Any, order: Order, items: Sequence[Item]) -> None:
        self._client, self._order = client, order
        self._waiting = deque(items)
        self._finished: SimpleQueue[Any] = SimpleQueue()
        self.running: dict[Any, Item] = {}

    def run(self, tally: Tally, messages: Messages) -> None:
        resources, threads, counted = self._order.resources, 0, -math.inf
        while self._waiting or self.running:
            if time.monotonic() - counted > _RECOUNT_SECONDS:  # Workers come and go.
                threads, counted = self._count_threads(), time.monotonic()
            if not threads:
                messages.warn(f"the scheduler at {resources.scheduler} has no workers; waiting")
            # One job waits even so, which makes an adaptive cluster grow.
            while self._waiting and len(self.running) < (resources.jobs or threads or 1):
                self._submit(self._waiting.popleft())
            with suppress(Empty):
                future = self._finished.get(timeout=0.2)
                if future.status == "cancelled":
                    raise self._lost()
                item = self.running.pop(future)
                tally.add(item, _outcome(future, item))
            tally.show_progress()

    def _count_threads(self) -> int:
        try:
            if self._client.status == "running":
                return sum(self._client.nthreads().values())
        except OSError:
            pass
        raise self._lost()

    def _lost(self) -> ClprocError:
        address = self._order.resources.scheduler
        return ClprocError(f"lost the scheduler at {address}; run the batch again to resume")

    def _submit(self, item: Item) -> None:
        folder = self._order.folder
        output = folder and item.place and os.path.join(folder, item.place)
        absolute = replace(item, input=os.path.join(os.getcwd(), item.input), output=output)
        future = self._client.submit(do_on_worker, self._order, absolute, pure=False)
        self.running[future] = item
        future.add_done_callback(self._finished.put)


async def _stop(client: Any, order: Order, futures: list[Any]) -> None:
    await client.cancel(futures, asynchronous=True)
    await client.run(stop_on_worker, order, on_error="ignore")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: pip install 'clproc[cluster]'") from None
    # Dask and the libraries under it log a lost connection as tracebacks.
    if not os.environ.get("CLPROC_TRACEBACK"):
        logging.disable()
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise UsageError(f"--scheduler {address}: {error}; write it as tcp://HOST:8786") from None
    except OSError:
        raise ClprocError(
            f"no scheduler answers at {address}; start one with `dask scheduler`"
        ) from None


def _outcome(future: Any, item: Item) -> Outcome:
    from distributed import KilledWorker

    try:
        outcome: Outcome = future.result()
    except Exception as error:
        if isinstance(error, KilledWorker):
            text = "every worker that tried it died; see their logs, and their memory limit"
        else:
            text = f"a worker could not run it ({error}); check that it has clproc {__version__}"
        return Outcome(Report("failed", item.input, item.output, error=text))
    outcome.report.input, outcome.report.output = item.input, item.output
    return outcome
