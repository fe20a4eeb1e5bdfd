"""Rates, times, ratios and tags as people type them. A bad value raises ValueError."""

import re
from collections.abc import Mapping
from fractions import Fraction

from clproc.video.format import CHROMA_LOCATIONS
from clproc.video.rates import exact_rate

MAX_RATE = 100_000
_DECIMAL = r"(?:\d{1,9}(?:\.\d{0,18})?|\.\d{1,18})"
_MAX_TERM = 2**31 - 1  # ffmpeg's rationals are pairs of 32-bit integers
_NAMED_RATES = {"ntsc": "30000/1001", "ntsc-film": "24000/1001", "pal": "25", "film": "24"}


def parse_ratio(text: str) -> Fraction:
    """A positive ratio: 10:11, 10/11 or 1.5."""
    match = re.fullmatch(rf"({_DECIMAL})(?:[/:]({_DECIMAL}))?", text.strip())
    if match is None:
        raise ValueError
    above, below = Fraction(match[1]), Fraction(match[2] or 1)
    if not above or not below or max((above / below).as_integer_ratio()) > _MAX_TERM:
        raise ValueError
    return above / below


def parse_rate(text: str) -> Fraction:
    """Frames a second. 23.976, 23.98, 29.97 and their like mean the exact rates over 1001."""
    rate = parse_ratio(_NAMED_RATES.get(text.strip().lower(), text))
    if rate > MAX_RATE:
        raise ValueError(f"the most is {MAX_RATE}")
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


def _spellings(aliases: Mapping[str, str]) -> dict[str, str]:
    return {word: name for name, others in aliases.items() for word in (name, *others.split())}


# Each maps every accepted spelling to the name that ffmpeg prints.
MATRICES = _spellings(
    {
        "bt709": "709 rec709",
        "smpte170m": "601 bt601 rec601 170m",
        "bt470bg": "470bg",
        "bt2020nc": "2020 bt2020 rec2020 bt2020ncl bt2020_ncl 2020_ncl",
        "smpte240m": "240m",
        "fcc": "",
    }
)
RANGES = _spellings({"tv": "limited mpeg", "pc": "full jpeg"})
PRIMARIES = _spellings(
    {
        "bt709": "709 rec709 srgb",
        "smpte170m": "601 bt601 rec601 170m ntsc",
        "bt470bg": "470bg pal",
        "bt470m": "",
        "smpte240m": "240m",
        "film": "",
        "bt2020": "2020 rec2020",
        "smpte431": "dci-p3",
        "smpte432": "p3 display-p3",
        "ebu3213": "jedec-p22",
    }
)
TRANSFERS = _spellings(
    {
        "bt709": "709 rec709",
        "smpte170m": "601 bt601 rec601 170m",
        "bt470m": "gamma22",
        "bt470bg": "gamma28",
        "smpte240m": "240m",
        "linear": "",
        "iec61966-2-1": "srgb iec61966_2_1",
        "iec61966-2-4": "xvycc iec61966_2_4",
        "bt2020-10": "bt2020_10bit 2020_10",
        "bt2020-12": "bt2020_12bit 2020_12",
        "smpte2084": "pq st2084",
        "arib-std-b67": "hlg",
    }
)
SITINGS = _spellings({**dict.fromkeys(CHROMA_LOCATIONS, ""), "center": "centre"})
FIELD_ORDERS = _spellings({"progressive": "prog", "tff": "tt top", "bff": "bb bottom"})
