"""The two example kernels."""

from pathlib import Path

import numpy as np

from tests.reference.catalog import reference
from tests.reference.frames import by_field, on_rgb, on_yuv, shifted

_SAMPLES = Path(__file__).resolve().parents[2] / "samples"


def _posterize(frame, steps):
    def stepped(rgb):
        whole, fraction = np.divmod(rgb * steps, 1)
        ramp = np.clip((fraction - 0.4) / 0.2, 0, 1)
        return (whole + ramp**2 * (3 - 2 * ramp)) / steps

    return on_rgb(frame, stepped)


def _emboss(frame, depth):
    def relief(rows, field):
        return rows + depth * (shifted(rows, 1, 1) - shifted(rows, -1, -1))

    return on_yuv(frame, lambda yuv: yuv.each(lambda y, _: by_field(yuv.video, y, relief), "y"))


@reference(f'"{_SAMPLES}/emboss.cl",depth=0.7', f'"{_SAMPLES}/posterize.cl",steps=3')
def kernel(frame, file, **values):
    return {"emboss": _emboss, "posterize": _posterize}[file.stem](frame, **values)
