"""Lays labelled pictures out in a grid, and writes that as a PNG."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from clproc.media.atomic import atomic_output
from clproc.media.stills import write_png

# Neutral greys, which do not sway a judgement of colour.
_GROUND, _LABEL, _REMARK, _CHECKS = (32,) * 3, (240,) * 3, (150,) * 3, (102, 153)
_NARROWEST_CELL = 240


class Panel(NamedTuple):
    pixels: NDArray[np.uint8]
    """Height x width x RGB or RGBA."""
    label: str
    remark: str


def write_sheet(path: str, overwrite: bool, panels: Sequence[Panel]) -> None:
    """The panels run across and then down, each with its label above it."""
    width = max(_NARROWEST_CELL, *(panel.pixels.shape[1] for panel in panels))
    height = max(panel.pixels.shape[0] for panel in panels)
    text_size = max(12, width // 40)
    font, gap = ImageFont.load_default(text_size), text_size // 2
    labels = [_wrapped(panel, font, width) for panel in panels]
    line = text_size * 4 // 3
    heading = line * max(map(len, labels)) + gap // 2

    columns = math.ceil(math.sqrt(len(panels))) if len(panels) > 3 else len(panels)
    rows = math.ceil(len(panels) / columns)
    step = width + gap, heading + height + gap
    sheet = Image.new("RGB", (gap + columns * step[0], gap + rows * step[1]), _GROUND)
    draw = ImageDraw.Draw(sheet)
    for number, (panel, lines) in enumerate(zip(panels, labels, strict=True)):
        x, y = gap + number % columns * step[0], gap + number // columns * step[1]
        for row, text in enumerate(lines):
            draw.text((x, y + row * line), text, _LABEL, font)
        draw.text((x + width, y), panel.remark, _REMARK, font, anchor="ra")
        sheet.paste(_opaque(panel.pixels), (x, y + heading))
    with atomic_output(path, overwrite) as pending:
        write_png(pending, np.asarray(sheet))


def _wrapped(
    panel: Panel, font: ImageFont.FreeTypeFont | ImageFont.ImageFont, width: int
) -> list[str]:
    """The label's lines. The first leaves room for the remark."""
    lines, room = [""], width - font.getlength(f"  {panel.remark}")
    for word in panel.label.split():
        if font.getlength(lines[-1] + word) > room:
            lines, room = [*lines, ""], width
        for character in word:
            if font.getlength(lines[-1] + character) > room:
                lines.append("")
            lines[-1] += character
        lines[-1] += " "
    return lines


def _opaque(pixels: NDArray[np.uint8]) -> Image.Image:
    """What is transparent shows a chequerboard."""
    picture = Image.fromarray(pixels)
    if picture.mode == "RGB":
        return picture
    y, x = np.ogrid[: picture.height, : picture.width]
    board = Image.fromarray(np.array(_CHECKS, np.uint8)[(x // 8 + y // 8) % 2])
    return Image.alpha_composite(board.convert("RGBA"), picture)
