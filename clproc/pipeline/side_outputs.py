"""Checks for an output that is not video: a preview's sheet, or a baked table."""

from collections.abc import Sequence

from clproc.errors import UsageError
from clproc.media.atomic import check_output
from clproc.media.names import extension
from clproc.media.opening import refuse_inputs


def check_side_output(path: str, kind: str, overwrite: bool, inputs: Sequence[str | int]) -> None:
    if extension(path) != kind:
        raise UsageError(f"{path}: this command writes a {kind} file; give a name that ends so")
    refuse_inputs(path, inputs)
    check_output(path, overwrite)
