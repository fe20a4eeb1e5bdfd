"""A call of an OpenCL C function, and the kinds of argument that it can take.

A plain float, an int or a tuple of four floats is a kernel argument too, so that changing it
costs no rebuild.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from clproc.plan.coding import Coding


class Const(NamedTuple):
    """An int that is compiled in, so that loops unroll and branches fold. Use few values."""

    value: int


@dataclass(frozen=True, eq=False)
class Level:
    """A value for a plane of this coding: a float in C, which is its code in a plan on codes."""

    value: float
    coding: Coding


@dataclass(frozen=True, eq=False)
class Affine:
    """A 3x4 matrix, whose last column is an offset: `Affine` in C."""

    matrix: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Table:
    """`__global const int *` if the values are whole numbers by type, else `float`."""

    values: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Cube:
    """Colours indexed [blue, green, red, channel], with four channels: `CUBE` in C."""

    values: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Sheet:
    """A two-dimensional array of floats, as a `Plane` in C. It is never split into fields."""

    values: NDArray[Any]


type Scan = Literal["tagged", "swapped", "progressive"]
"""A frame's own field order, beside the one that its video is tagged with."""


class Moment(NamedTuple):
    """The frame that a pass is making."""

    number: int
    seconds: float
    """Since the first frame."""
    before: int
    after: int
    """How many of the neighbours that the pass asked for exist, on each side."""
    scans: tuple[Scan, Scan, Scan] = ("tagged",) * 3
    """Of the frame that it is made from, between those of its two neighbours."""


@dataclass(frozen=True, eq=False)
class Timed:
    """A float, or an int if `whole`, that the host works out for each frame."""

    value: Callable[[Moment], float]
    whole: bool = False


@dataclass(frozen=True, eq=False)
class PerField:
    """A value of one kind for the top field, and another for the bottom field."""

    top: "Argument"
    bottom: "Argument"


type Argument = (
    float | tuple[float, ...] | Const | Level | Affine | Table | Cube | Sheet | Timed | PerField
)


@dataclass(frozen=True)
class Code:
    """OpenCL C that comes from elsewhere than the kernels folder."""

    text: str


class Call:
    """`function`, from `files` under kernels/. Its arguments follow those that its stage gives."""

    def __init__(
        self, files: str | tuple[str | Code, ...], function: str, *arguments: Argument
    ) -> None:
        self.files = (files,) if isinstance(files, str) else files
        self.function = function
        self.arguments = arguments
