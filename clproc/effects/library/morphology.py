"""Erosion and dilation."""

from clproc.effects.declare import Clip, effect
from clproc.effects.neighbourhoods import chosen_places, planes_parameter, radius_in_samples
from clproc.effects.parameters import Integer
from clproc.plan.calls import Call, Const
from clproc.plan.picture import Picture
from clproc.plan.stages import Plane, Window

_RADIUS = Integer("radius", 1, 0, 16, "How far edges move, in luma pixels; 1 is a 3x3 square.")
_PLANES = planes_parameter("luma")


def _extremes(picture: Picture, radius: int, planes: str, greatest: bool) -> Picture:
    def extreme(plane: Plane, place: int) -> Plane:
        across, down = radius_in_samples(picture, place, radius)
        file, kind = "effects/morphology.cl", Const(int(greatest))
        prepare = Call(file, "extremes_down", Const(across), Const(down), kind)
        finish = Call(file, "extreme_across", Const(across), kind)
        reach = across, down
        return Window(finish, [plane], reach, prepare=prepare, scratch=1, chooses=True).plane

    return picture.each(chosen_places(picture, planes), extreme) if radius else picture


@effect(_RADIUS, _PLANES, example="2")
def erode(clip: Clip, radius: int, planes: str) -> Picture:
    """Shrinks bright areas, and removes bright specks.

    Each sample becomes the least in a square around it. `planes=alpha` chokes a matte. Eroded
    chroma drifts towards green, which is why it is left alone unless asked for.
    """
    return _extremes(clip.picture, radius, planes, greatest=False)


@effect(_RADIUS, _PLANES, example="2")
def dilate(clip: Clip, radius: int, planes: str) -> Picture:
    """Grows bright areas, and removes dark specks.

    Each sample becomes the greatest in a square around it. `planes=alpha` spreads a matte. Dilated
    chroma drifts towards magenta, which is why it is left alone unless asked for.
    """
    return _extremes(clip.picture, radius, planes, greatest=True)
