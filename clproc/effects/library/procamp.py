"""Brightness, contrast, saturation, hue and gamma."""

import math
from dataclasses import replace

from clproc.effects.declare import Clip, effect
from clproc.effects.parameters import Number
from clproc.errors import UsageError
from clproc.plan.calls import Call
from clproc.plan.convert import in_yuv
from clproc.plan.picture import CHROMA, Picture, Y
from clproc.plan.recolour import rematrixed


def _with_cb_and_cr(picture: Picture) -> Picture:
    """Turning other axes would turn hues unevenly, or the wrong way."""
    matrix = picture.video.matrix
    if matrix == "ycgco":
        return rematrixed(picture, replace(picture.video, matrix="bt709"))
    if matrix.startswith(("ycgco", "ipt")):
        raise UsageError(f"cannot turn hues that are coded with the matrix {matrix}")
    return picture


@effect(
    Number("brightness", 0, -1, 1, "Added to luma; 0.05 is a visible step."),
    Number("contrast", 1, 0, 10, "Stretches luma about mid-grey; 0.8 to 1.3 looks natural."),
    Number("saturation", 1, 0, 10, "Multiplies chroma; 0 is black and white."),
    Number("hue", 0, -360, 360, "Turns every colour, in degrees."),
    Number("gamma", 1, 0.1, 10, "Above 1 lifts the mid-tones, and keeps black and white."),
    example="contrast=1.2,saturation=1.5,hue=20",
)
def procamp(
    clip: Clip, brightness: float, contrast: float, saturation: float, hue: float, gamma: float
) -> Picture:
    """Adjusts brightness, contrast, saturation, hue and gamma.

    Y' = ((Y - 0.5) * contrast + 0.5 + brightness) ^ (1 / gamma), with the power on positive
    values only. Cb + i Cr is turned by `hue` and multiplied by `saturation`.
    """

    def adjust(picture: Picture) -> Picture:
        if (brightness, contrast) != (0, 1):
            offset = 0.5 - 0.5 * contrast + brightness
            picture = picture.per_pixel([Y], Call("math.cl", "scale_and_offset", contrast, offset))
        if gamma != 1:
            picture = picture.per_pixel([Y], Call("effects/procamp.cl", "apply_gamma", 1 / gamma))
        if (saturation, hue % 360) != (1, 0):
            turn = math.radians(hue)
            factors = saturation * math.cos(turn), saturation * math.sin(turn)
            turned = _with_cb_and_cr(picture) if hue % 360 else picture
            turned = turned.per_pixel(CHROMA, Call("effects/procamp.cl", "turn_chroma", *factors))
            picture = rematrixed(turned, picture.video)
        return picture

    return in_yuv(clip.picture, adjust)
