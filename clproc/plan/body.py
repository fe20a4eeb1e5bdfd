"""Writes the statements of fused stages: loads, calls and stores for one vector of lanes."""

from collections.abc import Callable, Sequence

from clproc.plan.calls import Call
from clproc.plan.coding import Channel
from clproc.plan.passes import Buffer
from clproc.plan.signature import Place, Signature
from clproc.plan.stages import Flat, Input, Output, PerPixel, Plane, Sampled, Size, Stage, View


class Body:
    """Each plane is an array of vectors: one, or a whole block's where the plane is the finer.

    The skeleton provides `at`, and with a block also `x`, `y` and the finer planes' `size`.
    `whole` is as in planes.cl. If it `turns`, it runs in skeletons/turned.cl after `before`.
    """

    def __init__(
        self,
        signature: Signature,
        place_of: Callable[[Plane], Place],
        block: Size = (1, 1),
        coarse: Size | None = None,
        *,
        whole: bool = False,
        turns: bool = False,
    ) -> None:
        self._signature, self._place_of = signature, place_of
        self._block, self._coarse = block, coarse
        self._whole, self._turns = whole, turns
        self.before: list[str] = []
        self._names: dict[Plane, str] = {}
        self._arrays = 0
        self.lines: list[str] = []

    def _is_fine(self, plane: Plane) -> bool:
        return self._block != (1, 1) and plane.size != self._coarse

    def _array(self, fine: bool) -> str:
        self._arrays += 1
        self.lines.append(f"vf v{self._arrays}[{self._block[0] * self._block[1] if fine else 1}];")
        return f"v{self._arrays}"

    def _for_each(self, fine: bool, *statements: str, hint: str = "UNROLLED") -> None:
        across, down = self._block
        if fine:
            spot = f"block_spot(x, y, k, {across}, {down}, size, field, {self._whole:d})"
            loop = f"{hint} for (int k = 0; k < {across * down}; k++)"
            self.lines.append(f"{loop} {{ const Spot at = {spot}; {' '.join(statements)} }}")
        else:
            self.lines.append(" ".join(statements).replace("[k]", "[0]"))

    def define(self, plane: Plane, expression: str) -> None:
        fine = self._is_fine(plane)
        self._names[plane] = self._array(fine)
        self._for_each(fine, f"{self._names[plane]}[k] = {expression};")

    def value(self, plane: Plane) -> str:
        """The array that holds a plane, loaded now if no stage of this kernel made it."""
        if plane not in self._names:
            if isinstance(plane.stage, Flat):
                self.define(plane, self._signature.argument(float(plane.stage.value)))
            else:
                memory, codes = self._read(plane)
                self.define(plane, f"normalised({memory}, raw({memory}, {codes}))")
        return self._names[plane]

    def _memory(self, plane: Plane) -> str:
        return self._signature.plane(self._place_of(plane))

    def _read(self, plane: Plane) -> tuple[str, str]:
        """The C for a plane in memory, and for its codes at `at`."""
        place = self._place_of(plane)
        if self._turns and place.is_turned:
            memory, rows = self._signature.plane(place.transposed()), f"rows{len(self.before)}"
            file = "code_turning.cl" if self._signature.on_codes else "resample.cl"
            load = self._signature.call(Call(file, "load_turned"), memory, "x, first", rows)
            self.before.append(f"vf {rows}[LANES]; {load};")
            return memory, f"float_bits({rows}[y - first])"
        memory = self._memory(plane)
        return memory, f"{'codes_inside' if self._whole else 'load_codes'}({memory}, at.x, at.y)"

    def compute(self, stages: Sequence[Stage]) -> None:
        for stage in stages:
            if isinstance(stage, PerPixel):
                self._per_pixel(stage)
            elif isinstance(stage, Sampled):
                sources = map(self._memory, stage.inputs)
                self.define(stage.plane, self._signature.call(stage.call, *sources, "at"))
            elif isinstance(stage, Output):
                self._output(stage)

    def keep(self, planes: Sequence[Plane]) -> None:
        """Stores planes as they are, for later kernels."""
        for plane in planes:
            value = self.value(plane)
            temp = self._signature.plane(self._place_of(plane), written=True)
            self._for_each(
                self._is_fine(plane), f"store_codes({temp}, at, float_bits({value}[k]));"
            )

    def _per_pixel(self, stage: PerPixel) -> None:
        fine = self._is_fine(stage.inputs[0])
        shape = "{}, {}".format(*self._block)
        copies, statements = [], []
        for plane in stage.inputs:
            value, copy = self.value(plane), self._array(fine)
            copies.append(copy)
            if fine == self._is_fine(plane):
                statements.append(f"{copy}[k] = {value}[k];")
            else:
                self.lines.append(f"spread({value}[0], {copy}, {shape});")
        for call, count in stage.steps:
            copies += [self._array(fine) for _ in range(count - len(copies))]
            leading = [f"&{copy}[k]" for copy in copies[:count]] + ["at"] * stage.positional
            self._for_each(
                fine, *statements, self._signature.call(call, *leading) + ";", hint="EFFECT_LOOP"
            )
            statements = []
        for plane, copy in zip(stage.planes, copies, strict=False):
            if fine == self._is_fine(plane):
                self._names[plane] = copy
            else:
                left = "INT_MAX" if self._whole else f"size.x - x * {self._block[0]}"
                self.define(plane, f"averaged({copy}, {shape}, {left})")

    def _rounded(self, value: str, channel: Channel, dithered: bool) -> str:
        scale, bias, largest, shift, infinity = channel.coding
        if infinity:
            return f"float_bits({value})"
        coding = self._signature.argument((scale, bias, largest, 0))
        rounding = "dither(at)" if dithered and channel.letter != "a" else "0.5f"
        return f"(quantised({value}, {coding}, {rounding}) << {shift})"

    def _codes(self, plane: Plane, channel: Channel, dithered: bool) -> str:
        """A plane that is only moved keeps its codes, and never becomes floats."""
        if isinstance(plane.stage, Input | View) and self._place_of(plane).coding == channel.coding:
            return self._read(plane)[1]
        return self._rounded(f"{self.value(plane)}[k]", channel, dithered)

    def _output(self, stage: Output) -> None:
        samples = []
        for plane, channel in zip(stage.inputs, stage.channels, strict=True):
            if stage.block != (1, 1) and channel.letter == "y":
                # YUYV: each group of four bytes holds two neighbouring luma samples.
                luma = self.value(plane)
                second = f"{luma}[{int(self._is_fine(plane))}]"
                for half, later in (("evens", 0), ("odds", 2)):
                    codes = self._rounded(f"{half}({luma}[0], {second})", channel, stage.dithered)
                    samples.append((codes, channel.skip + later))
            else:
                samples.append((self._codes(plane, channel, stage.dithered), channel.skip))
        channel, plane = max(zip(stage.channels, stage.inputs, strict=True), key=_group_bytes)
        place = Place.of_channel(Buffer("output", channel.plane), channel)
        if channel.group in (1, 2, 4):
            word = " | ".join(f"{codes} << {8 * skip}" for codes, skip in samples)
            samples, place = [(word, 0)], place._replace(sample_bytes=channel.group)
        for codes, skip in samples:
            memory = self._signature.plane(place._replace(skip=skip), written=True)
            self._for_each(self._is_fine(plane), f"store_codes({memory}, at, {codes});")


def _group_bytes(pair: tuple[Channel, Plane]) -> int:
    return pair[0].group
