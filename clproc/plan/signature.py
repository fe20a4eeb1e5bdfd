"""A kernel's parameters: their declarations in C, and their values for each field."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from clproc.plan.calls import (
    Affine,
    Argument,
    Call,
    Code,
    Const,
    Cube,
    Level,
    PerField,
    Sheet,
    Table,
    Timed,
)
from clproc.plan.coding import Channel, Coding
from clproc.plan.passes import Buffer, Value
from clproc.plan.stages import Size, View

PLANE_BYTES = 48
"""What a `Plane` takes in a kernel's arguments, with padding."""


class Place(NamedTuple):
    """Where a plane's samples lie: `Plane` in planes.cl."""

    buffer: Buffer | Table
    size: Size
    pitch: int
    stride: int
    offset: int = 0
    sample_bytes: int = 4
    group: int = 4
    skip: int = 0
    coding: Coding | None = None
    """None for values that a kernel kept."""
    frame_bytes: int = 0
    """To the same sample of a burst's next frame."""

    @staticmethod
    def of_values(buffer: Buffer | Table, size: Size, each: int = 4) -> "Place":
        """Values as the lanes hold them, of `each` bytes."""
        frame_bytes = each * size[0] * size[1] if isinstance(buffer, Buffer) else 0
        return Place(buffer, size, each * size[0], each, 0, each, each, frame_bytes=frame_bytes)

    @staticmethod
    def of_channel(buffer: Buffer, channel: Channel) -> "Place":
        _, _, size, pitch, sample_bytes, group, skip, coding = channel
        frame_bytes = min(pitch * size[1], 2**31 - 1)  # So large a frame is never in a burst.
        return Place(buffer, size, pitch, group, 0, sample_bytes, group, skip, coding, frame_bytes)

    def seen_through(self, view: View) -> "Place":
        def distance(step: Size) -> int:
            return step[0] * self.stride + step[1] * self.pitch

        assert isinstance(self.buffer, Buffer)
        return self._replace(
            buffer=self.buffer._replace(frame=self.buffer.frame + view.frame),
            size=view.sizes[0],
            offset=self.offset + distance(view.origin),
            stride=distance(view.across),
            pitch=distance(view.down),
        )

    @property
    def is_turned(self) -> bool:
        """Whether its columns, and not its rows, can be read as vectors."""
        return abs(self.pitch) == self.group != abs(self.stride) and self.group in (1, 2, 4)

    def transposed(self) -> "Place":
        return self._replace(size=self.size[::-1], pitch=self.stride, stride=self.pitch)

    def field(self, number: int, fields: int) -> "Place":
        """A plane of one row gives that row to both fields."""
        width, height = self.size
        return self._replace(
            size=(width, max(field_rows(height, number, fields), 1)),
            offset=self.offset + min(number, height - 1) * self.pitch,
            pitch=self.pitch * fields,
        )


def field_rows(height: int, field: int, fields: int) -> int:
    return (height - field + fields - 1) // fields


def ints(*values: int) -> bytes:
    return struct.pack(f"={len(values)}i", *values)


def floats(*values: float) -> bytes:
    return struct.pack(f"={len(values)}f", *values)


class Signature:
    def __init__(self, fields: int, on_codes: bool = False) -> None:
        self.fields, self.on_codes = range(fields), on_codes
        self.declarations: list[str] = []
        self.values: list[list[Value]] = [[] for _ in self.fields]
        self.planes: dict[Place, str] = {}
        self.plane_lines: list[str] = []
        self.files: dict[str | Code, None] = {}
        self.add("int2", [ints(fields, field) for field in self.fields], "field")

    def add(self, c_type: str, values: Sequence[Value], name: str = "") -> str:
        """A parameter with one value, or one for each field. Returns its name."""
        name = name or f"a{len(self.declarations)}"
        self.declarations.append(f"{c_type} {name}")
        for field in self.fields:
            self.values[field].append(values[field % len(values)])
        return name

    def add_size(self, name: str, size: Size) -> None:
        rows = [field_rows(size[1], field, len(self.fields)) for field in self.fields]
        self.add("int2", [ints(size[0], height) for height in rows], name)

    def plane(self, place: Place, *, written: bool = False, whole: bool = False) -> str:
        """The name of a `Plane` variable for this place."""
        if place in self.planes:
            return self.planes[place]
        name = self.planes[place] = f"p{len(self.planes)}"
        parts = [place] if whole else [place.field(f, len(self.fields)) for f in self.fields]
        # Two channels may be written into one buffer, which rules out `restrict` there.
        shared = written and place.group != place.sample_bytes
        pointer = f"__global {'' if written else 'const '}uchar *{'' if shared else 'restrict'}"
        scale, bias, _, shift, infinity = place.coding or Coding(1, 0, 0, 0)
        walk = {place.group: "FORWARD", -place.group: "BACKWARD"}.get(place.stride, "STRIDED")
        buffer = place.buffer
        arguments = [
            self.add(
                pointer,
                [buffer._replace(written=written) if isinstance(buffer, Buffer) else buffer],
            ),
            self.add("int4", [ints(p.offset, p.pitch, p.stride, p.frame_bytes) for p in parts]),
            self.add("int2", [ints(*part.size) for part in parts]),
            self.add("float2", [floats(infinity or 1 / (scale * 2**shift), -bias / scale)]),
            f"{place.sample_bytes}, {place.group}, {place.skip}, {walk}, {bool(infinity):d}",
        ]
        self.plane_lines.append(f"const Plane {name} = plane({', '.join(arguments)});")
        return name

    def call(self, call: Call, *leading: str) -> str:
        self.files.update(dict.fromkeys(call.files))
        return f"{call.function}({', '.join([*leading, *map(self.argument, call.arguments)])})"

    def argument(self, argument: Argument) -> str:
        """The C expression for an argument."""
        if isinstance(argument, PerField):
            if argument.top == argument.bottom:
                return self.argument(argument.top)
            (c_type, top), (_, bottom) = _typed(argument.top), _typed(argument.bottom)
            return self.add(c_type, [top, bottom])
        if isinstance(argument, Const):
            return str(argument.value)
        if isinstance(argument, Level):
            value = argument.coding.code(argument.value) if self.on_codes else argument.value
            return self.argument(float(value))
        if isinstance(argument, Affine):
            return f"affine({', '.join(self.argument(tuple(row)) for row in argument.matrix)})"
        if isinstance(argument, Sheet):
            height, width = argument.values.shape
            table = Table(argument.values.astype("float32", copy=False))
            return self.plane(Place.of_values(table, (width, height)), whole=True)
        c_type, given = _typed(argument)
        return self.add(c_type, [given])


def argument_bytes(argument: Argument) -> int:
    """The most that it adds to a kernel's arguments."""
    if isinstance(argument, Affine | Sheet):
        return PLANE_BYTES
    if isinstance(argument, tuple):
        return 0 if isinstance(argument, Const) else 4 * len(argument)
    return 4 if isinstance(argument, int | float | Level | Timed) else 8


def _typed(argument: Argument) -> tuple[str, Value]:
    if isinstance(argument, Table):
        element = "int" if argument.values.dtype.kind in "iu" else "float"
        return f"__global const {element} *restrict", argument
    if isinstance(argument, Cube):
        return "CUBE", argument
    if isinstance(argument, Timed):
        return "int" if argument.whole else "float", argument
    if isinstance(argument, Const):
        return "int", ints(argument.value)
    if isinstance(argument, tuple):
        return f"float{len(argument)}", floats(*argument)
    if isinstance(argument, int):
        return "int", ints(argument)
    assert isinstance(argument, float), argument
    return "float", floats(argument)
