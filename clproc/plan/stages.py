"""Stages: the few kinds of work that effects are made of.

An effect joins stages into a graph of planes. Nothing is computed until the planner has cut the
whole chain's graph into passes. In interlaced video every stage but `View` works on one field at
a time, as if it were a frame of half the height.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from clproc.plan.calls import Argument, Call
from clproc.plan.coding import Channel

type Size = tuple[int, int]
type Steps = Sequence[tuple[Call, int]]
"""Calls, and how many values each takes: the inputs, and then scratch values that they share."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """A sequence of frames. A stage that looks across frames starts a new one."""

    number: int = 0
    gives: int = 1
    """Frames for each frame of the timeline before."""


class Stage:
    _serials = count()
    chooses = False
    """Whether each result is one of the samples that it reads, or a `Level`, found by place or by
    order alone. Its C must then compile with code_lanes.cl too."""

    def __init__(self, inputs: Sequence["Plane"], sizes: Sequence[Size], like: "Stage") -> None:
        self.inputs = tuple(inputs)
        self.sizes = tuple(sizes)
        self.timeline: Timeline = like.timeline
        self.interlaced: bool = like.interlaced
        self.serial = next(Stage._serials)
        self.label = ""
        """The effect that made it, which names its pass."""

    @property
    def planes(self) -> tuple["Plane", ...]:
        return tuple(Plane(self, number) for number in range(len(self.sizes)))

    @property
    def plane(self) -> "Plane":
        return Plane(self, 0)


class Plane(NamedTuple):
    """One result of a stage: a channel's normalised values, not yet computed."""

    stage: Stage
    number: int

    @property
    def size(self) -> Size:
        return self.stage.sizes[self.number]


class Input(Stage):
    """A channel of the source's frame."""

    chooses = True

    def __init__(self, channel: Channel, timeline: Timeline, interlaced: bool) -> None:
        self.timeline, self.interlaced = timeline, interlaced
        super().__init__((), [channel.size], self)
        self.channel = channel


class Flat(Stage):
    """The same value everywhere."""

    def __init__(self, value: float, size: Size, like: Plane) -> None:
        super().__init__((), [size], like.stage)
        self.value = value


class View(Stage):
    """A coordinate map, folded into the load of whatever reads it.

    The view's first sample is `origin` of the source. One step right in the view is a step of
    `across` there, and one step down is `down`. `frame` picks an earlier or later frame.
    """

    chooses = True

    def __init__(
        self,
        source: Plane,
        size: Size,
        origin: Size = (0, 0),
        across: Size = (1, 0),
        down: Size = (0, 1),
        frame: int = 0,
    ) -> None:
        super().__init__([source], [size], source.stage)
        self.origin, self.across, self.down, self.frame = origin, across, down, frame


def underlying(plane: Plane) -> Plane:
    """The plane whose memory a view shows."""
    while isinstance(plane.stage, View):
        plane = plane.stage.inputs[0]
    return plane


class PerPixel(Stage):
    """`void function(vf *value, ..., [Spot at,] arguments...)` changes values in place.

    It gets a pointer for each input, and `Spot` if it is `positional`; the first `results` of
    them are kept. Inputs smaller than the first are subsampled by `block`: see blocks.cl.

    Long work is faster on a CPU as `Steps`, each of which runs over a whole block in turn.
    """

    def __init__(
        self,
        call: Call | Steps,
        inputs: Sequence[Plane],
        *,
        results: int | None = None,
        block: Size = (1, 1),
        positional: bool = False,
    ) -> None:
        super().__init__(inputs, [plane.size for plane in inputs[:results]], inputs[0].stage)
        self.steps = [(call, len(inputs))] if isinstance(call, Call) else call
        self.positional = positional
        self.block = block if len({plane.size for plane in inputs}) > 1 else (1, 1)


def copied(plane: Plane) -> Plane:
    """The same values, as a stage's result: what needs them in memory has them stored first."""
    return PerPixel(Call("math.cl", "scale_and_offset", 1.0, 0.0), [plane]).plane


class Sampled(Stage):
    """`vf function(Plane source, ..., Spot at, arguments...)` loads what it likes.

    Best where the taps lie in one column, or are few. The sources are stored first.
    """

    def __init__(
        self, call: Call, sources: Sequence[Plane], size: Size, *, chooses: bool = False
    ) -> None:
        super().__init__(sources, [size], sources[0].stage)
        self.call, self.chooses = call, chooses


class Window(Stage):
    """`vf function(Tile tile, int x, int y, arguments...)` reads a neighbourhood: see tiles.cl.

    The tile has a layer for each source, and then `scratch` more. Before the function runs,
    `void prepare(Tile tile, arguments...)` may fill those, with the whole work-group.
    """

    def __init__(
        self,
        call: Call,
        sources: Sequence[Plane],
        radius: Size,
        *,
        prepare: Call | None = None,
        scratch: int = 0,
        chooses: bool = False,
    ) -> None:
        super().__init__(sources, [sources[0].size], sources[0].stage)
        self.call, self.radius, self.prepare, self.scratch = call, radius, prepare, scratch
        self.chooses = chooses


class Across(Sampled):
    """Resamples each row. A CPU has a skeleton for it, which needs to know the reach."""

    def __init__(
        self, source: Plane, width: int, first: Argument, weights: Argument, taps: Argument
    ) -> None:
        call = Call("resample.cl", "resample_across", first, weights, taps, width)
        super().__init__(call, [source], (width, source.size[1]))


class Output(Stage):
    """Rounds channels and stores them in one plane of the sink's frame."""

    chooses = True

    def __init__(
        self, inputs: Sequence[Plane], channels: Sequence[Channel], block: Size, dithered: bool
    ) -> None:
        super().__init__(inputs, (), inputs[0].stage)
        self.channels, self.block, self.dithered = tuple(channels), block, dithered
