"""ffmpeg's pixel formats, in terms of those that the device handles."""

import re

from clproc.video.pixels import PIXEL_FORMATS, PixelFormat

# The same samples in another order, and then those that must be widened or cut to fit.
_REPACKED = {
    r"0rgb|rgb0|0bgr|bgr0": "rgb24",
    r"bgr48": "rgb48le",
    r"bgra64": "rgba64le",
    r"x2rgb10|x2bgr10|gbrp10msb": "gbrp10le",
    r"gbrp12msb": "gbrp12le",
    r"yuvj4(\d\d)p": r"yuv4\1p",
    r"yvyu422": "yuv422p",
    r"uyyvyy411": "yuv411p",
    r"nv42|vuyx|vyu444": "yuv444p",
    r"vuya|ayuv|uyva": "yuva444p",
    r"ayuv64": "yuva444p16le",
    r"nv20": "yuv422p10le",
    r"p012": "yuv420p12le",
    r"[py]2(1\d)": r"yuv422p\1le",
    r"p4(1\d)": r"yuv444p\1le",
    r"yuv444p(1\d)msb": r"yuv444p\1le",
    r"xv30|v30x": "yuv444p10le",
    r"xv36": "yuv444p12le",
    r"xv48": "yuv444p16le",
}
_CONVERTED = {
    r"pal8": "rgba",
    r"mono[bw]": "gray",
    r"(rgb|bgr)(4|8|444|555|565)(_byte)?|bayer_\w{4}8": "rgb24",
    r"(\w+)f16": r"\1f32le",
    r"gray\d+": "gray16le",
    r"(gbrap|rgba)\d+": "rgba64le",
    r".*": "rgb48le",
}
_SUBSAMPLING_CODES = {(2, 2): 11, (2, 1): 10, (1, 1): 0}
_FOURCCS = {
    "yuv420p": b"I420",
    "yuv422p": b"Y42B",
    "yuv444p": b"444P",
    "yuv411p": b"Y41B",
    "yuv410p": b"YUV9",
    "yuv440p": b"I440",
    "gray": b"Y800",
    "ya8": b"Y2\0\x08",
    "rgb24": b"RGB\x18",
    "bgr24": b"BGR\x18",
    "rgba": b"RGBA",
    "bgra": b"BGRA",
    "rgb48le": b"RGB\x30",
    "rgba64le": b"RBA\x40",
    "gbrpf32le": b"G3\0\x21",
    "gbrapf32le": b"G4\0\x21",
}


def same_samples(name: str) -> PixelFormat | None:
    """The format that differs from this one of ffmpeg's in memory order at most."""
    return _look_up(name, {r".*": r"\g<0>"}) or _look_up(name, _REPACKED)


def nearest(name: str) -> PixelFormat:
    pixel = same_samples(name) or _look_up(name, _CONVERTED)
    assert pixel
    return pixel


def is_beyond_16_bits(name: str) -> bool:
    """Whether it has integers that `nearest` cuts short."""
    return re.search(r"((?<!f)32|96|128)[lb]e$", name) is not None


def fourcc(pixel: PixelFormat) -> bytes | None:
    """The code by which ffmpeg knows raw frames of this format in a container, if it has one."""
    if pixel.name in _FOURCCS:
        return _FOURCCS[pixel.name]
    if pixel.is_float:
        return None
    subsampling = _SUBSAMPLING_CODES.get((pixel.sub_x, pixel.sub_y))
    if pixel != pixel.planar() or subsampling is None or pixel.name not in PIXEL_FORMATS:
        return None
    family = b"G" if pixel.family == "rgb" else b"Y"
    return family + b"%d" % len(pixel.planes) + bytes([subsampling, pixel.depth])


def _look_up(name: str, table: dict[str, str]) -> PixelFormat | None:
    stem = re.sub(r"(?<=[0-9bx])[lb]e$", "", name)
    for pattern, replacement in table.items():
        if match := re.fullmatch(pattern, stem):
            found = match.expand(replacement)
            return PIXEL_FORMATS.get(found) or PIXEL_FORMATS.get(found + "le")
    return None
