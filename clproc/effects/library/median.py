"""The median filter."""

from clproc.effects.declare import Clip, effect
from clproc.effects.median_network import median_call
from clproc.effects.neighbourhoods import (
    chosen_places,
    planes_parameter,
    prepared_window,
    radius_in_samples,
)
from clproc.effects.parameters import Integer
from clproc.plan.picture import Picture
from clproc.plan.stages import Plane


@effect(
    Integer("radius", 1, 0, 4, "In luma pixels; 1 is a 3x3 square, and 2 is 5x5."),
    planes_parameter("colour"),
    example="3",
)
def median(clip: Clip, radius: int, planes: str) -> Picture:
    """Removes specks and dropouts, and keeps edges sharp.

    Each sample becomes the median of a square around it.
    """
    picture = clip.picture

    def middle(plane: Plane, place: int) -> Plane:
        reach = radius_in_samples(picture, place, radius)
        return prepared_window(median_call(*reach), [plane], reach, chooses=True)

    return picture.each(chosen_places(picture, planes), middle) if radius else picture
