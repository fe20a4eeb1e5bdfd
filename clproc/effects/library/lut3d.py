"""Colour look-up tables."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from clproc.effects.declare import Clip, effect
from clproc.effects.lut_files import Lut, Table1D, Table3D, load_lut
from clproc.effects.parameters import File, Number
from clproc.plan.calls import Affine, Call, Cube, Table
from clproc.plan.picture import COLOUR, Picture
from clproc.plan.stages import PerPixel, Plane
from clproc.video import colour
from clproc.video.format import VideoFormat

_FILES = ("cube.cl", "effects/lut3d.cl")


def _to_grid(table: Table1D | Table3D) -> colour.Matrix:
    low = np.array(table.low)
    scale = (len(table.values) - 1) / (np.array(table.high) - low)
    return colour.affine(np.diag(scale), -low * scale)


def _retagged(video: VideoFormat, lut: Lut, strength: float) -> VideoFormat:
    """A weakened table is blended with its input, which needs one matrix for both."""
    tags = {tag: value for tag, value in lut.tags.items() if tag != "matrix" or strength == 1}
    if tags.get("transfer", video.transfer) != video.transfer:
        video = replace(video, mastering=None, light_level=None)
    return video.tagged(**tags)


def _looked_up(picture: Picture, lut: Lut, video: VideoFormat) -> Picture:
    """The matrices to and from R'G'B' are folded into the tables' own."""
    entry, back = colour.to_rgb(picture.video), colour.from_rgb(video)
    steps = []
    if shaper := lut.shaper:
        to_grid, curves = colour.compose(entry, _to_grid(shaper)), Table(shaper.values.T)
        onward = Affine(colour.IDENTITY if lut.cube else back)
        call = Call(_FILES, "apply_curves", Affine(to_grid), curves, len(shaper.values), onward)
        steps.append((call, 3))
        entry = colour.IDENTITY
    if cube := lut.cube:
        values = cube.values @ np.pad(back[:, :3].T, ((0, 0), (0, 1))).astype(np.float32)
        to_grid, points = colour.compose(entry, _to_grid(cube)), len(values)
        steps += [
            (Call(_FILES, "enter_cube", Affine(to_grid), points), 4),
            (Call(_FILES, "find_path", points), 6),
            (Call(_FILES, "weigh_corners", Cube(values), points), 6),
        ]
    return picture.per_pixel(COLOUR, steps, video=video)


@effect(
    File("file", "A .cube or .3dl file."),
    Number("strength", 1, 0, 1, "How much of the change is applied."),
    example="samples/warm.cube",
    read_file=load_lut,
)
def lut3d(clip: Clip, file: Path, strength: float) -> Picture:
    """Applies a colour look-up table.

    Tetrahedral interpolation, on R'G'B' by the stream's matrix and range. Input outside the
    table's domain is clamped. Within it an identity table returns the input. A table from
    `bake` also gives the video the colour tags that its chain would.
    """
    before, lut = clip.picture, load_lut(file)
    if strength == 0:
        return before
    if before.video.is_scene_linear and "transfer" not in lut.tags:
        clip.messages.note(
            f"lut3d: {file.name} gets linear light, and is taken to give it. For a table made for "
            "video, put -e colorspace:transfer=bt709 first; for one from linear light to video, "
            "add --transfer bt709"
        )
    after = _looked_up(before, lut, _retagged(before.video, lut, strength))

    def weakened(plane: Plane, place: int) -> Plane:
        inputs = [plane, before.planes[place]]
        return PerPixel(Call(_FILES, "weaken", strength), inputs, results=1).plane

    return after if strength == 1 else after.each(after.colour, weakened)
