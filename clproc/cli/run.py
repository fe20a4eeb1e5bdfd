"""`clproc run`."""

import time
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING

import click

from clproc.cli import options
from clproc.cli.console import Console
from clproc.cli.failures import explain_failure
from clproc.cli.groups import FILE_NAME, Command
from clproc.cli.report_files import check_report_files, write_report
from clproc.effects.output_settings import Settings
from clproc.errors import ClprocError, OutputClosed, UsageError
from clproc.media.options import InputOptions
from clproc.messages import frames_text

if TYPE_CHECKING:
    from clproc.pipeline.job import Tuning


@click.command(cls=Command)
@click.argument("input", type=FILE_NAME)
@click.option("-o", "--output", type=FILE_NAME, metavar="FILE", help="Its extension sets its type.")
@click.option("--discard", is_flag=True, help="In place of -o: do all the work, write nothing.")
@click.option("--explain", is_flag=True, help="Print the formats, passes and buffers, and stop.")
@options.overwrite_option
@options.chain_options
@options.input_options
@options.output_options
@options.device_option
@options.tuning_options
@options.reporting_options
@options.console_options
def run(
    input: str,
    output: str | None,
    discard: bool,
    explain: bool,
    overwrite: bool,
    chain: options.ChainText,
    reading: InputOptions,
    output_flags: Settings,
    device: str,
    tuning: "Tuning",
    reporting: options.Reporting,
    console: Console,
) -> None:
    """Process one video.

    INPUT is raw YUV, Y4M, a still, or anything that ffmpeg decodes. - is Y4M on stdin or stdout.

    \b
      clproc run in.mov -o out.mp4 -e lut3d:look.cube -e unsharp:0.5
    """
    if discard and output is not None:
        raise UsageError("give -o or --discard, not both")
    if output is None and not discard and not explain:
        raise UsageError("give an output with -o FILE, or --discard to write nothing")
    outputs = [] if output is None else [output]
    check_report_files(reporting, overwrite, [input], outputs)

    from clproc.pipeline.engine import Engine

    messages = console.messages()
    engine = Engine(device, messages)
    engine.start()

    from clproc.media.opening import refuse_inputs
    from clproc.pipeline.job import Job
    from clproc.pipeline.report import Report
    from clproc.pipeline.run import Prepared, explain_job, run_job

    started = time.monotonic()
    device_name: str | None = None
    written = 0
    is_chain_checked = False

    def note_progress(done: int, total: int | None) -> None:
        nonlocal written
        written = done
        progress(done, total)

    def note_device(prepared: Prepared) -> AbstractContextManager[None]:
        nonlocal device_name
        device_name = prepared.device.name
        return nullcontext()

    def report_early_end(error: str | None) -> None:
        if reporting.report is None or explain:
            return
        report = Report(
            "failed" if error else "ok",
            input,
            output,
            written,
            seconds=time.monotonic() - started,
            device=device_name,
            warnings=messages.warnings,
            error=error,
        )
        # Until the chain's files are known, the report's name may be that of one of them.
        write_report(reporting.report, overwrite and is_chain_checked, report.to_json())

    try:
        recipe = chain.read()
        read = recipe.files()
        check_report_files(reporting, overwrite, read, [])
        is_chain_checked = True
        if output is not None:
            refuse_inputs(output, read)
        job = Job(
            input,
            output,
            recipe.steps(),
            reading,
            recipe.writing(output_flags),
            overwrite,
            tuning,
            reporting.profile,
            reporting.trace,
        )
        if explain:
            click.echo(explain_job(job, engine, messages))
            return
        with console.progress() as progress:
            report = run_job(job, engine, messages, note_progress, note_device, reporting.since)
    except OutputClosed:
        messages.warnings.append("the reader closed the output before its end")  # not printed
        report_early_end(None)
        raise
    except BaseException as error:
        with suppress(ClprocError, OSError):  # the job's own error is the one to show
            report_early_end(explain_failure(error)[1])
        raise

    if reporting.report is not None:
        write_report(reporting.report, overwrite, report.to_json())
    if reporting.profile and report.profile is not None:
        console.print(report.profile.table())
    speed = f"{report.frames / report.seconds:.1f} frames/s on {report.device}"
    frames = frames_text(report.frames)
    messages.note(f"{output or input}: {frames} in {report.seconds:.2f} s, {speed}")
