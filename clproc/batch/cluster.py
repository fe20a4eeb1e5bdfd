"""Runs a batch's jobs on a Dask cluster whose workers see the same files."""

import os
import threading
import uuid
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from typing import Any

from clproc import __version__
from clproc.batch.journal import Journal
from clproc.batch.memory import Budget, host_memory
from clproc.batch.planning import Item
from clproc.batch.tally import Tally
from clproc.batch.work import Outcome, Station, Work
from clproc.errors import ClprocError, UsageError, describe
from clproc.messages import Messages
from clproc.pipeline.engine import Engine
from clproc.pipeline.job import Job
from clproc.pipeline.report import Report

_CONNECT_SECONDS = 10
_STOP_SECONDS = 3
_KEPT_BATCHES = 16


@dataclass(frozen=True)
class Order:
    """What a worker must know of a batch."""

    id: str
    version: str
    template: Job
    folder: str | None
    redo: bool
    device: str
    memory: int | None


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
        request = os.environ.get("CLPROC_DEVICE") or order.device
        with self._opening:
            if (key := (request, order.memory)) not in self._stations:
                engine = self._engines.setdefault(request, Engine(request, messages))
                self._stations[key] = Station(engine, Budget(order.memory or host_memory() // 2))
            return self._stations[key]


_worker = _WorkerState()


def do_on_worker(order: Order, item: Item) -> Outcome:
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
    work: Work,
    items: Sequence[Item],
    address: str,
    device: str,
    memory: int | None,
    jobs: int | None,
    tally: Tally,
    messages: Messages,
) -> None:
    """Without `jobs`, each thread of each worker runs one."""
    folder = os.path.realpath(work.journal.folder) if work.journal else None
    order = Order(uuid.uuid4().hex, __version__, work.template, folder, work.redo, device, memory)
    client = _connect(address)
    waiting = iter(enumerate(items))
    running: dict[Any, Item] = {}
    finished: SimpleQueue[Any] = SimpleQueue()

    def submit_next() -> None:
        for number, item in waiting:
            output = folder and item.place and os.path.join(folder, item.place)
            absolute = replace(item, input=os.path.join(os.getcwd(), item.input), output=output)
            future = client.submit(do_on_worker, order, absolute, key=f"clproc-{order.id}-{number}")
            running[future] = item
            future.add_done_callback(finished.put)
            return

    try:
        if not client.nthreads():
            messages.warn(f"the scheduler at {address} has no workers yet; waiting for one")
        for _ in range(min(jobs or len(items), len(items))):
            submit_next()
        while running:
            with suppress(Empty):
                future = finished.get(timeout=0.2)
                if future.status == "cancelled":
                    break
                item = running.pop(future)
                tally.add(item, _outcome(future, item))
                submit_next()
            if client.status != "running":
                break
            tally.show_progress()
        if running:
            raise ClprocError(f"lost the scheduler at {address}; run the batch again to resume")
    except BaseException:
        with suppress(Exception):  # The cluster may be what failed.
            client.sync(_stop, client, order, list(running), callback_timeout=_STOP_SECONDS)
        raise
    finally:
        with suppress(Exception):
            client.close(timeout=_STOP_SECONDS)


async def _stop(client: Any, order: Order, futures: list[Any]) -> None:
    await client.cancel(futures, asynchronous=True)
    await client.run(stop_on_worker, order, on_error="ignore")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: pip install 'clproc[cluster]'") from None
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
        elif isinstance(error, ClprocError):
            text = describe(error)
        else:
            text = f"a worker could not run it ({error}); check that it has clproc {__version__}"
        return Outcome(Report("failed", item.input, item.output, error=text))
    outcome.report.input, outcome.report.output = item.input, item.output
    return outcome
