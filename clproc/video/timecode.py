"""SMPTE timecode."""

import math
import re
from fractions import Fraction

_TIMECODE = re.compile(r"(\d\d):(\d\d):(\d\d)([:;.])(\d{2,3})")


def moved(timecode: str, rate: Fraction, seconds: Fraction, new_rate: Fraction) -> str | None:
    """The label, at `new_rate`, of the moment `seconds` after `timecode`, if that is a label."""
    match = _TIMECODE.fullmatch(timecode)
    if match is None or round(rate) < 1 or round(new_rate) < 1:
        return None
    minutes = int(match[1]) * 60 + int(match[2])
    drops = _dropped_a_minute(rate) if match[4] != ":" else 0
    frames = (minutes * 60 + int(match[3])) * round(rate) + int(match[5])
    frames += round(seconds * rate) - drops * (minutes - minutes // 10)

    whole = round(new_rate)
    frames = math.floor(frames * Fraction(whole, round(rate)))
    drops = _dropped_a_minute(new_rate) if drops else 0
    tens, rest = divmod(frames, 600 * whole - 9 * drops)
    frames += drops * (9 * tens + max(rest - drops, 0) // (60 * whole - drops))
    total, frame = divmod(frames, whole)
    clock = f"{total // 3600 % 24:02}:{total // 60 % 60:02}:{total % 60:02}"
    return f"{clock}{';' if drops else ':'}{frame:02}"


def _dropped_a_minute(rate: Fraction) -> int:
    """Drop-frame counting skips these labels in nine minutes of ten."""
    return round(rate) // 15 if round(rate) % 30 == 0 else 0
