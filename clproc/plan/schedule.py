"""Cuts a graph of stages into kernels, storing as few planes between them as it can."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from clproc.plan.columns import column_chunk
from clproc.plan.signature import PLANE_BYTES, argument_bytes
from clproc.plan.stages import (
    Across,
    Flat,
    Input,
    Output,
    PerPixel,
    Plane,
    Sampled,
    Stage,
    View,
    Window,
)
from clproc.plan.target import Target

# Bounds a kernel's time to compile, however long the chain is.
MOST_FUSED = 8
# Of a kernel's arguments: its sizes, and loading and storing four planes.
_FIXED_BYTES = 32 + 8 * PLANE_BYTES


@dataclass
class Fused:
    """The stages of one kernel, in order."""

    stages: list[Stage]
    anchor: Stage | None
    """The stage that needs a skeleton of its own, if one does."""
    stores: list[Plane]
    """What later kernels read from a temp buffer."""


def in_order(ends: Iterable[Stage]) -> list[Stage]:
    """These stages and all that they need, each after its inputs."""
    done: dict[Stage, None] = {}
    pending = list(ends)[::-1]
    while pending:
        waiting = [plane.stage for plane in pending[-1].inputs if plane.stage not in done]
        if waiting:
            pending += waiting[::-1]
        else:
            done[pending.pop()] = None
    return list(done)


def _own_bytes(stage: Stage) -> int:
    calls = [call for call, _ in stage.steps] if isinstance(stage, PerPixel) else []
    if isinstance(stage, Sampled | Window):
        calls = [stage.call, *filter(None, [getattr(stage, "prepare", None)])]
    sources = 0 if isinstance(stage, PerPixel | Output) else len(stage.inputs) - 1
    arguments = [argument for call in calls for argument in call.arguments]
    return max(sources, 0) * PLANE_BYTES + sum(map(argument_bytes, arguments))


class _Scheduler:
    """Gives each stage the earliest level at which it can run, and fuses within a level."""

    def __init__(self, outputs: Sequence[Output], target: Target) -> None:
        self.target = target
        self.order = in_order(outputs)
        self.users: dict[Stage, set[Stage]] = defaultdict(set)
        for stage in self.order:
            for plane in stage.inputs:
                self.users[plane.stage].add(stage)
        self.level: dict[Stage, int] = {}
        self.fused: dict[Stage, list[Stage]] = {}
        self.stored: dict[Plane, None] = {}
        for stage in self.order:
            self._place(stage)

    def is_anchor(self, stage: Stage) -> bool:
        if isinstance(stage, Across):
            return column_chunk(stage, self.target) > 0
        return isinstance(stage, Window)

    def _upstream(self, stage: Stage) -> list[Stage]:
        """A stage, and all that is fused in before it."""
        found = [stage]
        for current in found:
            found += [earlier for earlier in self.fused[current] if earlier not in found]
        return found

    def _has_room(self, stages: Iterable[Stage]) -> bool:
        """Whether their arguments fit in one kernel's."""
        return _FIXED_BYTES + sum(map(_own_bytes, stages)) <= self.target.parameter_bytes

    def _is_anchored(self, stage: Stage) -> bool:
        return any(map(self.is_anchor, self._upstream(stage)))

    def _is_private(self, stage: Stage) -> bool:
        """Whether it serves one user alone, so that it can wait for that user's kernel."""
        return all(len(self.users[s]) == 1 and not self.is_anchor(s) for s in self._upstream(stage))

    def _fits_a_load(self, stage: Stage, anchor: Stage) -> bool:
        """A window loads past the edges, where only work that ignores position is still right."""

        def fits(earlier: Stage) -> bool:
            if isinstance(earlier, PerPixel):
                return (
                    len(earlier.sizes) == 1 and earlier.block == (1, 1) and not earlier.positional
                )
            return isinstance(anchor, Across)

        return self._is_private(stage) and all(map(fits, self._upstream(stage)))

    def _candidates(self, stage: Stage) -> list[Stage]:
        """The inputs that could share a kernel with this stage."""
        producers = dict.fromkeys(plane.stage for plane in stage.inputs)
        inputs = [
            producer
            for producer in producers
            if not isinstance(producer, Input | Flat | View)
            and len(self._upstream(producer)) < MOST_FUSED * len(producer.sizes)
        ]
        if not self._has_room({stage}.union(*map(self._upstream, inputs))):
            return []
        if self.is_anchor(stage):
            return [producer for producer in inputs if self._fits_a_load(producer, stage)]
        if isinstance(stage, View | Sampled):
            return []
        assert isinstance(stage, PerPixel | Output)
        if len(stage.sizes) <= 1 and stage.block == (1, 1):
            for producer in inputs:
                alone = len(producers) == 1 or isinstance(stage, PerPixel)
                if alone and self._is_anchored(producer) and len(self.users[producer]) == 1:
                    return [producer]
        return [producer for producer in inputs if not self._is_anchored(producer)]

    def _place(self, stage: Stage) -> None:
        candidates = self._candidates(stage) if stage.inputs else []
        needs_memory = isinstance(stage, View | Sampled) and not self.is_anchor(stage)
        loadable = (Input, View) if needs_memory else (Input, View, Flat)
        computed = [plane for plane in stage.inputs if not isinstance(plane.stage, loadable)]
        later = {plane.stage for plane in computed if plane.stage not in candidates}
        level = max((self.level[p.stage] + (p.stage in later) for p in stage.inputs), default=0)
        self.level[stage] = level
        self.fused[stage] = [s for s in candidates if self.level[s] == level or self._is_private(s)]
        for plane in computed:
            if plane.stage not in self.fused[stage]:
                self.stored[plane] = None

    def _groups(self) -> list[list[Stage]]:
        group_of: dict[Stage, list[Stage]] = {}
        for stage in self.order:
            is_leaf = isinstance(stage, Input | View | Flat)
            if is_leaf and stage.plane not in self.stored:
                continue
            group = [stage]
            for earlier in self.fused[stage]:
                if earlier not in group:
                    group += group_of[earlier]
            group_of.update(dict.fromkeys(group, group))
        return list({id(group): group for group in group_of.values()}.values())

    def kernels(self) -> list[Fused]:
        # Small independent kernels over planes of one size, such as U and V, share a launch.
        shared: dict[tuple[object, ...], list[Stage]] = {}
        for number, group in enumerate(self._groups()):
            last = group[0]
            sizes = {size for s in group for size in s.sizes or [p.size for p in s.inputs]}
            level = max(self.level[stage] for stage in group)
            plain = len(sizes) == 1 and len(group) < MOST_FUSED
            plain = plain and self._has_room(group * 4) and not any(map(self.is_anchor, group))
            plain = plain and all(s.block == (1, 1) for s in group if isinstance(s, Output))
            kind = (*sizes, last.interlaced) if plain else number
            shared.setdefault((last.timeline.number, level, kind), []).extend(group)
        kernels = []
        for key in sorted(shared, key=lambda key: key[:2]):
            members = set(shared[key])
            stages = [stage for stage in self.order if stage in members]
            anchor = next(filter(self.is_anchor, stages), None)
            kernels.append(Fused(stages, anchor, [p for p in self.stored if p.stage in members]))
        return kernels


def schedule(outputs: Sequence[Output], target: Target) -> list[Fused]:
    return _Scheduler(outputs, target).kernels()
