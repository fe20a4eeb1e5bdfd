"""The output options, declared once for the command line and for a preset's `[output]` table."""

import re
import shlex
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from clproc.effects.encoder_settings import Words, added_args, carried_to
from clproc.effects.parameters import Choice, Number, Parameter, Parsed, Switch, Text
from clproc.errors import UsageError
from clproc.media.describing import named_pixel
from clproc.video.spelling import parse_rate

type Settings = Mapping[str, Any]
"""Checked values by name, for only the options that were given."""

ENCODER_SETTINGS = ("codec", "crf", "encoder_args")


def pixel_format_parameter(name: str, help: str) -> Parameter[str]:
    def parse(text: str) -> str:
        pixel, full_range = named_pixel(text)
        return pixel.name.replace("yuv", "yuvj") if full_range else pixel.name

    return Parsed(name, None, parse, "a pixel format", help)


def rate_parameter(name: str, help: str) -> Parameter[Fraction]:
    return Parsed(name, None, parse_rate, "a rate such as 25, 29.97 or 24000/1001", help)


def _extension(text: str) -> str:
    if not re.fullmatch(r"\.?[A-Za-z0-9]{1,8}", text):
        raise ValueError
    return text.removeprefix(".")


EXTENSION = Parsed("ext", None, _extension, "an extension such as mp4", "The outputs' type.")

_ENCODER_ARGS: Parameter[Words] = Parsed(
    "encoder_args",
    None,
    lambda text: tuple(shlex.split(text)),
    "ffmpeg options",
    "More options for ffmpeg's encoder, such as '-preset slow'. They add to a preset's.",
)
_ENCODER_ARGS.added = added_args

OUTPUT_PARAMETERS: tuple[Parameter[Any], ...] = (
    pixel_format_parameter("out_pix_fmt", "Pixel format to write. Default: the input's."),
    Choice("dither", None, ("auto", "none"), "auto dithers when the output has fewer bits."),
    rate_parameter("out_fps", "Frame rate to write, by dropping or repeating frames."),
    Text("codec", None, "ffmpeg's name for the encoder. Default: one that suits the extension."),
    Number("crf", None, 0, 63, "Quality; lower is better. Default: visually transparent."),
    Switch("lossless", None, "FFV1 in .mkv. Audio is never made lossy."),
    _ENCODER_ARGS,
    Text("audio", None, "auto copies what players can play, and converts the rest."),
    Choice(
        "metadata",
        None,
        ("keep", "no-location", "none"),
        "Default: no-location, which keeps all but the GPS position.",
    ),
)


def merge_settings(earlier: Settings, later: Settings) -> dict[str, Any]:
    """`later` wins, over the same option and over one that it contradicts. Arguments add up."""
    merged = dict(earlier)
    if later.get("lossless"):
        if "crf" in later:
            raise UsageError("lossless output has no crf; give one of the two")
        for name in ENCODER_SETTINGS:
            merged.pop(name, None)
        if merged.get("audio") not in ("none", "copy"):
            merged.pop("audio", None)
    elif "codec" in later or "crf" in later:
        merged.pop("lossless", None)
    if "codec" in later:
        merged = carried_to(later["codec"], merged)
    if "encoder_args" in later:
        words = added_args(merged.get("encoder_args", ()), later["encoder_args"])
        later = {**later, "encoder_args": words}
    return merged | dict(later)
