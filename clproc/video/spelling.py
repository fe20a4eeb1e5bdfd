"""Rates, times, ratios and tags as people type them. A bad number raises ValueError."""

import re
from fractions import Fraction

from clproc.video.colour_tags import tag_value
from clproc.video.rates import exact_rate

_DECIMAL = r"(?:\d{1,9}(?:\.\d{0,18})?|\.\d{1,18})"
_NAMED_RATES = {"ntsc": "30000/1001", "ntsc-film": "24000/1001", "pal": "25", "film": "24"}


def parse_ratio(text: str) -> Fraction:
    """A positive ratio: 10:11, 10/11 or 1.5."""
    match = re.fullmatch(rf"({_DECIMAL})(?:[/:]({_DECIMAL}))?", text.strip())
    if match is None:
        raise ValueError
    above, below = Fraction(match[1]), Fraction(match[2] or 1)
    if not above or not below:
        raise ValueError
    return above / below


def parse_rate(text: str) -> Fraction:
    """Frames a second. 23.976, 23.98, 29.97 and their like mean the exact rates over 1001."""
    rate = parse_ratio(_NAMED_RATES.get(text.strip().lower(), text))
    return exact_rate(rate) if "." in text else rate


def parse_time(text: str) -> Fraction:
    """Seconds, from 90.5, 1:30.5 or 0:01:30.5."""
    if not re.fullmatch(rf"(?:\d{{1,9}}:){{0,2}}{_DECIMAL}", text.strip()):
        raise ValueError
    seconds, *rest = map(Fraction, text.strip().split(":"))
    for part in rest:
        if part >= 60:
            raise ValueError("minutes and seconds run to 59")
        seconds = seconds * 60 + part
    return seconds


def parse_tag(tag: str, text: str) -> str:
    """A value of a colour tag, as ffmpeg prints it. 709, Rec.709 and BT.709 are all bt709."""
    return tag_value(tag, re.sub(r"(?i)^(rec|bt)?[. ]?(?=709|601|2020)", "bt", text.strip()))
