"""How fast a GIF can play, and how often one or an APNG does, which ffmpeg does not carry over."""

import re
from fractions import Fraction

from clproc.media.decoding.probe import Probe

GIF_TICK = Fraction(1, 100)
GIF_LEAST_TICKS = 2
"""Players show a shorter frame for ten."""

# Both formats state the count before their first picture.
_HEAD_BYTES = 4 << 20
_COUNTS = {"gif": rb"\x0bNETSCAPE2\.0\x03\x01(..)", "apng": rb"\0\0\0\x08acTL....(....)"}
_FOR_EVER, _MOST = 0, 65535


def _plays(probe: Probe) -> int:
    container = probe.contents.container
    with open(probe.track.input.path, "rb") as file:
        stated = re.search(_COUNTS[container], file.read(_HEAD_BYTES), re.DOTALL)
    if stated is None:
        return 1
    if container == "apng":
        return int.from_bytes(stated[1])
    repeats = int.from_bytes(stated[1], "little")
    return repeats + 1 if repeats else _FOR_EVER


def looping_options(probe: Probe, muxer: str) -> dict[str, str]:
    """For the gif or apng muxer. Only an input that is an animation needs any."""
    if probe.contents.container not in _COUNTS:
        return {}
    plays = _plays(probe)
    if muxer == "apng":
        return {"plays": str(min(plays, _MOST))}
    return {"loop": str({_FOR_EVER: 0, 1: -1}.get(plays, min(plays - 1, _MOST)))}
