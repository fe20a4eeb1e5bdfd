"""Runs a batch's jobs on a Dask cluster whose workers see the same files."""

import logging
import math
import os
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any

from clproc import __version__
from clproc.batch.cluster_worker import do_on_worker, stop_on_worker
from clproc.batch.planning import Item
from clproc.batch.protocol import Order, Outcome
from clproc.batch.tally import Tally
from clproc.errors import ClprocError, UsageError
from clproc.messages import Messages, printable

_CONNECT_SECONDS = 10
_STOP_SECONDS = 3
_RECOUNT_SECONDS = 1
_PAUSE_WARNING_SECONDS, _LONGEST_PAUSE_SECONDS = 3, 20


def run_on_cluster(order: Order, items: Sequence[Item], tally: Tally, messages: Messages) -> None:
    order = replace(order, folder=order.folder and os.path.realpath(order.folder))
    client = _connect(str(order.resources.scheduler))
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
        self._suspects: deque[Item] = deque()
        """Dask blames every job on a worker that dies, so each gets a last try alone."""
        self._is_retrying = False
        self._finished: SimpleQueue[Any] = SimpleQueue()
        self._moved = time.monotonic()
        self.running: dict[Any, Item] = {}

    def run(self, tally: Tally, messages: Messages) -> None:
        resources, threads, counted = self._order.resources, 0, -math.inf
        while self._waiting or self.running or self._suspects:
            if time.monotonic() - counted > _RECOUNT_SECONDS:  # Workers come and go.
                workers, counted = self._workers(), time.monotonic()
                threads = sum(worker["nthreads"] for worker in workers.values())
                self._watch_pauses(workers, messages)
            if not threads:
                messages.warn(f"the scheduler at {resources.scheduler} has no workers; waiting")
            # One job waits even so, which makes an adaptive cluster grow.
            while self._waiting and len(self.running) < (resources.jobs or threads or 1):
                self._submit(self._waiting.popleft())
            if self._suspects and not self.running:
                self._is_retrying = True
                self._submit(self._suspects.popleft())
            with suppress(Empty):
                future = self._finished.get(timeout=0.2)
                if future.status == "cancelled":
                    raise self._lost()
                item, self._moved = self.running.pop(future), time.monotonic()
                if _was_killed(future) and not self._is_retrying:
                    self._suspects.append(item)
                else:
                    tally.add(item, _outcome(future, item))
            tally.show_progress()

    def _workers(self) -> dict[str, Any]:
        try:
            if self._client.status == "running":
                scheduler = self._client.scheduler
                return dict(self._client.sync(scheduler.identity, n_workers=-1)["workers"])
        except OSError:
            pass
        raise self._lost()

    def _watch_pauses(self, workers: dict[str, Any], messages: Messages) -> None:
        """Dask pauses a worker that is short of memory, for ever if nothing frees any."""
        paused = [address for address, worker in workers.items() if worker["status"] == "paused"]
        at_work = any(
            w["metrics"].get("task_counts", {}).get("executing") for w in workers.values()
        )
        if at_work or not paused:
            self._moved = time.monotonic()
            return
        limit = workers[paused[0]]["memory_limit"] >> 20
        cause = f"Dask has paused the worker at {paused[0]}, near its memory limit of {limit} MiB"
        if time.monotonic() - self._moved > _LONGEST_PAUSE_SECONDS:
            raise ClprocError(f"{cause}; raise its --memory-limit, and run the batch again")
        if time.monotonic() - self._moved > _PAUSE_WARNING_SECONDS:
            messages.warn(f"{cause}; waiting")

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


def _was_killed(future: Any) -> bool:
    from distributed import KilledWorker

    return future.status == "error" and isinstance(future.exception(), KilledWorker)


def _outcome(future: Any, item: Item) -> Outcome:
    try:
        outcome: Outcome = future.result()
    except Exception as error:
        if _was_killed(future):
            text = "every worker that tried it died; see their logs, and their memory limit"
        else:
            text = f"a worker could not run it ({error}); check that it has clproc {__version__}"
        return Outcome.failure(item, printable(text))
    outcome.report.input, outcome.report.output = item.input, item.output
    return outcome
