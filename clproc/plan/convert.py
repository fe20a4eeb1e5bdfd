"""Changes of size, subsampling, siting and colour. Depth and range need no stage."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clproc.plan.alpha import premultiplied, straightened
from clproc.plan.calls import Affine, Call
from clproc.plan.picture import COLOUR, Picture, U
from clproc.plan.recolour import relit
from clproc.plan.resample import FILTERS, Filter, interpolation, resample
from clproc.plan.stages import Plane
from clproc.video import colour
from clproc.video.format import VideoFormat
from clproc.video.pixels import planar_format


class Grid(NamedTuple):
    """Where a plane's samples lie, in luma pixels from the first luma sample."""

    first: tuple[float, float]
    spacing: tuple[float, float]

    @staticmethod
    def of(video: VideoFormat, place: int) -> "Grid":
        letter = "yuva"[place]
        return Grid(video.siting(letter), video.pixel.subsampling(letter))


def regridded(
    plane: Plane, grid: Grid, video: VideoFormat, place: int, kind: Filter = FILTERS["bicubic"]
) -> Plane:
    """Resamples a plane that lies on `grid` onto the grid that it has in `video`."""
    wanted, size = Grid.of(video, place), video.channel_size("yuva"[place])
    axes = []
    for axis, spacing in enumerate(grid.spacing):
        start = (wanted.first[axis] - grid.first[axis]) / spacing
        step = wanted.spacing[axis] / spacing
        unmoved = size[axis] == plane.size[axis] and abs(start) < 1e-9 and abs(step - 1) < 1e-9
        axes.append(None if unmoved else interpolation(kind, size[axis], start, step))
    return resample(plane, axes[0], axes[1], size[1])


def resized(picture: Picture, video: VideoFormat, kind: Filter = FILTERS["bicubic"]) -> Picture:
    """`video` is of the same family, and may differ in size, subsampling and siting."""
    across, down = video.width / picture.video.width, video.height / picture.video.height

    def moved(plane: Plane, place: int) -> Plane:
        (x, y), spacing = Grid.of(picture.video, place)
        first = (x + 0.5) * across - 0.5, (y + 0.5) * down - 0.5
        grid = Grid(first, (spacing[0] * across, spacing[1] * down))
        return regridded(plane, grid, video, place, kind)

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
    if video.pixel.alpha and not video.premultiplied:
        picture = straightened(picture)
    if not video.premultiplied:
        return _recoded(picture, video)
    was_premultiplied = picture.video.premultiplied or not picture.video.pixel.alpha
    picture = _recoded(picture, replace(video, premultiplied=was_premultiplied))
    return premultiplied(picture)


def _recoded(picture: Picture, video: VideoFormat) -> Picture:
    before = picture.video
    if (before.transfer, before.primaries) == (video.transfer, video.primaries):
        return _repacked(picture, video)
    # Light is worked on beside the floats, where chroma is not subsampled.
    if video.pixel.is_float:
        signal = replace(video, transfer=before.transfer, primaries=before.primaries)
        return relit(_repacked(picture, signal), video)
    signal = replace(before, transfer=video.transfer, primaries=video.primaries)
    return _repacked(relit(picture, signal), video)


def _repacked(picture: Picture, video: VideoFormat) -> Picture:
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
