"""Runs a batch's jobs in worker processes, so that a codec's crash costs only its own file."""

import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from clproc.batch.local import worker_count
from clproc.batch.planning import Item
from clproc.batch.processes import Ended, Worker, Workers
from clproc.batch.protocol import Finished, Open, Order, Outcome, Publishing, Ready, Start
from clproc.batch.tally import Tally
from clproc.errors import ClprocError
from clproc.messages import Messages, printable

type Begin = Callable[[Sequence[str], bool], int]
"""Takes the devices' names and whether they are GPUs, and returns how many jobs run at once."""


def run_in_workers(
    order: Order,
    items: Sequence[Item],
    workers: Workers,
    begin: Begin,
    tally: Tally,
    messages: Messages,
    clear_leftovers: Callable[[Sequence[Item]], None],
) -> None:
    count = min(worker_count(order.resources.jobs, order.resources.memory), len(items))
    with ExitStack() as stack:
        scratch = None
        if order.template.trace:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="clproc-"))
        opening = Open(order, count, scratch)
        dispatch = _Dispatch(opening, items, workers, begin, tally, messages, clear_leftovers)
        try:
            dispatch.run()
        except BaseException:
            dispatch.stop()
            raise


@dataclass
class _Share:
    """One worker's part of the batch. Jobs are known by their place in it."""

    suspects: deque[int] = field(default_factory=deque)
    """Those that the worker before it died with. Each runs alone, and stays here until it ends."""
    running: dict[int, int] = field(default_factory=dict)
    """From a job to its device."""
    devices: int = 0
    """0 until it is ready."""


class _Dispatch:
    """Sends a job only when it can start, so a dead worker's jobs are known exactly."""

    def __init__(
        self,
        opening: Open,
        items: Sequence[Item],
        workers: Workers,
        begin: Begin,
        tally: Tally,
        messages: Messages,
        clear_leftovers: Callable[[Sequence[Item]], None],
    ) -> None:
        self._opening, self._items, self._workers, self._begin = opening, items, workers, begin
        self._tally, self._messages, self._clear_leftovers = tally, messages, clear_leftovers
        self._waiting = deque(range(len(items)))
        self._unfinished = set(self._waiting)
        self._shares: dict[Worker, _Share] = {}
        self._publishing: dict[int, Publishing] = {}
        self._jobs = 0

    def run(self) -> None:
        for _ in range(self._opening.shares):
            self._open(_Share())
        self._workers.dismiss_spares()
        while self._unfinished:
            if heard := self._workers.wait():
                self._hear(*heard)
                self._send_jobs()
            self._tally.show_progress()

    def stop(self) -> None:
        for message in self._workers.close():
            if isinstance(message, Publishing):
                self._publishing[message.number] = message
            elif isinstance(message, Finished) and message.outcome.report.status != "failed":
                self._finish(message.number, message.outcome)
        self._settle([number for share in self._shares.values() for number in share.running])
        self._clear_leftovers(self._items)

    def _open(self, share: _Share) -> None:
        worker = self._workers.take()
        self._shares[worker] = share
        worker.send(self._opening)

    def _hear(self, worker: Worker, message: object) -> None:
        if (share := self._shares.get(worker)) is None:
            return
        match message:
            case dict():
                for number in message.keys() & share.running:
                    self._tally.advance(self._items[number], *message[number])
            case Ready():
                share.devices = len(message.devices)
                self._announce(message)
            case Publishing():
                self._publishing[message.number] = message
            case Finished(number, outcome):
                del share.running[number]
                if share.suspects:
                    share.suspects.popleft()
                self._finish(number, outcome)
            case ClprocError():
                self._do_without(worker, message)
            case Ended(how) if not share.devices:
                cause = f"a worker {how} before it took any job"
                self._do_without(worker, ClprocError(cause, "`clproc devices` tests the devices."))
            case Ended(how):
                self._replace(worker, how)

    def _announce(self, ready: Ready) -> None:
        for level, text in ready.said:
            if level == "warning":
                self._messages.warn(text)
            elif not self._jobs:
                self._messages.relay(level, text)
        self._jobs = self._jobs or self._begin(ready.devices, ready.on_gpus)

    def _send_jobs(self) -> None:
        for place, (worker, share) in enumerate(self._shares.items()):
            if not share.devices:
                continue
            if share.suspects:
                if not share.running:
                    self._send(worker, share.suspects[0])
                continue
            width = len(range(place, self._jobs, len(self._shares)))
            while self._waiting and len(share.running) < width and len(self._busy()) < self._jobs:
                self._send(worker, self._waiting.popleft())

    def _busy(self) -> list[int]:
        """The device of each running job."""
        return [device for share in self._shares.values() for device in share.running.values()]

    def _send(self, worker: Worker, number: int) -> None:
        share = self._shares[worker]
        share.running[number] = min(range(share.devices), key=self._busy().count)
        worker.send(Start(number, self._items[number], share.running[number]))

    def _finish(self, number: int, outcome: Outcome) -> None:
        self._publishing.pop(number, None)
        self._unfinished.remove(number)
        self._tally.add(self._items[number], outcome)

    def _do_without(self, worker: Worker, error: ClprocError) -> None:
        """A GPU may admit only one process, so any one worker is enough."""
        share = self._shares[worker]
        if share.suspects or share.running or len(self._shares) == 1:
            raise error
        del self._shares[worker]
        worker.dismiss()
        self._messages.detail(f"going on with one worker fewer: {error}")

    def _replace(self, worker: Worker, how: str) -> None:
        dead = self._shares.pop(worker)
        self._settle(list(dead.running))
        self._clear_leftovers([self._items[number] for number in dead.running])
        lost = [number for number in dead.running if number in self._unfinished]
        for number in lost:
            item = self._items[number]
            self._tally.advance(item, 0, None)
            if dead.suspects:
                error = f"{item.input}: the worker that had only this file {how}"
                self._finish(number, Outcome.failure(item, printable(error)))
            else:
                self._messages.note(f"a worker {how}; {item.input} is tried again alone")
        suspects = deque(n for n in dead.suspects or lost if n in self._unfinished)
        if suspects or self._waiting:
            self._open(_Share(suspects))

    def _settle(self, numbers: Sequence[int]) -> None:
        """Of a worker that has gone: a job whose output has its name is done, and not to redo."""
        for number in numbers:
            if last := self._publishing.pop(number, None):
                with suppress(OSError):
                    if last.output.matches(str(self._items[number].output)):
                        self._finish(number, last.outcome)
