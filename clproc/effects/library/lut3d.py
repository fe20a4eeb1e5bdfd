"""Colour look-up tables."""

from pathlib import Path

import numpy as np

from clproc.effects.declare import Clip, effect
from clproc.effects.lut_files import Lut, Table1D, Table3D, load_lut
from clproc.effects.parameters import File, Number
from clproc.plan.calls import Affine, Argument, Call, Cube, Table
from clproc.plan.picture import COLOUR, Picture
from clproc.plan.stages import PerPixel, Plane
from clproc.video import colour
from clproc.video.format import VideoFormat

_FILES = ("cube.cl", "effects/lut3d.cl")


def _to_grid(table: Table1D | Table3D) -> colour.Matrix:
    low = np.array(table.low)
    scale = (len(table.values) - 1) / (np.array(table.high) - low)
    return colour.affine(np.diag(scale), -low * scale)


def lut_call(lut: Lut, video: VideoFormat) -> Call:
    """The matrices to and from R'G'B' are folded into the tables' own."""
    entry, back = colour.to_rgb(video), colour.from_rgb(video)
    arguments: list[Argument] = []
    if lut.shaper:
        arguments += [Affine(colour.compose(entry, _to_grid(lut.shaper)))]
        arguments += [Table(lut.shaper.values.T), len(lut.shaper.values)]
        entry = colour.IDENTITY
    if not lut.cube:
        return Call(_FILES, "apply_curves", *arguments, Affine(back))
    values = lut.cube.values @ np.pad(back[:, :3].T, ((0, 0), (0, 1))).astype(np.float32)
    arguments += [Affine(colour.compose(entry, _to_grid(lut.cube))), Cube(values), len(values)]
    return Call(_FILES, "apply_shaped_cube" if lut.shaper else "apply_cube", *arguments)


@effect(
    File("file", "A .cube or .3dl file."),
    Number("strength", 1, 0, 1, "How much of the change is applied."),
    example="samples/warm.cube",
)
def lut3d(clip: Clip, file: Path, strength: float) -> Picture:
    """Applies a colour look-up table.

    Tetrahedral interpolation, on R'G'B' by the stream's matrix and range. Input outside the
    table's domain is clamped. Within it an identity table returns the input.
    """
    before, lut = clip.picture, load_lut(file)
    if strength == 0:
        return before
    after = before.per_pixel(COLOUR, lut_call(lut, before.video))

    def weakened(plane: Plane, place: int) -> Plane:
        inputs = [plane, before.planes[place]]
        return PerPixel(Call(_FILES, "weaken", strength), inputs, results=1).plane

    return after if strength == 1 else after.each(after.colour, weakened)
