"""The pixel format for an effect that changes the depth, or adds alpha."""

from clproc.video.pixels import PIXEL_FORMATS, PixelFormat, planar_format


def holding(pixel: PixelFormat, *, depth: int = 0, alpha: bool = False) -> PixelFormat:
    """The nearest format with the same subsampling, at least this depth, and alpha if asked."""
    wanted = planar_format(
        pixel.family, depth or pixel.depth, (pixel.sub_x, pixel.sub_y), alpha or pixel.alpha
    )
    if wanted == pixel.planar():
        return pixel
    able = [
        other
        for other in PIXEL_FORMATS.values()
        if (other.channels, other.sub_x, other.sub_y) == (wanted.channels, pixel.sub_x, pixel.sub_y)
        and other.depth >= wanted.depth
    ]
    return min(able, key=lambda other: (other.depth, other.planes != pixel.planes), default=wanted)
