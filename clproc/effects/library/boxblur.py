"""The box blur."""

import numpy as np

from clproc.effects.declare import Clip, effect
from clproc.effects.neighbourhoods import radius_in_samples
from clproc.effects.parameters import Integer
from clproc.effects.separable import filtered
from clproc.plan.calls import Call, Const
from clproc.plan.picture import Picture
from clproc.plan.resample import Filter, interpolation, resample
from clproc.plan.stages import Plane, Window

# Up to here, adding every tap is faster than running sums.
_DIRECT_RADIUS = 3
# Odd, so that the rows of a tile start in different banks of a GPU's local memory.
_MARGINS = (7, 11, 15, 23, 31, 47, 63, 79, 101)
# A wider margin on all four sides would leave little of a GPU's tile.
_WIDEST_BOTH_WAYS = 31


def _running_mean(plane: Plane, across: int, down: int) -> Plane:
    reach_x, reach_y = (next(m for m in _MARGINS if m > r) if r else 0 for r in (across, down))
    file, share = "effects/boxblur.cl", 1 / ((2 * across + 1) * (2 * down + 1))
    prepare = Call(file, "box_sums", down, Const(reach_x), Const(reach_y))
    finish = Call(file, "box_mean", across, down, Const(reach_x), share)
    # Without any margin, a column's samples would all fall in the same few sets of a CPU's cache.
    return Window(finish, [plane], (reach_x or 1, reach_y), prepare=prepare).plane


def _direct_mean(plane: Plane, across: int, down: int) -> Plane:
    """Floats' highlights would take the shadows' digits out of a running sum."""
    box_x, box_y = (
        interpolation(Filter(radius + 0.5, np.ones_like), length, 0, 1)
        for radius, length in zip((across, down), plane.size, strict=True)
    )
    return resample(plane, box_x, box_y, plane.size[1])


@effect(
    Integer("radius", 2, 0, _MARGINS[-1] - 1, "In luma pixels; 2 is a 5x5 square."), example="6"
)
def boxblur(clip: Clip, radius: int) -> Picture:
    """Blurs with the mean of a square.

    Alpha is blurred too. `gblur` looks smoother, and reaches further.
    """
    picture = clip.picture

    def mean(plane: Plane, place: int) -> Plane:
        across, down = radii = radius_in_samples(picture, place, radius)
        if max(radii) <= _DIRECT_RADIUS:
            return filtered(plane, *(np.full(r + 1, 1 / (2 * r + 1)) for r in radii))
        if picture.video.pixel.is_float:
            return _direct_mean(plane, across, down)
        if max(radii) < _WIDEST_BOTH_WAYS:
            return _running_mean(plane, across, down)
        return _running_mean(_running_mean(plane, 0, down), across, 0)

    return picture.each(picture.present, mean) if radius else picture
