"""What a user may say about the input and the output. None means "not said"."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

from clproc.video.format import FieldOrder

X264_PRESET_PATTERN = r"(ultra|super|very)?fast|faster|medium|(very)?slow|slower|placebo"


@dataclass(frozen=True)
class InputOptions:
    size: tuple[int, int] | None = None
    pix_fmt: str | None = None
    fps: Fraction | None = None
    matrix: str | None = None
    range: Literal["tv", "pc"] | None = None
    primaries: str | None = None
    transfer: str | None = None
    chroma_loc: str | None = None
    sar: Fraction | None = None
    field_order: FieldOrder | None = None
    start: Fraction | None = None
    duration: Fraction | None = None
    start_frame: int | None = None
    frames: int | None = None
    salvage: bool = False


@dataclass(frozen=True)
class OutputOptions:
    out_pix_fmt: str | None = None
    dither: Literal["auto", "none"] = "auto"
    out_fps: Fraction | None = None
    codec: str | None = None
    crf: float | None = None
    lossless: bool = False
    encoder_args: tuple[str, ...] = ()
    audio: str = "auto"
    metadata: Literal["keep", "no-location", "none"] = "no-location"
    encoder_is_preset: bool = field(default=False, compare=False)
    """No flag chose the encoder or its settings, so an output that has none may ignore them."""
    pixel_is_preset: bool = field(default=False, compare=False)
    """`out_pix_fmt` is no flag's, so it gives way to the codec, and to a raw output's name."""
