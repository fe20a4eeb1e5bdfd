"""What effects that look at a sample's neighbours share: which planes, how far, how alike."""

from collections.abc import Sequence

from clproc.effects.parameters import Choice
from clproc.effects.separable import spacing
from clproc.plan.calls import Call, Const
from clproc.plan.picture import CHROMA, COLOUR, A, Picture, Y
from clproc.plan.stages import Plane, Size, Window

FINEST_STEP = 0.001
"""In 8-bit steps, a quarter of a 16-bit code. Anything weaker counts as neutral."""

_PLANES = {"luma": (Y,), "chroma": CHROMA, "colour": COLOUR, "alpha": (A,), "all": (*COLOUR, A)}


def planes_parameter(default: str) -> Choice:
    help = "Which planes to change. In RGB, luma and chroma both mean the three colours."
    return Choice("planes", default, tuple(_PLANES), help)


def chosen_places(picture: Picture, planes: str) -> list[int]:
    if picture.video.pixel.family == "rgb" and planes in ("luma", "chroma"):
        planes = "colour"
    return [place for place in picture.present if place in _PLANES[planes]]


def radius_in_samples(picture: Picture, place: int, radius: int) -> Size:
    """From luma pixels, across and down. It rounds up, so that no plane is left out."""
    across, down = spacing(picture, place)
    return -(-radius // across), -(-radius // down)


def prepared_window(
    prepare: Call, sources: Sequence[Plane], radius: Size, chooses: bool = False
) -> Plane:
    """A window whose `prepare` leaves the result in the layer after the sources."""
    finish = Call("strips.cl", "prepared_result", Const(len(sources)))
    return Window(finish, sources, radius, prepare=prepare, scratch=1, chooses=chooses).plane


def eight_bit_step(picture: Picture, place: int) -> float:
    """The normalised size of one code, if the video had 8 bits."""
    if picture.video.pixel.is_float:
        return 1 / 255
    return float(2 ** (picture.video.pixel.depth - 8) / picture.coding(place).scale)
