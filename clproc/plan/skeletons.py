"""Fits a kernel's statements into one of kernels/skeletons, and sizes its launch."""

from collections.abc import Callable, Mapping
from string import Template
from typing import NamedTuple

from clproc.errors import UsageError
from clproc.plan.body import Body
from clproc.plan.columns import SPAN, column_chunk
from clproc.plan.schedule import Fused, in_order
from clproc.plan.signature import Place, Signature, field_rows
from clproc.plan.stages import Across, Output, PerPixel, Plane, Size, Stage, Window
from clproc.plan.target import Target


class Kernel(NamedTuple):
    text: str
    """With `$name` where its name goes."""
    signature: Signature
    launches: list[tuple[int, Size, Size]]
    """For each field that has rows: its number, the global size and the local size."""


def _steps(length: int, step: int) -> int:
    return -(-length // step)


def _tile_size(window: Window, target: Target) -> tuple[int, int, int]:
    """The largest useful tile that fits in local memory: its width, height and pitch."""
    layers = len(window.inputs) + window.scratch
    margin = _steps(window.radius[0], target.lanes) * target.lanes
    if target.lanes > 1:
        choices = [(512, 64), (256, 64), (256, 32), (128, 32), (64, 32), (64, 16), (32, 8), (16, 8)]
        # Little work is bound by the caches, and a thin margin lets a tile fit in the first.
        if layers <= 2 and window.radius[1] <= 3:
            choices.insert(0, (512, 8) if window.radius[1] <= 1 else (256, 16))
    else:
        choices = [(64, 32), (32, 32), (32, 16), (32, 8), (16, 8), (8, 8)]
    for floats, height in choices:
        width = floats * 4 // target.value_bytes
        pitch = width + 2 * margin
        samples = layers * pitch * (height + 2 * window.radius[1])
        if samples * target.value_bytes <= target.local_bytes:
            return width, height, pitch
    raise UsageError(
        f"{window.label}: this device has too little local memory for so wide a window"
    )


class KernelWriter:
    def __init__(self, fused: Fused, place_of: Callable[[Plane], Place], target: Target) -> None:
        self._fused, self._place_of, self._target = fused, place_of, target
        self._signature = Signature(2 if fused.stages[-1].interlaced else 1, target.on_codes)

    def write(self, templates: Mapping[str, str]) -> Kernel:
        anchor = self._fused.anchor
        if isinstance(anchor, Window):
            return self._window(anchor, templates["window"])
        if isinstance(anchor, Across):
            return self._columns(anchor, templates["columns"])
        return self._rows(templates)

    def _filled(
        self, template: str, size: Size, covers: Size, local: Size, **parts: object
    ) -> Kernel:
        """`covers` is how much of `size` one work-group makes."""
        signature = self._signature
        signature.add_size("size", size)
        launches = []
        for field in signature.fields:
            if rows := field_rows(size[1], field, len(signature.fields)):
                groups = _steps(size[0], covers[0]), _steps(rows, covers[1])
                launches.append((field, (groups[0] * local[0], groups[1] * local[1]), local))
        text = Template(template).safe_substitute(
            parts,
            parameters=", ".join(signature.declarations),
            planes="\n".join(signature.plane_lines),
        )
        return Kernel(text, signature, launches)

    def _is_whole(self, width: int, part: int) -> bool:
        """Whether each `part` of a row holds a vector, as planes.cl needs. A GPU gains nothing."""
        return 1 < self._target.lanes <= (width % part or part)

    def _rows(self, templates: Mapping[str, str]) -> Kernel:
        stages, target = self._fused.stages, self._target
        sizes = sorted({size for s in stages for size in s.sizes or [p.size for p in s.inputs]})
        joint = [stage for stage in stages if isinstance(stage, PerPixel | Output)]
        sizes = sorted({*sizes, *(plane.size for stage in joint for plane in stage.inputs)})
        block = max((stage.block for stage in joint), default=(1, 1)) if sizes[1:] else (1, 1)
        (width, height), fields = sizes[0], len(self._signature.fields)
        whole = self._is_whole(width, width) and sizes[-1] == (width * block[0], height * block[1])
        whole = whole and (block[1] == 1 or height % fields == 0)
        band = target.lanes // 4 if target.on_codes else target.lanes  # rows turned at once
        turns = whole and block == (1, 1) and fields == 1 and height >= band
        body = Body(self._signature, self._place_of, block, sizes[0], whole=whole, turns=turns)
        body.lines.append(f"const Spot at = spot(x, y, coarse, field, {whole:d});")
        body.compute(stages)
        body.keep(self._fused.stores)
        self._signature.add_size("coarse", sizes[0])
        rows = 64 if body.before else 8 if target.lanes > 1 else 2
        across = sizes[-1][0] if target.lanes > 1 else target.group[0] * block[0]
        return self._filled(
            templates["turned" if body.before else "rows"],
            sizes[-1],
            (across, target.group[1] * rows * block[1]),
            target.group,
            blocks=f"(size + (int2)({block[0] - 1}, {block[1] - 1})) / (int2){block}",
            rows=rows,
            band=band,
            whole=int(whole),
            fill="\n".join(body.before),
            body="\n".join(body.lines),
        )

    def _before(self, anchor: Stage, puts: list[str], whole: bool = False) -> str:
        """The statements that give the anchor its inputs."""
        needed = set(in_order([anchor]))
        fill = Body(self._signature, self._place_of, whole=whole)
        fill.compute([s for s in self._fused.stages if s in needed and s is not anchor])
        for put, plane in zip(puts, anchor.inputs, strict=True):
            fill.lines.append(put.format(f"{fill.value(plane)}[0]"))
        return "\n".join(fill.lines)

    def _after(self, anchor: Stage, result: str, whole: bool) -> str:
        needed = set(in_order([anchor]))
        body = Body(self._signature, self._place_of, whole=whole)
        body.define(anchor.plane, result)
        body.compute([stage for stage in self._fused.stages if stage not in needed])
        body.keep(self._fused.stores)
        return "\n".join(body.lines)

    def _window(self, window: Window, template: str) -> Kernel:
        width, height, pitch = _tile_size(window, self._target)
        puts = [f"put(layer(tile, {n}), i, j, {{}});" for n in range(len(window.inputs))]
        prepare = window.prepare and self._signature.call(window.prepare, "tile") + "; SYNC;"
        whole = self._is_whole(window.sizes[0][0], width)
        fill = self._before(window, puts)
        read = [name for name in self._signature.planes.values() if f"({name}," in fill]
        return self._filled(
            template,
            window.sizes[0],
            (width, height),
            self._target.group,
            whole=int(whole),
            fill=fill,
            fill_inside=self._before(window, puts, whole) if whole else "",
            body=self._after(window, self._signature.call(window.call, "tile", "i", "j"), whole),
            expect=" ".join(f"expect({name}, at.x, at.y + 6);" for name in read),
            prepare=prepare or "",
            layers=len(window.inputs) + window.scratch,
            layer_size=pitch * (height + 2 * window.radius[1]),
            pitch=pitch,
            radius_x=window.radius[0],
            radius_y=window.radius[1],
            tile_width=width,
            tile_height=height,
        )

    def _columns(self, across: Across, template: str) -> Kernel:
        self._signature.files.update(dict.fromkeys(across.call.files))
        first, weights, taps = map(self._signature.argument, across.call.arguments[:3])
        chunk = column_chunk(across, self._target)
        whole = self._is_whole(across.sizes[0][0], chunk)
        puts = ["turned[x - from + j] = {};"]
        return self._filled(
            template,
            across.sizes[0],
            (chunk, self._target.lanes),
            (1, 1),
            whole=int(whole),
            fill=self._before(across, puts),
            fill_inside=self._before(across, puts, whole=True),
            width=self._signature.argument(across.inputs[0].size[0]),
            body=self._after(across, "block[j]", whole),
            first=first,
            weights=weights,
            taps=taps,
            span=SPAN,
            chunk=self._signature.argument(chunk),
        )
