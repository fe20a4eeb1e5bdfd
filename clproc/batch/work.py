"""Does one file of a batch. The command's threads and both kinds of worker call it."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, override

from clproc.batch.fingerprint import Fingerprint, fingerprint, input_fingerprint
from clproc.batch.inputs import is_uncompressed
from clproc.batch.journal import Journal, Record, State, refusal
from clproc.batch.memory import Budget, codec_bytes, device_bytes
from clproc.batch.planning import Item
from clproc.batch.protocol import Order, Outcome
from clproc.batch.resources import Resources
from clproc.batch.settings import settings_digest
from clproc.batch.stopping import End, Stopper
from clproc.device.choice import working_devices
from clproc.device.context import Device
from clproc.errors import describe
from clproc.media.atomic import write_error
from clproc.media.names import extension
from clproc.media.supervision import Supervisor, supervisor
from clproc.messages import Messages
from clproc.pipeline.engine import Engine
from clproc.pipeline.flow import Progress
from clproc.pipeline.job import Job
from clproc.pipeline.report import Report
from clproc.pipeline.run import Prepared, run_job

type Announce = Callable[[Outcome, Fingerprint], None]
"""Takes a job's outcome and its output, just before that has its name."""


class Station:
    """A device, and the memory that the jobs on it share."""

    def __init__(self, engine: Engine, host: Budget, shares: int = 1) -> None:
        """`shares` is the number of processes that use the device."""
        self.engine = engine
        engine.is_shared = True
        self._host, self._device = host, Budget(engine.device.memory_bytes // 2 // shares)

    @contextmanager
    def admitting(self, prepared: Prepared, job: Job) -> Iterator[None]:
        """A GPU's slots have a pinned side, so frames count against the host as well."""
        frames = device_bytes(prepared, job)
        with self._device.taking(frames), self._host.taking(frames + codec_bytes(prepared)):
            yield


def open_stations(resources: Resources, messages: Messages, shares: int = 1) -> list[Station]:
    budget = Budget(resources.budget() // shares)
    devices = working_devices(resources.device, messages)
    return [Station(Engine(Device(device), messages), budget, shares) for device in devices]


def show_traceback(error: Exception) -> None:
    if os.environ.get("CLPROC_TRACEBACK"):
        sys.excepthook(type(error), error, error.__traceback__)


@dataclass
class Work:
    """What the jobs of one batch share within a process."""

    template: Job
    journal: Journal | None
    redo: bool
    scratch: str | None = None
    """Where the jobs' timelines are written, if not in the system's temp folder."""
    stopper: Stopper = field(default_factory=Stopper)

    @classmethod
    def ordered(cls, order: Order, scratch: str | None = None) -> Self:
        journal = Journal(order.folder) if order.folder else None
        return cls(order.template, journal, order.redo, scratch)

    def do(
        self,
        item: Item,
        station: Station,
        progress: Progress | None = None,
        announce: Announce | None = None,
    ) -> Outcome:
        """Whatever goes wrong is in the outcome's report."""
        outcome = Outcome(Report("failed", item.input, item.output))
        messages = Messages(lambda level, text: outcome.said.append((level, text)))
        job = replace(self.template, input=item.input, output=item.output)

        def advance(done: int, total: int | None) -> None:
            self.stopper.check()
            outcome.report.frames = done
            if progress:
                progress(done, total)

        def on_publish(output: Fingerprint) -> None:
            if announce:
                seconds, device = time.time() - outcome.started, station.engine.device.name
                report = replace(outcome.report, status="ok", seconds=seconds, device=device)
                report.warnings = messages.warnings
                announce(replace(outcome, report=report), output)

        try:
            with ExitStack() as stack:
                on_stop = stack.enter_context(self.stopper.watching())
                if job.trace:
                    scratch = tempfile.TemporaryDirectory(prefix="clproc-", dir=self.scratch)
                    job = replace(
                        job, trace=os.path.join(stack.enter_context(scratch), "trace.json")
                    )
                watch = _Watch(self, job, item.place, on_stop, on_publish, messages)
                if watch.finds_current():
                    return Outcome(Report("skipped", item.input, item.output))
                context = copy_context()
                context.run(supervisor.set, watch)
                outcome.report = context.run(self._run, job, station, messages, advance)
                outcome.trace = Path(job.trace).read_text(encoding="utf-8") if job.trace else None
        except Exception as error:
            show_traceback(error)
            outcome.report.error = describe(error)
            outcome.report.seconds = time.time() - outcome.started
            outcome.report.device = station.engine.device.name
            outcome.report.warnings = messages.warnings
        return outcome

    def _run(self, job: Job, station: Station, messages: Messages, advance: Progress) -> Report:
        @contextmanager
        def admit(prepared: Prepared) -> Iterator[None]:
            with station.admitting(prepared, job):
                self.stopper.check()
                yield

        if job.output:
            try:
                os.makedirs(os.path.dirname(job.output), exist_ok=True)
            except OSError as error:
                raise write_error(job.output, error) from None
        # Whether a file may be replaced is for the journal to say, as the output takes its name.
        return run_job(replace(job, overwrite=True), station.engine, messages, advance, admit)


class _Watch(Supervisor):
    """Stands between one job and the journal."""

    clears_leftovers = True

    def __init__(
        self,
        work: Work,
        job: Job,
        place: str | None,
        on_stop: Callable[[End], None],
        on_publish: Callable[[Fingerprint], None],
        messages: Messages,
    ) -> None:
        self._work, self._job, self._place, self._on_stop = work, job, place, on_stop
        self._on_publish, self._messages = on_publish, messages
        if place is not None:
            # Taken first, so that what changes while the job runs is done again next time.
            self._settings, self._input = settings_digest(job), input_fingerprint(job.input)

    def finds_current(self) -> bool:
        """Since the plan was made, another batch or a worker now dead may have done the job."""
        journal, job = self._work.journal, self._job
        if journal is None or self._place is None or not os.path.lexists(job.output or ""):
            return False
        journal.refresh()
        state = journal.state(self._place, job.input, self._settings)
        if state.is_anothers and not job.overwrite:
            raise refusal(str(job.output), state)
        return state is State.CURRENT and not self._work.redo

    @override
    def on_stop(self, end: End) -> None:
        self._on_stop(end)

    @contextmanager
    @override
    def publishing(self, temp: Path, name: str) -> Iterator[None]:
        self._work.stopper.check()
        if self._work.journal is None or self._place is None or name != self._job.output:
            yield
            return
        # Reading a file back costs little beside encoding it, and much beside writing it raw.
        output = fingerprint(temp, thorough=not is_uncompressed(extension(name)))
        sources = self._work.journal.sources(self._job.input)
        record = Record(self._place, *sources, self._settings, self._input, output)
        with self._work.journal.recording(record, temp, self._job.overwrite, self._messages):
            self._on_publish(output)
            yield
