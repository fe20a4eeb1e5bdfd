"""The Gaussian blur, and the sharpening that is built on it."""

from clproc.effects.declare import Clip, effect
from clproc.effects.parameters import Number
from clproc.effects.separable import gaussian
from clproc.plan.calls import Call
from clproc.plan.convert import in_yuv
from clproc.plan.picture import Picture, Y
from clproc.plan.stages import PerPixel

_SIGMA = Number("sigma", 1, 0, 200, "The Gaussian's standard deviation, in luma pixels.")


@effect(_SIGMA, example="3")
def gblur(clip: Clip, sigma: float) -> Picture:
    """Blurs with a Gaussian.

    It reaches to 3 sigma, rounded up. Above sigma 4 it works at a lower resolution, within
    1 code value of the true Gaussian, so that a wider blur costs no more. Video of more than 12
    bits has no such short cut. Alpha is blurred too.
    """
    picture = clip.picture
    if sigma == 0:
        return picture
    return picture.each(picture.present, lambda _, place: gaussian(picture, place, sigma))


@effect(
    Number("amount", 0.8, -1, 10, "How much detail is added; 0.3 to 1.5 is useful."),
    _SIGMA,
    example="2",
)
def unsharp(clip: Clip, amount: float, sigma: float) -> Picture:
    """Sharpens luma with an unsharp mask.

    Y' = Y + amount * (Y - gblur(Y)).
    """

    def sharpen(picture: Picture) -> Picture:
        inputs = [gaussian(picture, Y, sigma), picture.planes[Y]]
        sharp = PerPixel(Call("effects/blur.cl", "unsharp", amount), inputs, results=1)
        return picture.changed({Y: sharp.plane})

    return in_yuv(clip.picture, sharpen) if amount and sigma else clip.picture
