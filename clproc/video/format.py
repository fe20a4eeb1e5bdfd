"""Everything that is known of a stream's pictures."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

from clproc.video.pixels import PixelFormat

MAX_SIDE = 16384

type FieldOrder = Literal["progressive", "tff", "bff"]

# Where a chroma sample lies among the luma samples it covers: 0 on the first, 1 on the last.
CHROMA_LOCATIONS = {
    "left": (0.0, 0.5),
    "center": (0.5, 0.5),
    "topleft": (0.0, 0.0),
    "top": (0.5, 0.0),
    "bottomleft": (0.0, 1.0),
    "bottom": (0.5, 1.0),
}


@dataclass(frozen=True)
class Mastering:
    """An HDR10 mastering display: CIE xy of red, green, blue and white, and cd/m2."""

    chromaticities: tuple[tuple[float, float], ...]
    min_luminance: float
    max_luminance: float


@dataclass(frozen=True)
class VideoFormat:
    """Tags are spelled as ffmpeg prints them, and always hold a value: see `guessed`."""

    width: int
    height: int
    pixel: PixelFormat
    rate: Fraction
    matrix: str
    """For RGB and grey too, where it is the matrix that a conversion to YUV uses."""
    range: Literal["tv", "pc"]
    primaries: str
    transfer: str
    chroma_loc: str = "left"
    sar: Fraction = Fraction(1)
    field_order: FieldOrder = "progressive"
    guessed: frozenset[str] = frozenset()
    """The names of the fields above that the input did not state."""
    mastering: Mastering | None = None
    light_level: tuple[int, int] | None = None
    """MaxCLL and MaxFALL, in cd/m2."""
    peak: float = 1.0
    """Of floats: the first frame's largest finite colour sample, if that is above 1."""
    premultiplied: bool = False
    """Whether the colours are multiplied by alpha already, as an EXR's are."""

    @property
    def interlaced(self) -> bool:
        return self.field_order != "progressive"

    @property
    def hdr(self) -> bool:
        return self.transfer in ("smpte2084", "arib-std-b67")

    @property
    def is_scene_linear(self) -> bool:
        """Whether it is light with no limits, as in an EXR: 1 is white, and 0.18 mid-grey."""
        return self.pixel.is_float and self.transfer == "linear"

    @property
    def exceeds_white(self) -> bool:
        """By more than half floats round by."""
        return self.is_scene_linear and self.peak > 1.001

    @property
    def is_bt2020_or_hdr(self) -> bool:
        is_wide_matrix = self.matrix.startswith(("bt2020", "ictcp"))
        return self.hdr or self.primaries == "bt2020" or is_wide_matrix

    @cached_property
    def plane_bytes(self) -> tuple[int, ...]:
        return self.pixel.plane_bytes(self.width, self.height)

    @property
    def frame_bytes(self) -> int:
        return sum(self.plane_bytes)

    def channel_size(self, channel: str) -> tuple[int, int]:
        return self.pixel.channel_size(channel, self.width, self.height)

    def siting(self, channel: str) -> tuple[float, float]:
        """The position of a channel's first sample, in luma pixels from the first luma sample."""
        across, down = self.pixel.subsampling(channel)
        x, y = CHROMA_LOCATIONS[self.chroma_loc]
        return x * (across - 1), y * (down - 1)

    def tagged(self, **tags: object) -> "VideoFormat":
        """A copy in which these fields are stated, and no longer guessed."""
        return replace(self, guessed=self.guessed - set(tags), **tags)  # type: ignore[arg-type]

    def guessed_again(self) -> "VideoFormat":
        """What an input leaves out follows from what it states: PQ and HLG come in BT.2020, and
        ICtCp has no SDR form."""
        if not self.is_bt2020_or_hdr:
            return self
        matrix = (
            "bt2020nc" if "matrix" in self.guessed and self.pixel.family != "rgb" else self.matrix
        )
        primaries = "bt2020" if "primaries" in self.guessed else self.primaries
        is_pq = matrix == "ictcp" and "transfer" in self.guessed
        transfer = "smpte2084" if is_pq else self.transfer
        return replace(self, matrix=matrix, primaries=primaries, transfer=transfer)

    def describe(self) -> str:
        colour = f"{self.matrix}/{self.primaries}/{self.transfer}"
        extras = [f"SAR {self.sar}"] * (self.sar != 1) + [self.field_order] * self.interlaced
        size = f"{self.width}x{self.height} {self.pixel.name}"
        return ", ".join([size, f"{self.rate} frames/s", self.range, colour, *extras])


def guess_matrix(width: int, height: int) -> str:
    """What a player takes untagged video of this size to be."""
    return "bt709" if width >= 1280 or height > 576 else "smpte170m"


def usual_range(pixel: PixelFormat) -> Literal["tv", "pc"]:
    return "pc" if pixel.family == "rgb" or pixel.is_float else "tv"


def untagged(width: int, height: int, pixel: PixelFormat, rate: Fraction) -> VideoFormat:
    """The format of video that states nothing else; `tagged` adds what it does state."""
    return VideoFormat(
        width,
        height,
        pixel,
        rate,
        matrix=guess_matrix(width, height),
        range=usual_range(pixel),
        primaries="bt709",
        transfer="linear" if pixel.is_float else "bt709",
        premultiplied=pixel.is_float and pixel.alpha,
        guessed=frozenset(
            {"matrix", "range", "primaries", "transfer", "chroma_loc", "sar", "field_order"}
        ),
    )
