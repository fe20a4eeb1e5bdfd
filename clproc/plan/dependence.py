"""Reads off a picture's stages whether each pixel's result depends on its own colour alone."""

from clproc.plan.calls import Argument, PerField, Sheet, Timed
from clproc.plan.picture import Picture
from clproc.plan.schedule import in_order
from clproc.plan.stages import Flat, Input, PerPixel, Stage, View

POSITION, TIME, NEIGHBOURS = "position", "time", "other pixels"


def dependence(picture: Picture) -> str | None:
    """What else it depends on, if anything."""
    found = {_of_stage(stage) for stage in in_order(plane.stage for plane in picture.planes)}
    return next((kind for kind in (TIME, POSITION, NEIGHBOURS) if kind in found), None)


def _of_stage(stage: Stage) -> str | None:
    if stage.timeline.number:
        return TIME
    if isinstance(stage, Input | Flat):
        return None
    if not isinstance(stage, PerPixel):
        return POSITION if isinstance(stage, View) else NEIGHBOURS
    arguments = [argument for call, _ in stage.steps for argument in call.arguments]
    kinds = filter(None, map(_of_argument, arguments))
    return next(kinds, POSITION if stage.positional else None)


def _of_argument(argument: Argument) -> str | None:
    if isinstance(argument, Timed):
        return TIME
    return POSITION if isinstance(argument, Sheet | PerField) else None
