"""Colours and stills, converted to the video that they are drawn on."""

import numpy as np
from numpy.typing import NDArray

from clproc.video import colour, light
from clproc.video.format import VideoFormat

# On the others, those of standard definition among them, a colour keeps its familiar codes.
_WIDE_PRIMARIES = ("bt2020", "smpte431", "smpte432")


def _is_grey(rgb: NDArray[np.floating]) -> bool:
    return bool(np.ptp(rgb, axis=-1).max() < 1e-6)


def colours_in(video: VideoFormat, rgb: NDArray[np.floating]) -> light.Values:
    """From [..., 3] of BT.709 R'G'B' to the video's own planes. White is reference white."""
    signal: light.Values = np.asarray(rgb)
    primaries = video.primaries if video.primaries in _WIDE_PRIMARIES else "bt709"
    if video.hdr or video.transfer == "linear" or primaries != "bt709":
        shown = light.srgb_light(signal) if video.is_scene_linear else signal**light.VIDEO_GAMMA
        shown = shown @ light.between_primaries("bt709", primaries).T
        signal = light.signal_of(np.maximum(shown, 0), primaries, video.transfer)
    if video.pixel.family != "rgb" and video.matrix in colour.THROUGH_LIGHT and _is_grey(rgb):
        return signal * np.array([1.0, 0.0, 0.0])
    return np.asarray(signal @ colour.from_rgb(video)[:, :3].T)


def colour_in(video: VideoFormat, rgb: tuple[float, float, float]) -> tuple[float, float, float]:
    """The value of a `Colour` parameter, as normalised values of the video's three planes."""
    first, second, third = colours_in(video, np.array(rgb, np.float64)).tolist()
    return first, second, third
