"""`clproc batch`."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import click

from clproc.cli import options
from clproc.cli.console import Console
from clproc.cli.failures import explain_failure
from clproc.cli.groups import FILE_NAME, Checked, Command, flag_for, option_group
from clproc.cli.report_files import check_report_files, write_report
from clproc.effects.output_settings import EXTENSION, Settings
from clproc.effects.parameters import Integer
from clproc.errors import ClprocError, UsageError
from clproc.media.options import InputOptions
from clproc.messages import printable

if TYPE_CHECKING:
    from clproc.batch.journal import Journal
    from clproc.batch.planning import Item
    from clproc.batch.processes import Workers
    from clproc.batch.protocol import Order
    from clproc.pipeline.job import Tuning

_MAX_JOBS = 4096
_MAX_MEGABYTES = 1 << 30

_resource_options = option_group(
    "Where the files are processed",
    "where",
    dict,
    flag_for(Integer("jobs", None, 1, _MAX_JOBS, "Files at once. Default: by the cores."), "N"),
    flag_for(
        Integer("memory", None, 1, _MAX_MEGABYTES, "The jobs' budget. Default: half of all."), "MB"
    ),
    click.Option(["--scheduler"], metavar="ADDRESS", help="Run on this Dask cluster."),
)


def _start_ahead(device: str) -> tuple[str, "Workers"]:
    """Whichever process is likely to do the work starts on its drivers before the heavy imports."""
    from clproc.batch.inputs import likely_extension
    from clproc.batch.local import needs_worker, worker_count

    context, count = click.get_current_context(), 0
    given = context.params
    if not given["dry_run"] and not given["scheduler"]:
        ext = given["ext"] or ("mkv" if given["lossless"] else None)
        suffixes = [likely_extension(given["inputs"][0]), ext and f".{ext.lower()}"]
        if needs_worker(*filter(None, suffixes)) and not given["explain"]:
            count = worker_count(given["jobs"], given["memory"])
        else:
            from clproc.device.unlocked import loading_drivers

            loading_drivers()

    from clproc.batch.processes import Workers

    workers = context.with_resource(closing(Workers()))
    workers.start_ahead(count)
    return device, workers


_device_option = option_group("The device", "started", _start_ahead, options.DEVICE_FLAG)


@click.command(cls=Command)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=FILE_NAME)
@click.option("-o", "--output", "folder", type=FILE_NAME, metavar="DIR", help="The output folder.")
@click.option(
    "--ext",
    type=Checked(EXTENSION),
    metavar="EXT",
    help="The outputs' type. Default: mkv with --lossless, else the preset's, else the input's.",
)
@click.option(
    "--include", multiple=True, metavar="GLOB", help="What a folder yields. Default: video."
)
@click.option("--dry-run", is_flag=True, help="List the work, and stop.")
@click.option("--redo", is_flag=True, help="Make current outputs again too.")
@click.option("-y", "--overwrite", is_flag=True, help="Replace files that no batch wrote.")
@click.option("--discard", is_flag=True, help="In place of -o: do all the work, write nothing.")
@click.option("--explain", is_flag=True, help="Print each file's formats and passes, and stop.")
@options.chain_options
@options.input_options
@options.output_options
@_resource_options
@_device_option
@options.tuning_options
@options.reporting_options
@options.console_options
def batch(
    inputs: tuple[str, ...],
    folder: str | None,
    ext: str | None,
    include: tuple[str, ...],
    dry_run: bool,
    redo: bool,
    overwrite: bool,
    discard: bool,
    explain: bool,
    chain: options.ChainText,
    reading: InputOptions,
    output_flags: Settings,
    where: dict[str, Any],
    started: tuple[str, "Workers"],
    tuning: "Tuning",
    reporting: options.Reporting,
    console: Console,
) -> None:
    """Process many videos, and skip those that are done.

    Each INPUT is a file, a folder (mirrored in DIR), a glob, or @LIST with one of those a line.

    \b
      clproc batch card/ -o web/ --ext mp4 -e lut3d:look.cube -e scale:fit=1280x720
    """
    _check_usage(inputs, folder, discard, explain)

    from clproc.batch.inputs import Finder
    from clproc.batch.journal import Journal
    from clproc.batch.planning import Planner
    from clproc.batch.protocol import Order
    from clproc.batch.resources import Resources
    from clproc.batch.running import explanations
    from clproc.pipeline.job import Job

    device, workers = started
    recipe = chain.read()
    writing = recipe.writing(output_flags)
    timing = reporting.profile, reporting.trace
    template = Job("", None, recipe.steps(), reading, writing, overwrite, tuning, *timing)
    journal = Journal(folder) if folder else None
    planner = Planner(template, journal, ext or ("mkv" if writing.lossless else recipe.ext))
    finder = Finder(include, journal, console.messages())
    found = finder.find(inputs)
    also_read = finder.lists + recipe.files()
    items = planner.plan(found, also_read)
    if not items:
        raise UsageError(f"there is no video to process in {', '.join(inputs)}")

    if explain:
        for item, text in explanations(template, items, device):
            _print_line(f"{printable(item.input)}\n{text}\n")
    elif dry_run:
        _list_work(items, redo, console)
    else:
        if folder:
            _make_folder(folder)
        written = [item.output for item in items if item.output]
        read = [item.input for item in items] + also_read
        check_report_files(
            reporting, overwrite, read, written + ([journal.path] if journal else [])
        )
        order = Order(template, folder or None, redo, Resources(device, **where))
        _run(order, journal, items, finder.left_out, workers, reporting, console)
    if any(item.problem for item in items):
        raise click.exceptions.Exit(1)


def _check_usage(inputs: Sequence[str], folder: str | None, discard: bool, explain: bool) -> None:
    if discard and folder is not None:
        raise UsageError("give -o or --discard, not both")
    if not folder and not discard and not explain:
        raise UsageError("give an output folder with -o DIR, or --discard to write nothing")
    if "-" in (*inputs, folder):
        raise UsageError("a batch works on files; for a pipe, use `clproc run`")
    if folder and os.path.exists(folder) and not os.path.isdir(folder):
        raise UsageError(f"{folder} is a file; give -o a folder")


def _make_folder(folder: str) -> None:
    from clproc.media.atomic import write_error

    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise write_error(folder, error) from None


def _print_line(text: str) -> None:
    click.echo(os.fsencode(text))  # A file's name need not be valid text.


def _list_work(items: Sequence["Item"], redo: bool, console: Console) -> None:
    from clproc.batch.running import is_skipped

    for item in items:
        action = "fail" if item.problem else "skip" if is_skipped(item, redo) else "make"
        names = (printable(name.replace("\\", "\\\\")) for name in (item.input, item.output or "-"))
        _print_line("\t".join([action, *names, item.state.value]))
        if item.problem:
            console.error(item.problem)


def _run(
    order: "Order",
    journal: "Journal | None",
    items: Sequence["Item"],
    left_out: Counter[str],
    workers: "Workers",
    reporting: options.Reporting,
    console: Console,
) -> None:
    from clproc.batch.running import run_batch
    from clproc.batch.tally import Tally

    messages, overwrite = console.messages(), order.template.overwrite
    tally = Tally(items, left_out, messages, console.error, keep=reporting.report is not None)
    try:
        with console.progress(tally.progress_unit) as progress:
            run_batch(order, journal, items, workers, tally, progress, messages, reporting.since)
    except BaseException as error:
        messages.note(tally.summary())
        if reporting.report is not None:
            with suppress(ClprocError, OSError):  # the batch's own error is the one to show
                write_report(reporting.report, overwrite, tally.to_json(explain_failure(error)[1]))
        raise
    if reporting.report is not None:
        write_report(reporting.report, overwrite, tally.to_json(None))
    if tally.profile:
        console.print(tally.profile.table())
    if tally.counts["failed"]:
        raise ClprocError(tally.summary())
    messages.note(tally.summary())
