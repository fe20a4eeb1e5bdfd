"""Runs a chain of colour effects over a grid of R'G'B' values, which makes it a table."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import override

import numpy as np
from numpy.typing import NDArray

from clproc.effects.declare import Step
from clproc.effects.lut_files import TABLE_TAGS
from clproc.errors import UsageError
from clproc.media.memory import MemoryDestination, MemorySource
from clproc.messages import Messages
from clproc.pipeline.compiling import apply_chain, plan_for
from clproc.pipeline.engine import Engine
from clproc.pipeline.run import Prepared, execute
from clproc.plan.calls import Call
from clproc.plan.convert import converted
from clproc.plan.dependence import dependence
from clproc.plan.picture import COLOUR, Picture
from clproc.video.format import VideoFormat, untagged
from clproc.video.pixels import PixelFormat, planar_format

# A table keeps values outside 0..1, as the chain does: the output's codes span this much each way.
_REACH = 8
_BITS = 24
# Any will do: an effect that needs one is refused.
_DURATION = Fraction(3600)


class _Wide(PixelFormat):
    """Samples of four bytes, which kernels load as floats and store as whole codes."""

    @property
    @override
    def sample_bytes(self) -> int:
        return 4


_WIDE_RGB = _Wide("grid", "rgb", _BITS, ("r", "g", "b"))


def _video(width: int, height: int, tags: Mapping[str, str]) -> VideoFormat:
    """The video that the chain sees: 4:4:4, and by default BT.709, or BT.2020 if it is HDR."""
    video = untagged(width, height, planar_format("yuv", 16), Fraction(25)).tagged(**tags)
    return replace(video, matrix=tags.get("matrix", "bt709")).guessed_again()


def _why_not(picture: Picture) -> str | None:
    if kind := dependence(picture):
        return f"depends on {kind}"
    return "makes pixels transparent" if picture.video.pixel.alpha else None


def _refuse_all_but_colour(
    chain: Sequence[Step], grid: VideoFormat, tags: Mapping[str, str]
) -> None:
    """An effect may pass some video unchanged or turn it down, so several kinds are tried."""
    videos = [_video(16, 16, tags), _video(7680, 4320, tags).tagged(field_order="tff"), grid]
    refused: dict[int, str] = {}
    for video in videos:
        picture = Picture.read(video)
        for number, step in enumerate(chain):
            with suppress(UsageError):
                result = apply_chain(picture, [step], _DURATION, Messages())
                if reason := _why_not(result):
                    refused.setdefault(number, f"{step.effect.name} {reason}")
                else:
                    picture = result
    if refused:
        reasons = ", and ".join(dict.fromkeys(refused[number] for number in sorted(refused)))
        raise UsageError(
            f"a LUT only maps each colour to another, but {reasons}; "
            "bake the colour effects alone, and run the rest beside lut3d"
        )


def baked(
    chain: Sequence[Step], points: int, tags: Mapping[str, str], engine: Engine, messages: Messages
) -> tuple[NDArray[np.float64], dict[str, str]]:
    """The table as [blue, green, red, 3], and the colour tags that the chain changes.

    `tags` are the grid's matrix, primaries and transfer, if stated.
    """
    video = _video(points**2, points, tags)
    _refuse_all_but_colour(chain, video, tags)
    source = replace(video, pixel=_WIDE_RGB, range="pc")
    picture = apply_chain(converted(Picture.read(source), video), chain, _DURATION, messages)
    output = replace(picture.video, pixel=_WIDE_RGB, range="pc")
    picture = converted(picture, output)
    squeeze = Call("math.cl", "scale_and_offset", 0.5 / _REACH, 0.5)
    for place in COLOUR:
        picture = picture.per_pixel([place], squeeze)

    grid = np.indices((points,) * 3)[::-1] / (points - 1)
    frames, result = MemorySource(source, [grid.astype("=f4").tobytes()]), MemoryDestination(output)
    plan = plan_for(source, picture, output, False, engine.device.target)
    execute(Prepared(frames, result, plan, engine.device))
    codes = np.frombuffer(result.data[0], "=i4").reshape(grid.shape)
    values = (codes / (2**_BITS - 1) - 0.5) * 2 * _REACH
    if np.allclose(values, grid, rtol=0, atol=1e-5):
        messages.warn(
            "the table changes no colour; if it is for HDR video, say so with --transfer pq or hlg"
        )
    after = {tag: getattr(output, tag) for tag in TABLE_TAGS}
    changed = {tag: value for tag, value in after.items() if value != getattr(video, tag)}
    return np.asarray(np.moveaxis(values, 0, -1)), changed
