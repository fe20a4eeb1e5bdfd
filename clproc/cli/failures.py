"""What a user is told when a command fails."""

import click

from clproc.cli import signals
from clproc.errors import ClprocError, describe
from clproc.messages import printable


def explain_failure(error: BaseException) -> tuple[int, str]:
    """The exit status, and a line or two in place of a traceback."""
    if isinstance(error, KeyboardInterrupt) or signals.interrupted():
        return signals.EXIT_STATUS, "interrupted"
    if isinstance(error, ClprocError):
        return error.exit_status, str(error)
    if isinstance(error, click.ClickException):
        context = error.ctx if isinstance(error, click.UsageError) else None
        hint = f"\nSee '{context.command_path} --help'." if context else ""
        return error.exit_code, printable(error.format_message()) + hint
    return 1, describe(error)
