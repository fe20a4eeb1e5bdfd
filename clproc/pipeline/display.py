"""A frame as a computer's screen should show it: square pixels, SDR, and full-range RGB."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from clproc.device.context import Device
from clproc.effects.chain import parse_effect
from clproc.media.fitting import with_pixel
from clproc.media.memory import MemoryDestination, MemorySource
from clproc.messages import Messages
from clproc.pipeline.compiling import apply_chain, plan_for
from clproc.pipeline.run import Prepared, execute
from clproc.plan.convert import converted, resized
from clproc.plan.picture import Picture
from clproc.video.format import VideoFormat
from clproc.video.pixels import pixel_format

# The primaries of standard-definition video are so near BT.709's that players leave them alone.
_WIDE_GAMUTS = ("bt2020", "smpte431", "smpte432")


def _shown_size(video: VideoFormat, box: tuple[int, int]) -> tuple[int, int]:
    """Players keep the height, and stretch the width by the SAR."""
    width, height = video.width * video.sar, Fraction(video.height)
    factor = min(Fraction(1), box[0] / width, box[1] / height)
    return max(round(width * factor), 1), max(round(height * factor), 1)


def displayed(
    video: VideoFormat, frame: bytes, box: tuple[int, int], device: Device, messages: Messages
) -> NDArray[np.uint8]:
    """Height x width x RGB or RGBA, shrunk if need be to fit the box."""
    picture = Picture.read(video)
    is_bright = video.hdr or video.exceeds_white
    if is_bright or video.primaries in _WIDE_GAMUTS:
        step = parse_effect("tonemap" if is_bright else "colorspace:primaries=bt709")
        picture = apply_chain(picture, [step], None, messages)
    pixel = pixel_format("rgba" if video.pixel.alpha else "rgb24")
    picture = converted(picture, replace(with_pixel(picture.video, pixel), range="pc"))
    width, height = _shown_size(video, box)
    picture = resized(picture, replace(picture.video, width=width, height=height))
    plan = plan_for(video, picture, picture.video, False, device.target)
    result = MemoryDestination(picture.video)
    execute(Prepared(MemorySource(video, [frame]), result, plan, device))
    return np.frombuffer(result.data[0], np.uint8).reshape(height, width, -1)
