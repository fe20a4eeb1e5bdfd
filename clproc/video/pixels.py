"""Pixel formats: which channels a frame has, and where their samples lie in memory."""

from dataclasses import dataclass, replace
from typing import Literal

from clproc.errors import UsageError, unknown

type Family = Literal["yuv", "rgb", "gray"]

FLOAT_DEPTH = 32


@dataclass(frozen=True)
class PixelFormat:
    """A layout, under ffmpeg's name for it. Samples above 8 bits are little-endian words, and
    those of 32 are floats."""

    name: str
    family: Family
    depth: int
    planes: tuple[str, ...]
    """The channels of each plane in memory order: ("y", "uv") is NV12, ("yuyv",) is YUYV."""
    sub_x: int = 1
    sub_y: int = 1
    """Luma samples for each chroma sample, across and down."""
    shift: int = 0
    """Unused low bits in a word, as in P010."""

    @property
    def channels(self) -> str:
        """Of "yuvrgba", in that order."""
        stored = "".join(self.planes)
        return "".join(channel for channel in "yuvrgba" if channel in stored)

    @property
    def alpha(self) -> bool:
        return "a" in self.channels

    @property
    def is_float(self) -> bool:
        return self.depth == FLOAT_DEPTH

    @property
    def whole_depth(self) -> int:
        """The depth of the integers that stand in for its samples."""
        return 16 if self.is_float else self.depth

    @property
    def sample_bytes(self) -> int:
        return -(-self.depth // 8)

    def subsampling(self, channel: str) -> tuple[int, int]:
        return (self.sub_x, self.sub_y) if channel in "uv" else (1, 1)

    def channel_size(self, channel: str, width: int, height: int) -> tuple[int, int]:
        """Subsampled sizes round up."""
        across, down = self.subsampling(channel)
        return -(-width // across), -(-height // down)

    def plane_shape(self, plane: str, width: int, height: int) -> tuple[int, int]:
        """Bytes in a row, and rows. Rows are never padded."""
        groups, rows = self.channel_size("u" if "u" in plane else plane[0], width, height)
        return groups * len(plane) * self.sample_bytes, rows

    def plane_bytes(self, width: int, height: int) -> tuple[int, ...]:
        shapes = (self.plane_shape(plane, width, height) for plane in self.planes)
        return tuple(row * rows for row, rows in shapes)

    def planar(self) -> "PixelFormat":
        """The format with the same samples and a plane for each channel."""
        return planar_format(self.family, self.depth, (self.sub_x, self.sub_y), self.alpha)


_SUBSAMPLINGS = {
    (2, 2): "420",
    (2, 1): "422",
    (1, 1): "444",
    (4, 1): "411",
    (1, 2): "440",
    (4, 4): "410",
}


def planar_format(
    family: Family, depth: int, subsampling: tuple[int, int] = (1, 1), alpha: bool = False
) -> PixelFormat:
    """Any planar format; ffmpeg lacks some of the rarer ones, such as 10-bit 4:1:1."""
    a = "a" if alpha else ""
    bits = f"{'f' * (depth == FLOAT_DEPTH)}{depth}le" if depth > 8 else ""
    if family == "gray":
        return PixelFormat(f"gray{a}{bits}", family, depth, tuple("y" + a))
    if family == "rgb":
        return PixelFormat(f"gbr{a}p{bits}", family, depth, tuple("gbr" + a))
    name = f"yuv{a}{_SUBSAMPLINGS[subsampling]}p{bits}"
    return PixelFormat(name, family, depth, tuple("yuv" + a), *subsampling)


def _all_formats() -> list[PixelFormat]:
    common = [(2, 2), (2, 1), (1, 1)]
    depths = [8, 9, 10, 12, 14, 16]
    return [
        *(planar_format("yuv", depth, sub) for sub in common for depth in depths),
        *(planar_format("yuv", depth, sub, True) for sub in common for depth in (8, 9, 10, 16)),
        *(planar_format("yuv", 12, sub, True) for sub in common[1:]),
        *(planar_format("yuv", 8, sub) for sub in ((4, 1), (4, 4))),
        *(planar_format("yuv", depth, (1, 2)) for depth in (8, 10, 12)),
        *(planar_format("gray", depth) for depth in depths),
        *(planar_format("rgb", depth) for depth in depths),
        *(planar_format("rgb", depth, alpha=True) for depth in (8, 10, 12, 14, 16)),
        replace(planar_format("yuv", 8, (2, 2)), name="yv12", planes=("y", "v", "u")),
        PixelFormat("nv12", "yuv", 8, ("y", "uv"), 2, 2),
        PixelFormat("nv21", "yuv", 8, ("y", "vu"), 2, 2),
        PixelFormat("nv16", "yuv", 8, ("y", "uv"), 2, 1),
        PixelFormat("nv24", "yuv", 8, ("y", "uv")),
        PixelFormat("p010le", "yuv", 10, ("y", "uv"), 2, 2, shift=6),
        PixelFormat("p016le", "yuv", 16, ("y", "uv"), 2, 2),
        PixelFormat("p210le", "yuv", 10, ("y", "uv"), 2, 1, shift=6),
        PixelFormat("yuyv422", "yuv", 8, ("yuyv",), 2, 1),
        PixelFormat("uyvy422", "yuv", 8, ("uyvy",), 2, 1),
        PixelFormat("ya8", "gray", 8, ("ya",)),
        PixelFormat("ya16le", "gray", 16, ("ya",)),
        PixelFormat("rgb24", "rgb", 8, ("rgb",)),
        PixelFormat("bgr24", "rgb", 8, ("bgr",)),
        *(PixelFormat(order, "rgb", 8, (order,)) for order in ("rgba", "bgra", "argb", "abgr")),
        PixelFormat("rgb48le", "rgb", 16, ("rgb",)),
        PixelFormat("rgba64le", "rgb", 16, ("rgba",)),
        planar_format("gray", FLOAT_DEPTH),
        planar_format("rgb", FLOAT_DEPTH),
        planar_format("rgb", FLOAT_DEPTH, alpha=True),
        PixelFormat("yaf32le", "gray", FLOAT_DEPTH, ("ya",)),
        PixelFormat("rgbf32le", "rgb", FLOAT_DEPTH, ("rgb",)),
        PixelFormat("rgbaf32le", "rgb", FLOAT_DEPTH, ("rgba",)),
    ]


PIXEL_FORMATS = {pixel.name: pixel for pixel in _all_formats()}

_ALIASES = {"i420": "yuv420p", "yuy2": "yuyv422", "yuyv": "yuyv422", "uyvy": "uyvy422"}


def pixel_format(name: str) -> PixelFormat:
    """Looks up a name as people type it: any case, and with or without the `le`."""
    key = _ALIASES.get(name.lower(), name.lower())
    found = PIXEL_FORMATS.get(key) or PIXEL_FORMATS.get(key + "le")
    if found is None:
        raise UsageError(unknown("pixel format", name, PIXEL_FORMATS))
    return found
