"""Takes a batch from its plan to its end."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

from clproc.batch.journal import State
from clproc.batch.local import default_jobs, open_stations, run_here
from clproc.batch.planning import Item
from clproc.batch.resources import Resources
from clproc.batch.tally import Tally
from clproc.batch.traces import BatchTrace
from clproc.batch.work import Outcome, Work
from clproc.errors import ClprocError
from clproc.media.atomic import clear_leftovers
from clproc.messages import Messages
from clproc.pipeline.engine import Engine
from clproc.pipeline.flow import Progress
from clproc.pipeline.job import Job
from clproc.pipeline.report import Report
from clproc.pipeline.run import explain_job
from clproc.pipeline.trace import tracing


def is_skipped(item: Item, redo: bool) -> bool:
    return item.state is State.CURRENT and not redo


def run_batch(
    work: Work,
    items: Sequence[Item],
    resources: Resources,
    tally: Tally,
    progress: Progress,
    messages: Messages,
    since: int,
) -> None:
    """`since` is the `perf_counter_ns` at which the command began."""
    due = []
    for item in items:
        if item.problem:
            tally.add(item, Outcome(Report("failed", item.input, item.output, error=item.problem)))
        elif is_skipped(item, work.redo):
            tally.add(item, Outcome(Report("skipped", item.input, item.output)))
        else:
            due.append(item)
    _clear_leftovers(work, items)
    with ExitStack() as stack:
        template, trace = work.template, None
        if template.trace:
            timeline = stack.enter_context(tracing(template.trace, template.overwrite, since))
            trace = BatchTrace(timeline, since)
        tally.begin(due, progress, trace)
        if not due:
            return
        if work.journal:
            work.journal.tidy()
        if resources.scheduler:
            from clproc.batch.cluster import run_on_cluster

            stack.callback(_clear_leftovers, work, due)  # those of workers that died
            tally.add_start(since, template.profile)
            run_on_cluster(work, due, resources, tally, messages)
        else:
            stations = open_stations(resources.device, resources.budget(), messages)
            jobs = resources.jobs or default_jobs(due, stations)
            names = ", ".join(station.engine.device.name for station in stations)
            messages.note(f"{len(due)} to do, {min(jobs, len(due))} at once, on {names}")
            tally.add_start(since, template.profile)
            run_here(work, due, stations, jobs, tally)


def explanations(template: Job, items: Sequence[Item], device: str) -> Iterator[tuple[Item, str]]:
    """An item that cannot be explained gains a problem."""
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


def _clear_leftovers(work: Work, items: Sequence[Item]) -> None:
    """Once a folder, since once a file would take time by the square of their number."""
    if work.journal:
        folders = {os.path.dirname(item.output) for item in items if item.output}
        for folder in folders | {work.journal.folder}:
            clear_leftovers(folder)
        work.journal.clear_lock()
