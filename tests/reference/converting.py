"""The conversion from a chain's result to the output's format."""

from dataclasses import replace

import numpy as np

from tests.reference.frames import Frame, on_rgb, pixels_of, rgb_to_yuv, yuv_to_rgb
from tests.reference.resizing import resampled


def _full_chroma(video):
    return replace(video, pixel=replace(video.pixel, family="yuv", sub_x=1, sub_y=1))


def _planes(letters, pixels):
    return dict(zip(letters, np.moveaxis(pixels, -1, 0), strict=True))


def converted(frame, video):
    """Depth and range are only how the result is coded. What has no alpha is opaque."""
    before, luma_shape = frame.video, (video.height, video.width)
    alpha = {"a": frame.planes.get("a", np.ones(luma_shape))}
    if before.pixel.family == "gray":
        frame = Frame(_full_chroma(before), _planes("yuv", pixels_of(frame)))
    if video.pixel.family == "rgb":
        rgb = pixels_of(resampled(frame, _full_chroma(before), "bicubic"))
        rgb = rgb if before.pixel.family == "rgb" else yuv_to_rgb(rgb, before.matrix)
        return Frame(video, _planes("rgb", rgb) | alpha)
    if before.pixel.family == "rgb":
        yuv = rgb_to_yuv(pixels_of(frame), video.matrix)
        frame = Frame(_full_chroma(video), _planes("yuv", yuv))
    elif before.matrix != video.matrix:
        frame = on_rgb(frame, lambda rgb: rgb, replace(frame.video, matrix=video.matrix))
    return resampled(frame, video, "bicubic").changed(**alpha)
