"""The matrices between Y'CbCr and R'G'B', as 3x4 arrays whose last column is an offset."""

import numpy as np
from numpy.typing import NDArray

from clproc.errors import UsageError
from clproc.video.format import VideoFormat

type Matrix = NDArray[np.float64]

# The weights of red and blue in luma, from ITU-T H.273.
LUMA_WEIGHTS = {
    "bt709": (0.2126, 0.0722),
    "bt470bg": (0.299, 0.114),
    "smpte170m": (0.299, 0.114),
    "fcc": (0.30, 0.11),
    "smpte240m": (0.212, 0.087),
    "bt2020nc": (0.2627, 0.0593),
}

THROUGH_LIGHT = ("bt2020c", "chroma-derived-c", "ictcp")
"""These are no matrices on R'G'B'. Still, a grey is its signal with no chroma."""

IDENTITY: Matrix = np.eye(3, 4)


def affine(linear: Matrix, offset: Matrix | float = 0.0) -> Matrix:
    return np.column_stack([linear, np.broadcast_to(offset, 3)])


def compose(*steps: Matrix) -> Matrix:
    """The one matrix that applies these in turn."""
    total = IDENTITY
    for step in steps:
        total = step @ np.vstack([total, [0, 0, 0, 1]])
    return total


def inverse(matrix: Matrix) -> Matrix:
    linear = np.linalg.inv(matrix[:, :3]).astype(np.float64)
    return affine(linear, -linear @ matrix[:, 3])


def rgb_to_yuv(matrix: str) -> Matrix:
    if matrix == "ycgco":
        return affine(np.array([[1, 2, 1], [-1, 2, -1], [2, 0, -2]]) / 4)
    if matrix not in LUMA_WEIGHTS:
        raise UsageError(
            f"cannot convert colours that are coded with the matrix {matrix}; "
            "if that tag is wrong, give the right one with --matrix"
        )
    red, blue = LUMA_WEIGHTS[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    rows = [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    return affine(np.array(rows))


def from_rgb(video: VideoFormat) -> Matrix:
    """From R'G'B' to the video's own three planes."""
    return IDENTITY if video.pixel.family == "rgb" else rgb_to_yuv(video.matrix)


def to_rgb(video: VideoFormat) -> Matrix:
    """From the video's own three planes to R'G'B'."""
    return inverse(from_rgb(video))
