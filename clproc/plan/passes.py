"""A compiled chain, as the device runs it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from clproc.plan.calls import Code, Cube, Table, Timed
from clproc.plan.target import Target
from clproc.video.format import VideoFormat


class Buffer(NamedTuple):
    """A plane of the input or output slot, or a temp buffer, and of which frame."""

    kind: Literal["input", "output", "temp"]
    number: int
    frame: int = 0
    written: bool = False


type Value = bytes | Buffer | Table | Cube | Timed


class Launch(NamedTuple):
    kernel: str
    values: tuple[Value, ...]
    global_size: tuple[int, int]
    local_size: tuple[int, int]
    name: str
    """Launches that serve the same effects, such as one for each plane, form a named pass."""


@dataclass
class Temp:
    size: int
    timeline: int
    """Whose frames it holds."""
    frames: int = 1
    """More than one where the next timeline looks across frames."""


@dataclass
class Segment:
    """The launches that make one frame of a timeline from frames of the timeline before."""

    gives: int = 1
    behind: int = 0
    ahead: int = 0
    launches: list[Launch] = field(default_factory=list)


@dataclass
class Plan:
    input: VideoFormat
    output: VideoFormat
    target: Target
    files: list[str | Code]
    """What the kernels' text needs before it, in order."""
    kernels: str
    segments: list[Segment]
    temps: list[Temp]
    bursts: bool = False
    """Whether one launch can make several frames, as it can if none depends on its time."""
