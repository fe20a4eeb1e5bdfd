"""Checks for an output that is not video: a preview's sheet, or a baked table."""

from collections.abc import Iterable, Sequence

from clproc.effects.declare import Step
from clproc.errors import UsageError
from clproc.media.atomic import check_output
from clproc.media.names import extension
from clproc.media.opening import refuse_inputs


def check_side_output(
    path: str, kind: str, overwrite: bool, steps: Iterable[Step], inputs: Sequence[str | int] = ()
) -> None:
    """The files that the effects read, such as a LUT or a logo, are inputs too."""
    if extension(path) != kind:
        raise UsageError(f"{path}: this command writes a {kind} file; give a name that ends so")
    read = [file for step in steps for file in step.files]
    refuse_inputs(path, [*inputs, *read])
    check_output(path, overwrite)
