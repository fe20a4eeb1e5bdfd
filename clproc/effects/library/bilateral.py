"""The bilateral filter."""

import numpy as np

from clproc.effects.declare import Clip, effect
from clproc.effects.neighbourhoods import eight_bit_step
from clproc.effects.parameters import Number
from clproc.effects.separable import spacing
from clproc.plan.calls import Call, Table
from clproc.plan.picture import Picture
from clproc.plan.stages import Plane, Window

_MARGINS = (2, 4, 8, 16)
# The weights' fourth powers would underflow in a narrower range.
_NARROWEST_RANGE = 0.05


@effect(
    Number("sigma", 2, 0, _MARGINS[-1] / 2, "How far it smooths, in luma pixels."),
    Number("range", 12, 0, 255, "Differences well above this, in 8-bit steps, are edges."),
    example="3,range=25",
)
def bilateral(clip: Clip, sigma: float, range: float) -> Picture:
    """Smooths surfaces such as skin, and keeps edges.

    Each sample becomes a weighted mean of those within 2 sigma. The weight is (1 - d / 8) ^ 4,
    a bell close to the Gaussian exp(-d / 2), where d = (distance / sigma) ^ 2 + (difference /
    range) ^ 2. The time grows with the square of sigma. Alpha is kept.
    """
    picture = clip.picture

    def smoothed(plane: Plane, place: int) -> Plane:
        across, down = spacing(picture, place)
        reach = int(2 * sigma)
        y, x = np.mgrid[: reach + 1, -reach : reach + 1]
        distances = np.hypot(x * across, y * down) / sigma
        used = (distances <= 2 + 1e-9) & ((y > 0) | (x > 0))
        if not used.any():
            return plane
        widest = 8 * (range * eight_bit_step(picture, place)) ** 2
        steps = Table(np.stack([x[used], y[used]], axis=1))
        closeness = Table(widest * (1 - distances[used] ** 2 / 8))
        pairs = int(used.sum())
        call = Call("effects/bilateral.cl", "bilateral_mean", steps, closeness, pairs, widest**4)
        margin = next(m for m in _MARGINS if m >= steps.values.max())
        return Window(call, [plane], (margin, margin)).plane

    acts = sigma >= 0.5 and range >= _NARROWEST_RANGE
    return picture.each(picture.colour, smoothed) if acts else picture
