"""The `clproc` program: its table of commands, and how it ends."""

import atexit
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from time import perf_counter_ns
from typing import NoReturn, override

import click

from clproc import __version__
from clproc.cli import STARTED, signals
from clproc.cli.console import Console
from clproc.cli.failures import explain_failure
from clproc.errors import OutputClosed, UsageError, unknown

# Each is the function of that name in clproc/cli/NAME.py.
COMMANDS = (
    "run",
    "batch",
    "preview",
    "compare",
    "bake",
    "info",
    "devices",
    "effects",
    "presets",
)


class _Commands(click.Group):
    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    @override
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = getattr(
                importlib.import_module(f"clproc.cli.{cmd_name}"), cmd_name
            )
            return command
        if ctx.resilient_parsing:
            return None
        raise UsageError(unknown("command", cmd_name, COMMANDS))


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="clproc %(version)s")
def clproc() -> None:
    """Process video on a GPU or CPU, through OpenCL.

    \b
      clproc run in.mov -o out.mp4 -e scale:fit=1280x720 -e unsharp:0.5
    """


def invoke(arguments: Sequence[str], since: int | None = None) -> int:
    """Runs a command line, and returns its exit status. A profile counts from `since`."""
    try:
        since = since or perf_counter_ns()
        with clproc.make_context("clproc", list(arguments), obj=since) as context:
            clproc.invoke(context)
    except click.exceptions.Exit as request:
        return request.exit_code
    except click.exceptions.NoArgsIsHelpError as request:
        request.show()
        return request.exit_code
    except (OutputClosed, BrokenPipeError):
        return signals.EXIT_STATUS if signals.interrupted() else 0
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("CLPROC_TRACEBACK"):
            sys.excepthook(type(error), error, error.__traceback__)
        status, text = explain_failure(error)
        Console().error(text)
        return status
    return 0


def main() -> NoReturn:
    # OpenBLAS otherwise starts a thread for every core when NumPy loads, and nothing uses them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and the collector would go through them all.
    gc.set_threshold(100_000)
    if "_CLPROC_COMPLETE" in os.environ:
        clproc.main(prog_name="clproc")
    signals.raise_on_signals()
    try:
        _exit_at_once(invoke(sys.argv[1:], STARTED))
    except KeyboardInterrupt:  # while an error was being printed
        _exit_at_once(signals.EXIT_STATUS)


def _exit_at_once(status: int) -> NoReturn:
    """Skips the interpreter's teardown, which is slow and waits for threads blocked on a pipe."""
    try:
        atexit._run_exitfuncs()
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError):
                stream.flush()
    finally:
        os._exit(status)
