"""A few kinds of work, with one thing changed at a time: size, format, length or route."""

from dataclasses import replace
from typing import Any

from benchmarks.clips import HD, SD, UHD, Size
from benchmarks.effect_rows import GRADE, effect_row

_WORK = (GRADE, *map(effect_row, ("gblur", "scale", "procamp")))
# Rows that share a clip stand together, so that each clip is made once.
_VARIANTS: dict[str, dict[str, Any]] = {
    "360p": {"size": SD},
    "1080p": {"size": HD},
    "2160p": {"size": UHD},
    "short": {"frames": 50},
    "batch": {"via": "batch"},
    "pipe": {"via": "pipe"},
    "odd": {"size": Size(1437, 1079)},
    "yuv422p10le": {"pix_fmt": "yuv422p10le"},
    "nv12": {"pix_fmt": "nv12"},
}

FORMATS = tuple(
    replace(row, name=f"{row.name}/{variant}", **changes)
    for variant, changes in _VARIANTS.items()
    for row in _WORK
)
