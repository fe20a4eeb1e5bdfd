"""Moves whole samples, by offsets that keep chroma and fields where they belong."""

from dataclasses import replace

from clproc.plan.calls import Call, Level
from clproc.plan.picture import Picture
from clproc.plan.stages import Plane, Sampled, Size, View
from clproc.video.format import VideoFormat


def grid_of(video: VideoFormat) -> Size:
    """What offsets must be multiples of, in luma pixels."""
    return video.pixel.sub_x, video.pixel.sub_y * (2 if video.interlaced else 1)


def _in_samples(picture: Picture, place: int, offset: Size) -> Size:
    across, down = picture.subsampling(place)
    return offset[0] // across, offset[1] // down


def cropped(picture: Picture, offset: Size, size: Size) -> Picture:
    video = replace(picture.video, width=size[0], height=size[1])

    def part(plane: Plane, place: int) -> Plane:
        origin = _in_samples(picture, place, offset)
        return View(plane, video.channel_size("yuva"[place]), origin).plane

    return picture.each(picture.present, part, video)


def placed(picture: Picture, place: int, offset: Size, size: Size, fill: float) -> Plane:
    """One plane on a larger one of `size` samples."""
    plane, (x, y) = picture.planes[place], _in_samples(picture, place, offset)
    field_y = y // 2 if picture.video.interlaced else y
    level = Level(fill, picture.coding(place))
    call = Call("effects/framing.cl", "pad", x, field_y, y, y + plane.size[1], level)
    return Sampled(call, [plane], size, chooses=True).plane
