"""A user's own OpenCL C as an effect."""

from pathlib import Path
from typing import Any

from clproc.effects.declare import Clip, effect
from clproc.effects.kernel_code import is_positional, kernel_call
from clproc.effects.kernel_files import KernelFile, load_kernel
from clproc.effects.parameters import File, Parameter
from clproc.plan.calls import Affine, Argument, PerField, Timed
from clproc.plan.convert import in_yuv
from clproc.plan.picture import PLACE, Picture, Y
from clproc.plan.stages import Plane, Window
from clproc.video import colour

_CLOCK: dict[str, Argument] = {
    "frame": Timed(lambda moment: moment.number, whole=True),
    "time": Timed(lambda moment: moment.seconds),
}


def _for_plane(plane: Plane, values: dict[str, Argument]) -> dict[str, Argument]:
    return {**values, **_CLOCK, "width": plane.size[0], "height": plane.size[1]}


def _per_pixel(picture: Picture, user: KernelFile, values: dict[str, Argument]) -> Picture:
    named = user.named("float *")
    rgb = bool(set(named) & set("rgb"))
    # Planes of luma's size come first.
    channels = "".join(c for c in "yrgbauv" if c in named or (rgb and c in "rgb"))
    places = [PLACE[letter] for letter in channels]
    matrices = [colour.to_rgb(picture.video), colour.from_rgb(picture.video)] if rgb else []
    values = _for_plane(picture.planes[places[0]], values)
    call = kernel_call(user, values, channels, *map(Affine, matrices))
    return picture.per_pixel(places, call, positional=is_positional(user))


def _neighbourhood(picture: Picture, user: KernelFile, values: dict[str, Argument]) -> Picture:
    fields = 2 if picture.video.interlaced else 1

    def filtered(plane: Plane, place: int) -> Plane:
        call = kernel_call(user, _for_plane(plane, values), "", fields, PerField(0, 1))
        return Window(call, [plane], (user.radius, user.radius)).plane

    return picture.each([Y] if "y" in user.named("Area") else picture.colour, filtered)


def _own_parameters(values: dict[str, Any]) -> tuple[Parameter[Any], ...]:
    return load_kernel(values["file"]).parameters


@effect(
    File("file", "An OpenCL C file with a function called pixel."),
    example="samples/posterize.cl,steps=3",
    more_parameters=_own_parameters,
)
def kernel(clip: Clip, /, file: Path, **values: Argument) -> Picture:
    """Runs your own OpenCL C function on each pixel, or on its neighbourhood.

    The function's own arguments are parameters too. docs/kernels.md shows how to write one.
    """
    user = load_kernel(file)
    run = _neighbourhood if user.named("Area") else _per_pixel
    if set(user.named("float *") + user.named("Area")) & set("yuv"):
        return in_yuv(clip.picture, lambda picture: run(picture, user, values))
    return run(clip.picture, user, values)
