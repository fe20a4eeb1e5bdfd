"""Takes a batch from its plan to its end. PyOpenCL is imported only for work in this process."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from clproc.batch.journal import Journal, State
from clproc.batch.local import default_jobs, needs_worker, run_here
from clproc.batch.planning import Item
from clproc.batch.processes import Workers
from clproc.batch.protocol import Order, Outcome
from clproc.batch.tally import Tally
from clproc.errors import ClprocError
from clproc.media.atomic import clear_leftovers
from clproc.media.names import extension
from clproc.messages import Messages
from clproc.pipeline.job import Job
from clproc.pipeline.report import Report

if TYPE_CHECKING:
    from clproc.pipeline.flow import Progress


def is_skipped(item: Item, redo: bool) -> bool:
    return item.state is State.CURRENT and not redo


def run_batch(
    order: Order,
    journal: Journal | None,
    items: Sequence[Item],
    workers: Workers,
    tally: Tally,
    progress: "Progress",
    messages: Messages,
    since: int,
) -> None:
    """`since` is the `perf_counter_ns` at which the command began."""
    due = []
    for item in items:
        if item.problem:
            tally.add(item, Outcome.failure(item, item.problem))
        elif is_skipped(item, order.redo):
            tally.add(item, Outcome(Report("skipped", item.input, item.output)))
        else:
            due.append(item)
    _clear_leftovers(journal, items)
    template, resources = order.template, order.resources

    def begin(devices: Sequence[str], on_gpus: bool) -> int:
        jobs = min(resources.jobs or default_jobs(due, len(devices), on_gpus), len(due))
        messages.note(f"{len(due)} to do, {jobs} at once, on {', '.join(devices)}")
        tally.add_start(since, template.profile)
        return jobs

    with ExitStack() as stack:
        trace = None
        if template.trace:
            from clproc.batch.traces import BatchTrace
            from clproc.pipeline.trace import tracing

            timeline = stack.enter_context(tracing(template.trace, template.overwrite, since))
            trace = BatchTrace(timeline, since)
        tally.begin(due, progress, trace)
        if not due:
            return
        if journal:
            journal.tidy()
        if resources.scheduler:
            from clproc.batch.cluster import run_on_cluster

            stack.callback(_clear_leftovers, journal, due)  # those of workers that died
            tally.add_start(since, template.profile)
            run_on_cluster(order, due, tally, messages)
        elif needs_worker(
            *(extension(name) for one in due for name in (one.input, one.output) if name)
        ):
            from clproc.batch.dispatch import run_in_workers

            clear = partial(_clear_leftovers, journal)
            run_in_workers(order, due, workers, begin, tally, messages, clear)
        else:
            from clproc.batch.work import Work, open_stations

            workers.dismiss_spares()
            stations = open_stations(resources, messages)
            devices = [station.engine.device for station in stations]
            jobs = begin([device.name for device in devices], devices[0].is_gpu)
            run_here(Work(template, journal, order.redo), due, stations, jobs, tally)


def explanations(template: Job, items: Sequence[Item], device: str) -> Iterator[tuple[Item, str]]:
    """An item that cannot be explained gains a problem."""
    from clproc.pipeline.engine import Engine
    from clproc.pipeline.run import explain_job

    engine = Engine(device, Messages())
    _ = engine.device  # Having none is no fault of a file's.
    with tempfile.TemporaryDirectory() as scratch:  # The output's own folder may not exist yet.
        for item in items:
            output = item.output and os.path.join(scratch, os.path.basename(item.output))
            try:
                job = replace(template, input=item.input, output=output)
                yield item, item.problem or explain_job(job, engine, Messages())
            except ClprocError as error:
                item.problem = str(error).replace(scratch + os.sep, "")
                yield item, item.problem


def _clear_leftovers(journal: Journal | None, items: Sequence[Item]) -> None:
    """Once a folder, since once a file would take time by the square of their number."""
    if journal:
        folders = {os.path.dirname(item.output) for item in items if item.output}
        for folder in folders | {journal.folder}:
            clear_leftovers(folder)
        journal.clear_lock()
