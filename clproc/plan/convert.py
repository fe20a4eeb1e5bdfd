"""Changes of size, subsampling, siting and colour family. Depth and range need no stage."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from clproc.plan.calls import Affine, Call
from clproc.plan.picture import COLOUR, Picture, U
from clproc.plan.resample import FILTERS, Filter, interpolation, resample
from clproc.plan.stages import Plane
from clproc.video import colour
from clproc.video.format import VideoFormat
from clproc.video.pixels import planar_format


def resized(picture: Picture, video: VideoFormat, kind: Filter = FILTERS["bicubic"]) -> Picture:
    """Resamples each plane onto the grid that it has in `video`, which is of the same family."""
    before = picture.video
    ratios = (before.width / video.width, before.height / video.height)

    def moved(plane: Plane, place: int) -> Plane:
        letter = "yuva"[place]
        size = video.channel_size(letter)
        axes = []
        for axis, ratio in enumerate(ratios):
            spacing = picture.subsampling(place)[axis]
            first = (video.siting(letter)[axis] + 0.5) * ratio - 0.5
            start = (first - picture.siting(place)[axis]) / spacing
            step = video.pixel.subsampling(letter)[axis] * ratio / spacing
            axes.append(interpolation(kind, size[axis], start, step))
        return resample(plane, axes[0], axes[1], size[1])

    return picture.each(picture.present, moved, video)


def transformed(picture: Picture, matrix: colour.Matrix, video: VideoFormat) -> Picture:
    if np.allclose(matrix, colour.IDENTITY, rtol=0, atol=1e-9):
        return picture.changed({}, video)
    return picture.per_pixel(COLOUR, Call("math.cl", "transform", Affine(matrix)), video=video)


def _subsampled(video: VideoFormat, subsampling: tuple[int, int]) -> VideoFormat:
    pixel = planar_format("yuv", video.pixel.depth, subsampling, video.pixel.alpha)
    return replace(video, pixel=pixel)


def converted(picture: Picture, video: VideoFormat) -> Picture:
    """The same picture in another format of the same size."""
    before = picture.video
    families = (before.pixel.family, video.pixel.family)
    if families[0] == "gray" and families[1] != "rgb":
        return picture.changed({}, video)
    matrix = colour.IDENTITY
    if before.matrix != video.matrix or families.count("rgb") == 1:
        matrix = colour.compose(colour.to_rgb(before), colour.from_rgb(video))
    if families == ("yuv", "rgb"):
        picture = resized(picture, _subsampled(before, (1, 1)))
    if families[1] != "yuv":
        return transformed(picture, matrix, video)
    unresampled = replace(_subsampled(video, picture.subsampling(U)), chroma_loc=before.chroma_loc)
    return resized(transformed(picture, matrix, unresampled), video)


def in_yuv(picture: Picture, work: Callable[[Picture], Picture]) -> Picture:
    """Runs work that is defined on luma and chroma. RGB goes there and back, as 4:4:4 floats."""
    if picture.video.pixel.family != "rgb":
        return work(picture)
    yuv = converted(picture, _subsampled(picture.video, (1, 1)))
    result = work(yuv)
    if result is yuv:
        return picture
    return converted(result, replace(result.video, pixel=picture.video.pixel))
