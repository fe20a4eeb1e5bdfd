"""What a file's name says: its kind, and for raw video its size, rate and pixel format."""

import os
import re
from dataclasses import dataclass, field
from fractions import Fraction

from clproc.errors import UsageError
from clproc.video.colour_tags import same_matrix
from clproc.video.format import VideoFormat
from clproc.video.pixels import PIXEL_FORMATS, Family, PixelFormat, pixel_format, planar_format
from clproc.video.rates import exact_rate, rate_text

# In lower case, with the dot. Video includes raw.
RAW_EXTENSIONS = frozenset(
    {".yuv", ".i420", ".yv12", ".nv12", ".nv21", ".p010", ".yuyv", ".yuy2", ".uyvy"}
    | {".rgb", ".rgba", ".gray"}
)
STILL_EXTENSIONS = frozenset(
    {".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".webp", ".dpx", ".exr", ".tga"}
    | {".ppm", ".pgm"}
)
VIDEO_EXTENSIONS = RAW_EXTENSIONS | frozenset(
    {".y4m", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".m2t"}
    | {".mpg", ".mpeg", ".vob", ".mxf", ".dv", ".flv", ".wmv", ".asf", ".ogv", ".3gp", ".nut"}
    | {".ivf", ".264", ".h264", ".265", ".h265", ".hevc", ".m2v"}
    | {".mod", ".tod", ".f4v", ".3g2", ".divx", ".insv", ".360", ".qt", ".vro", ".mpe", ".m2p"}
    | {".trp", ".tp", ".m1v", ".mpv", ".mk3d", ".ogm", ".rm", ".rmvb", ".wtv", ".dvr-ms", ".gxf"}
    | {".dif", ".mjpeg", ".mjpg", ".avc", ".obu", ".266", ".h266", ".vvc"}
)

_NAMED_SIZES = {
    "sqcif": (128, 96),
    "qcif": (176, 144),
    "cif": (352, 288),
    "4cif": (704, 576),
    "sif": (352, 240),
    "qvga": (320, 240),
    "vga": (640, 480),
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "1440p": (2560, 1440),
    "2160p": (3840, 2160),
}
_CHROMAS = {"420": (2, 2), "422": (2, 1), "444": (1, 1), "411": (4, 1), "400": (1, 1)}
_SIXTEEN_BIT = {"rgb24": "rgb48le", "rgba": "rgba64le"}
_MATRICES = {"601": "smpte170m", "709": "bt709", "2020": "bt2020nc"}
_POINTLESS_RATES = {"2398": "23.98", "23976": "23.976", "2997": "29.97", "5994": "59.94"}
_START, _END = r"(?<![a-z0-9])", r"(?![a-z0-9])"
_NUMBER = r"[1-9][0-9]{0,4}(?:\.[0-9]{1,3})?|0\.[0-9]{0,2}[1-9]"
_MAX_BARE_RATE = 300


def extension(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def is_known_kind(path: str) -> bool:
    return extension(path) in VIDEO_EXTENSIONS | STILL_EXTENSIONS


@dataclass
class RawName:
    """What a name states; None where it is silent."""

    size: tuple[int, int] | None = None
    rate: Fraction | None = None
    depth: int | None = None
    chroma: str | None = None
    layout: PixelFormat | None = None
    matrix: str | None = None
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Where in the name each of these is written."""

    @property
    def names_pixel(self) -> bool:
        return bool(self.layout or self.depth or self.chroma)

    def pixel(self) -> PixelFormat | None:
        if not self.names_pixel:
            return None
        if self.layout and self.depth == 16 and self.layout.name in _SIXTEEN_BIT:
            return PIXEL_FORMATS[_SIXTEEN_BIT[self.layout.name]]
        if self.layout and (self.depth is None or not _is_plain(self.layout)):
            return self.layout
        chroma = (self.layout and _chroma_text(self.layout)) or self.chroma or "420"
        family: Family = "gray" if chroma == "400" else "yuv"
        pixel = planar_format(family, self.depth or 8, _CHROMAS[chroma])
        return PIXEL_FORMATS.get(pixel.name)

    def contradictions(self, video: VideoFormat) -> list[str]:
        """The fields that are stated, and are not true of `video`."""
        pixel = video.pixel
        true = {
            "size": self.size == (video.width, video.height),
            # Test sequences at 59.94 frames/s are commonly named 60.
            "rate": abs((self.rate or 0) / video.rate - 1) < 0.002,
            "depth": self.depth == pixel.depth,
            "chroma": self.chroma == _chroma_text(pixel),
            "layout": self.pixel() == pixel,
            "matrix": same_matrix(self.matrix or "", video.matrix),
        }
        return [name for name in self.spans if not true[name]]

    def pixel_for(self, video: VideoFormat) -> PixelFormat | None:
        """The format that the name reads as, if it is untrue of the video's own."""
        is_untrue = {"depth", "chroma", "layout"}.intersection(self.contradictions(video))
        return self.pixel() if is_untrue else None


def parse_raw_name(path: str) -> RawName:
    """Reads names like a_1920x1080_50.yuv, a_3840x2160_60fps_10bit_420.yuv and a_qcif.yuv."""
    name = os.path.basename(path)
    found = RawName()

    def take(what: str, pattern: str, start: int = 0) -> str | None:
        matches = re.compile(pattern, re.IGNORECASE | re.ASCII).finditer(name, start)
        if match := next(reversed(list(matches)), None):
            found.spans[what] = match.span(1)
            return match[1].lower()
        return None

    def take_after(previous: str, what: str, pattern: str) -> str | None:
        """A bare number means something only by its place."""
        if previous not in found.spans:
            return None
        return take(what, rf"^(?s:.{{{found.spans[previous][1]}}}){pattern}{_END}")

    if size := take("size", r"(?<![0-9])([1-9][0-9]{0,8}x[1-9][0-9]{0,8})(?![0-9])"):
        width, height = size.split("x")
        found.size = int(width), int(height)
    elif size := take("size", rf"{_START}({'|'.join(_NAMED_SIZES)})(?![a-z])"):
        found.size = _NAMED_SIZES[size]

    if rate := take("rate", rf"(?<![0-9.])(?!(?<=000[-_])1001)({_NUMBER})_?(?:fps|hz){_END}"):
        found.rate = exact_rate(Fraction(_POINTLESS_RATES.get(rate, rate)))
    elif rate := take_after("size", "rate", r"[pi]?[-_@]?([1-9][0-9]{1,2}000[-_]1001)(?:fps)?"):
        found.rate = Fraction(int(rate[:-5]), 1001)
    elif rate := take_after("size", "rate", rf"[pi]?[-_@]?({_NUMBER})p?(?![-_]?bit)"):
        found.rate = exact_rate(Fraction(_POINTLESS_RATES.get(rate, rate)))
        if found.rate > _MAX_BARE_RATE:
            found.rate = None
            del found.spans["rate"]

    depths = "(8|9|10|12|14|16)"
    depth = take("depth", rf"{_START}{depths}(?:[-_]?bits?|b){_END}")
    depth = depth or take("depth", rf"{_START}4[0-4][0-4]p{depths}(?:le)?{_END}")
    depth = depth or take_after("rate", "depth", rf"(?:fps|hz|p)?_{depths}")
    found.depth = int(depth) if depth else None
    matrix = take_after("depth", "matrix", r"(?:bits?|b)?_(?:bt)?(601|709|2020)")
    found.matrix = _MATRICES[matrix] if matrix else None
    chromas = "|".join(_CHROMAS)
    found.chroma = take(
        "chroma", rf"{_START}(?:yuv|p)?({chromas})(?:(?<!v...)p[0-9]*(?:le)?)?{_END}"
    )
    if found.chroma and not (found.size or found.depth):  # take_444.yuv
        found.chroma = None
        del found.spans["chroma"]
    for word in re.finditer(r"[A-Za-z0-9]+", name):
        is_extension = word.end() == len(name) and name[: word.start()].endswith(".")
        if layout := _layout(word[0].lower(), is_extension, word.start(), found):
            found.layout, found.spans["layout"] = layout, word.span()
    return found


def renamed_for(name: str, video: VideoFormat) -> str:
    """`name`, with whatever it says of size, rate, depth and format made true of `video`."""
    folder, base = os.path.split(name)
    pixel = video.pixel
    texts = {
        "size": f"{video.width}x{video.height}",
        "rate": rate_text(video.rate),
        "depth": str(pixel.depth),
        "chroma": _chroma_text(pixel) or pixel.name,
        "layout": pixel.name,
        "matrix": next((text for text, m in _MATRICES.items() if m == video.matrix), video.matrix),
    }
    stated = parse_raw_name(base)
    wrong = stated.contradictions(video)
    for what in sorted(wrong, key=lambda what: stated.spans[what], reverse=True):
        start, end = stated.spans[what]
        text = "yuv" if what == "layout" and end == len(base) else texts[what]
        if what == "size" and base[end : end + 1].isdigit():
            text += "p"  # 1080p50
        if what == "rate" and video.rate > _MAX_BARE_RATE and not base[end : end + 1].isalpha():
            text += "fps"
        base = base[:start] + text + base[end:]
    stated = parse_raw_name(base)
    if stated.size and (stated.pixel() or PIXEL_FORMATS["yuv420p"]) != pixel:
        stem, suffix = os.path.splitext(base)
        base = f"{stem}_{pixel.name}{suffix}"
    return os.path.join(folder, base)


def _layout(word: str, is_extension: bool, start: int, found: RawName) -> PixelFormat | None:
    if is_extension and word == "rgb":
        # The extension only says RGB; a format in the name is more exact.
        return None if found.layout else PIXEL_FORMATS["rgb24"]
    if word == "gray" and not is_extension and start < found.spans.get("size", (start + 1,))[0]:
        return None  # gray_wolf_1920x1080.yuv
    try:
        return pixel_format(word) if len(word) > 2 and word[0].isalpha() else None
    except UsageError:
        return None


def _is_plain(pixel: PixelFormat) -> bool:
    """Whether a depth beside this format's name, as in yuv420p_10bit, changes it."""
    return (
        pixel.depth == 8 and pixel.planes in (("y",), ("y", "u", "v")) and bool(_chroma_text(pixel))
    )


def _chroma_text(pixel: PixelFormat) -> str | None:
    if pixel.family != "yuv":
        return "400" if pixel.family == "gray" else None
    return next((text for text, sub in _CHROMAS.items() if sub == (pixel.sub_x, pixel.sub_y)), None)
