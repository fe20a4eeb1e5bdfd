"""How a channel's normalised values become codes, and where the codes lie in a frame."""

from typing import NamedTuple

from clproc.video.format import VideoFormat

_LARGEST_HALF = 65504.0


class Coding(NamedTuple):
    """code = round(value * scale + bias), at most `largest`, then moved left by `shift` bits."""

    scale: float
    bias: float
    largest: int
    shift: int
    infinity: float | None = None
    """Only floats have one: what an infinite sample is read as. They are stored as they are."""

    def code(self, value: float) -> int:
        return int(min(max(value * self.scale + self.bias + 0.5, 0), self.largest))


class Channel(NamedTuple):
    letter: str
    plane: int
    """Which plane of the frame holds it."""
    size: tuple[int, int]
    pitch: int
    sample_bytes: int
    group: int
    """Bytes from one of its samples to the next."""
    skip: int
    """Bytes from the start of a group to its sample."""
    coding: Coding


def coding_of(video: VideoFormat, letter: str) -> Coding:
    """The quantisation of BT.709 and BT.2100. Alpha is always full range."""
    pixel = video.pixel
    if pixel.is_float:
        return Coding(1, 0, 0, 0, 1.0 if letter == "a" else min(video.peak, _LARGEST_HALF))
    largest, step = 2**pixel.depth - 1, 2 ** (pixel.depth - 8)
    chroma = letter in "uv"
    if video.range == "pc" or letter == "a":
        return Coding(largest, 128 * step if chroma else 0, largest, pixel.shift)
    # H.273 makes Cg and Co of R'G'B' that is quantised already, so they have luma's scale.
    scale = 224 if chroma and video.matrix != "ycgco" else 219
    bias = 128 if chroma else 16
    return Coding(scale * step, bias * step, largest, pixel.shift)


def channel_of(video: VideoFormat, letter: str) -> Channel:
    pixel = video.pixel
    number, plane = next((n, plane) for n, plane in enumerate(pixel.planes) if letter in plane)
    return Channel(
        letter,
        number,
        video.channel_size(letter),
        pixel.plane_shape(plane, video.width, video.height)[0],
        pixel.sample_bytes,
        len(plane) // plane.count(letter) * pixel.sample_bytes,
        plane.index(letter) * pixel.sample_bytes,
        coding_of(video, letter),
    )
