"""The marks of a lens and of film: vignette and grain."""

import math

from clproc.effects.declare import Clip, effect
from clproc.effects.parameters import Integer, Number
from clproc.errors import UsageError
from clproc.plan.calls import Call, Timed
from clproc.plan.convert import in_yuv
from clproc.plan.picture import Picture, Y
from clproc.plan.stages import PerPixel, Plane

# Of the sum of four random bytes.
_BYTES_SIGMA = math.sqrt(4 * (256**2 - 1) / 12)


def _check_ring(inner: float, outer: float, **_: object) -> None:
    if outer <= inner:
        raise UsageError(f"outer ({outer:g}) must be above inner ({inner:g})")


@effect(
    Number("amount", 0.4, 0, 1, "How much darker it gets; 1 reaches black."),
    Number("inner", 0.3, 0, 2, "Where the darkening starts: 0 is the centre, and 1 a corner."),
    Number("outer", 1.1, 0, 2, "Where it is complete."),
    example="0.8",
    check=_check_ring,
)
def vignette(clip: Clip, amount: float, inner: float, outer: float) -> Picture:
    """Darkens the picture towards its corners.

    R'G'B' is multiplied by 1 - amount * smoothstep(inner, outer, distance). Lines of equal
    distance are ellipses of the frame's shape.
    """
    picture = clip.picture
    gain = 1 / (outer - inner)

    def darkened(plane: Plane, place: int) -> Plane:
        grid: list[float] = []
        for axis, length in enumerate((picture.video.width, picture.video.height)):
            first = picture.siting(place)[axis] + 0.5 - length / 2
            unit = math.sqrt(2) / length
            grid += [picture.subsampling(place)[axis] * unit, first * unit]
        arguments = tuple(grid), gain, -inner * gain, amount
        call = Call("effects/vignette.cl", "darken_corners", *arguments)
        return PerPixel(call, [plane], positional=True).plane

    return picture.each(picture.colour, darkened) if amount else picture


@effect(
    Number("strength", 4, 0, 100, "The sigma of the luma's noise, in 8-bit steps."),
    Number("chroma", 0, 0, 100, "The sigma of the chroma's noise, likewise."),
    Integer("seed", 0, 0, 2**24, "Another seed gives other noise."),
    example="12",
)
def grain(clip: Clip, strength: float, chroma: float, seed: int) -> Picture:
    """Adds film-like noise.

    The noise is close to Gaussian, and new for each sample and frame. It comes from the seed, the
    frame's number and the position alone, so it is the same on every run and device.
    """

    def add_to(picture: Picture) -> Picture:
        limited = picture.video.range == "tv"

        def noisy(plane: Plane, place: int) -> Plane:
            sigma, steps = (strength, 219) if place == Y else (chroma, 224)
            gain = sigma / (steps if limited else 255) / _BYTES_SIGMA
            frame = Timed(lambda moment: moment.number, whole=True)
            call = Call(
                ("noise.cl", "effects/grain.cl"), "add_grain", frame, seed * 3 + place, gain
            )
            return PerPixel(call, [plane], positional=True).plane

        places = [place for place in picture.colour if (strength if place == Y else chroma)]
        return picture.each(places, noisy) if places else picture

    return in_yuv(clip.picture, add_to)
