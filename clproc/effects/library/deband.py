"""Debanding."""

import numpy as np

from clproc.effects.declare import Clip, effect
from clproc.effects.neighbourhoods import FINEST_STEP, eight_bit_step, radius_in_samples
from clproc.effects.parameters import Integer, Number
from clproc.plan.calls import Call, Table
from clproc.plan.picture import Picture
from clproc.plan.stages import PerPixel, Plane, Window

_FILES = "noise.cl", "effects/deband.cl"
_MARGINS = (8, 16, 32)
# One tap of each pair, on a spiral that covers the unit disc evenly.
_SPIRAL = np.sqrt(np.arange(1, 9) / 8) * np.exp(1.2j * np.arange(8))


@effect(
    Number("threshold", 3, 0, 32, "Steps well below this, in 8-bit steps, are smoothed away."),
    Integer("radius", 16, 1, _MARGINS[-1], "In luma pixels; about the width of a band."),
    Number("dither", 1, 0, 16, "The noise's span, in the video's codes. 0 suits a deeper output."),
    Integer("seed", 0, 0, 2**24, "Another seed gives other noise."),
    example="6",
)
def deband(clip: Clip, threshold: float, radius: int, dither: float, seed: int) -> Picture:
    """Smooths the steps in gradients such as skies, and keeps edges.

    Each sample is averaged with 16 others within `radius`, as far as they are within `threshold`
    of it. Noise then keeps the steps from returning when the result is rounded. It is the same in
    every frame, run and device, and up to `dither=1` it leaves flat areas exactly flat. Alpha is
    kept.
    """
    picture = clip.picture

    def smoothed(plane: Plane, place: int) -> Plane:
        across, down = radius_in_samples(picture, place, radius)
        steps = np.rint([_SPIRAL.real * across, _SPIRAL.imag * down]).T.astype(int)
        step = eight_bit_step(picture, place)
        call = Call(_FILES, "debanded", Table(steps), 0.5 / (threshold * step) ** 2)
        margin = next(m for m in _MARGINS if m >= max(across, down))
        smooth = Window(call, [plane], (margin, margin)).plane
        if not dither:
            return smooth
        width = dither * step / 2 ** (picture.video.pixel.depth - 8)
        noise = Call(_FILES, "add_dither", seed * 3 + place, width)
        return PerPixel(noise, [smooth], positional=True).plane

    return picture.each(picture.colour, smoothed) if threshold >= FINEST_STEP else picture
