"""Green and blue screens."""

import math
from dataclasses import replace
from pathlib import Path
from typing import override

from clproc.effects.declare import Clip, effect
from clproc.effects.formats import holding
from clproc.effects.graphics import colour_in
from clproc.effects.parameters import Colour, File, Number, Parameter
from clproc.effects.stills import Patch, on_plane, placed
from clproc.errors import UsageError
from clproc.media.stills import read_still
from clproc.plan.calls import Call, Sheet
from clproc.plan.convert import in_yuv
from clproc.plan.picture import CHROMA, A, Picture, U, V
from clproc.plan.stages import PerPixel, Plane
from clproc.video.format import VideoFormat

_FILE = "effects/chromakey.cl"
# A hard edge is a ramp this narrow, so that devices agree on it.
_LEAST_SOFTNESS = 0.002

type Rgb = tuple[float, float, float]


class _Background(Parameter[Rgb | Path | None]):
    def __init__(self, name: str, help: str) -> None:
        super().__init__(name, "alpha", "alpha, a colour or a file", help)

    @override
    def _read(self, text: str, folder: Path | None) -> Rgb | Path | None:
        if text.strip().lower() in ("alpha", "transparent"):
            return None
        if text.strip().removeprefix("#").isalnum():
            return Colour(self.name, None, self.help).parse(text)
        return File(self.name, self.help).parse(text, folder)


def _filling(file: Path, video: VideoFormat) -> Patch:
    still = read_still(file)
    shape = still.shape[1] / still.shape[0] / float(video.sar)
    width = max(video.width, round(video.height * shape))
    height = max(video.height, round(video.width / shape))
    corner = (video.width - width) // 2, (video.height - height) // 2
    patch = placed(still, video, (width, height), corner)
    assert patch is not None  # it covers the frame
    return patch


def _keyed(picture: Picture, matte: Plane, background: Rgb | Path | None) -> Picture:
    video = picture.video
    still = _filling(background, video) if isinstance(background, Path) else None

    def mixed(plane: Plane, place: int) -> Plane:
        if still and place != A:
            sheet = Sheet(on_plane(still, video, place).values[..., 0])
            call = Call(_FILE, "key_onto_still", sheet)
        elif isinstance(background, tuple) and place != A:
            call = Call(_FILE, "key_onto_value", colour_in(video, background)[place])
        else:
            call = Call(_FILE, "key_onto_value", 1.0 if background else 0.0)
        block, positional = picture.subsampling(U), call.function == "key_onto_still"
        return PerPixel(call, [plane, matte], results=1, block=block, positional=positional).plane

    return picture.each(picture.present if background or video.premultiplied else [A], mixed)


def _check_hue(color: Rgb, **_: object) -> None:
    if min(color) == max(color):
        raise UsageError("a grey has no hue to key on; give the screen's colour, such as #00b140")


@effect(
    Colour("color", "lime", "The screen's colour, best picked from the footage."),
    Number("similarity", 0.4, 0, 1, "What goes: 0 is that colour alone, and 1 reaches grey."),
    Number("softness", 0.2, 0, 1, "How far past `similarity` colours are partly removed."),
    _Background("background", "What shows through. A still is scaled to fill the frame."),
    Number("spill", 0, 0, 1, "How much of the screen's tint is taken out of what is kept."),
    example="background=navy",
    check=_check_hue,
    read_file=read_still,
)
def chromakey(
    clip: Clip,
    color: Rgb,
    similarity: float,
    softness: float,
    background: Rgb | Path | None,
    spill: float,
) -> Picture:
    """Replaces a green or blue screen with transparency, a colour or a still.

    A pixel's distance from `color` is measured in Cb and Cr, with grey at 1, so the same settings
    suit SDR and HDR. Pixels nearer than `similarity` are removed, and those past `similarity` +
    `softness` are kept. With no background the video gains alpha, which needs an output that holds
    it, such as .webm, .mov, or .mkv with --lossless.
    """

    def key(picture: Picture) -> Picture:
        _, u, v = colour_in(picture.video, color)
        reach, ramp = math.hypot(u, v), max(softness, _LEAST_SOFTNESS)
        call = Call(_FILE, "find_matte", (u, v), 1 / (reach * ramp), -similarity / ramp)
        matte = PerPixel(call, [picture.planes[U], picture.planes[V]], results=1).plane
        if spill:
            hue = u / reach, v / reach
            picture = picture.per_pixel(CHROMA, Call(_FILE, "remove_spill", hue, spill))
        return _keyed(picture, matte, background)

    video = clip.picture.video
    video = replace(video, pixel=holding(video.pixel, alpha=background is None))
    return in_yuv(clip.picture.changed({}, video), key)
