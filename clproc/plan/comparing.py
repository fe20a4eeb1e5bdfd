"""The plan that measures a pair of frames: its output is a record of totals for each tile."""

from dataclasses import replace
from string import Template
from typing import NamedTuple

import numpy as np

from clproc.plan.coding import channel_of
from clproc.plan.passes import Buffer, Launch, Plan, Segment
from clproc.plan.planner import FLOAT_FILES
from clproc.plan.signature import Place, Signature
from clproc.plan.target import Target
from clproc.video.format import VideoFormat
from clproc.video.pixels import planar_format

RECORD = np.dtype([("error", "<u8"), ("dissimilarity", "<f4")])
_CELL = 4
_CELL_BYTES = 16
# Tiles in cells. A CPU reads long rows fastest, and a GPU needs many tiles to fill its cores.
_WIDE_TILES, _SMALL_TILES = ((512, 24), (128, 12)), ((64, 16),)


class Measured(NamedTuple):
    """A channel that is compared."""

    letter: str
    samples: int
    windows: int
    first_record: int


def _constants(depth: int) -> tuple[float, float]:
    """C1 and C2 as x264 scales them for the sums over a window."""
    peak = 2**depth - 1
    return (0.01 * peak) ** 2 * 64, (0.03 * peak) ** 2 * 64 * 63


def comparison_plan(
    a: VideoFormat, b: VideoFormat, pair: VideoFormat, target: Target, template: str
) -> tuple[Plan, list[Measured]]:
    """A frame of `pair` is a's planes and then b's. It compares the channels that both have."""
    tiles = _WIDE_TILES if target.lanes > 1 else _SMALL_TILES
    columns, rows = next(t for t in tiles if t[0] * t[1] * _CELL_BYTES < target.local_bytes)
    names: dict[str, str] = {}
    launches, measured, records = [], [], 0
    for letter in (letter for letter in a.pixel.channels if letter in b.pixel.channels):
        signature = Signature(1)
        planes = [
            signature.plane(Place.of_channel(Buffer("input", before + channel.plane), channel))
            for before, channel in (
                (0, channel_of(a, letter)),
                (len(a.pixel.planes), channel_of(b, letter)),
            )
        ]
        signature.add("__global uint *", [Buffer("output", 0, written=True)], "totals")
        text = Template(template).safe_substitute(
            a=planes[0],
            b=planes[1],
            shift_a=a.pixel.shift,
            shift_b=b.pixel.shift,
            centre=2 ** (a.pixel.whole_depth - 1),
            constants=signature.argument(_constants(a.pixel.whole_depth)),
            first=signature.argument(records),
            columns=columns,
            rows=rows,
            planes="\n".join(signature.plane_lines),
            parameters=", ".join(signature.declarations),
        )
        width, height = a.channel_size(letter)
        across, down = -(-width // (_CELL * (columns - 1))), -(-height // (_CELL * (rows - 1)))
        items = across * target.group[0], down * target.group[1]
        name = names.setdefault(text, f"compare{len(names)}")
        launches.append(Launch(name, tuple(signature.values[0]), items, target.group, "compare"))
        windows = max(width // _CELL - 1, 0) * max(height // _CELL - 1, 0)
        measured.append(Measured(letter, width * height, windows, records))
        records += across * down
    output = replace(a, width=RECORD.itemsize, height=records, pixel=planar_format("gray", 8))
    kernels = "\n".join(text.replace("$name", name) for text, name in names.items())
    files = [*FLOAT_FILES, "compare.cl"]
    plan = Plan(pair, output, target, [*files], kernels, [Segment(launches=launches)], [])
    return plan, measured
