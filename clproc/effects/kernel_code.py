"""Turns a user's kernel into text that can share a program with clproc's and with others'."""

import hashlib
import re
from collections.abc import Container
from functools import cache
from string import Template

from clproc.effects.c_tokens import Token, declared, members, tokens_of
from clproc.effects.kernel_files import POSITION, KernelFile
from clproc.plan.calls import Argument, Call, Code
from clproc.plan.foreign import line_directive, private_name
from clproc.resources import data_folder

_MOST_UNROLLED = 8
"""The radius beyond which unrolled loops take too long to compile."""
_DOUBLE = re.compile(r"(\d+\.\d*|\.\d+)([eE][+-]?\d+)?|\d+[eE][+-]?\d+")
_PER_PIXEL = Template("""
INLINE void $name($parameters) {
    float $arrays;
    $to_rgb
    $before
    FOR_LANES(lane) $pixel($values);
    $after
    $from_rgb
}""")
_NEIGHBOURHOOD = Template("""
INLINE vf $name(Tile tile, int x, int y, $parameters) {
    float results[LANES];
    FOR_LANES(lane) results[lane] = $pixel($values);
    return READ_LANES(__private, float, results);
}""")


@cache
def _own_macros() -> frozenset[str]:
    """Unlike clproc's other names, these would reach into a user's functions."""
    texts = (path.read_text(encoding="utf-8") for path in data_folder("kernels").rglob("*.cl"))
    found = {name for text in texts for name in re.findall(r"#\s*(?:define|ifdef) (\w+)", text)}
    return frozenset(found | {"LANES", "GROUP_X", "GROUP_Y"})


def _isolated(text: str, tag: str, provided: dict[str, str], hidden: Container[Token] = ()) -> str:
    """The text, line for line, with names of its own. `provided` replaces those that it lacks."""
    tokens = tokens_of(text)
    code = [token for token in tokens if token.kind != "comment"]
    own, in_structs = declared(code), members(code)

    def rewritten(token: Token) -> str:
        if token.kind == "comment" or token in hidden:
            return " " + ("\\\n" if token.directive else "\n") * token.text.count("\n")
        if token.text in _own_macros() or (token.text in own and token not in in_structs):
            return private_name(token.text, tag)
        if _DOUBLE.fullmatch(token.text):  # Doubles are slow on most GPUs, and missing on some.
            return token.text + "f"
        return token.text if token in in_structs else provided.get(token.text, token.text)

    parts, end = [], 0
    for token in tokens:
        parts += [text[end : token.start], rewritten(token)]
        end = token.start + len(token.text)
    return "".join(parts)


@cache
def _scalar_maths() -> Code:
    """clproc's maths once more, for one lane, as user_math.cl needs it."""
    files = [data_folder("kernels") / name for name in ("basics.cl", "lanes.cl", "math.cl")]
    parts = ["#define LANES 1", *(file.read_text(encoding="utf-8") for file in files)]
    return Code(_isolated("\n".join(parts), "0", {}))


def _provided(kernel: KernelFile) -> dict[str, str]:
    if not kernel.named("Area"):
        return {}
    provided = {"Area": "UserArea", "at": "user_at", "RADIUS": "1"}
    # Only an innermost loop is vectorised, and that must be the one over the lanes.
    if kernel.radius <= _MOST_UNROLLED and all(token.text != "unroll" for token in kernel.tokens):
        provided["for"] = "UNROLLED for"
    return provided


def _passed(kernel: KernelFile) -> dict[str, str]:
    """The arguments that come from the host, and their types."""
    kinds = kernel.arguments.items()
    return {n: kind for n, kind in kinds if kind in ("int", "float") and n not in ("column", "row")}


def _wrapper(kernel: KernelFile, tag: str, channels: str) -> str:
    """A function over the lanes, as a stage calls it, around the user's scalar one."""
    passed = _passed(kernel)
    values = {name: f"value{number}" for number, name in enumerate(passed)}
    parameters = [f"{passed[name]} {value}" for name, value in values.items()]
    parts: dict[str, str] = {}
    if areas := kernel.named("Area"):
        template, parameters = _NEIGHBOURHOOD, ["int fields", "int field", *parameters]
        values[areas[0]] = f"user_area(tile, x + lane, y, {kernel.radius})"
        values |= {"column": "tile.x + x + lane", "row": "(tile.y + y) * fields + field"}
    else:
        leading = [f"vf *{c}" for c in channels] + ["Spot at"] * is_positional(kernel)
        leading += ["Affine to_rgb", "Affine from_rgb"] * ("r" in channels)
        template, parameters = _PER_PIXEL, leading + parameters
        values |= {c: f"{c}s + lane" for c in kernel.named("float *")}
        values |= {"column": "at.x + lane", "row": "at.row"}
        parts["arrays"] = ", ".join(f"{c}s[LANES]" for c in channels)
        parts["before"] = " ".join(f"WRITE_LANES(__private, float, {c}s, *{c});" for c in channels)
        parts["after"] = " ".join(f"*{c} = READ_LANES(__private, float, {c}s);" for c in channels)
        # Here rather than in stages of their own, between which chroma would be averaged.
        for way in ("to_rgb", "from_rgb"):
            parts[way] = f"transform(r, g, b, {way});" * ("r" in channels)
    return template.substitute(
        parts,
        name=f"user_{tag}",
        parameters=", ".join(parameters),
        pixel=private_name("pixel", tag),
        values=", ".join(values[name] for name in kernel.arguments),
    )


def is_positional(kernel: KernelFile) -> bool:
    return any(name in kernel.arguments for name in POSITION)


def kernel_call(
    kernel: KernelFile, values: dict[str, Argument], channels: str = "", *leading: Argument
) -> Call:
    """`channels` names the stage's planes, for a per-pixel function."""
    # One file used twice gives the same text, which a program holds once.
    tag = hashlib.sha256(ascii((kernel.path, kernel.text)).encode()).hexdigest()[:12]
    parts = [
        "BEGIN_USER_CODE",
        line_directive(str(kernel.path)),
        _isolated(kernel.text, tag, _provided(kernel), kernel.defaults) + "\n",
        line_directive("clproc"),
        "END_USER_CODE",
        _wrapper(kernel, tag, channels),
    ]
    files = ("effects/user.cl", _scalar_maths(), "effects/user_math.cl", Code("\n".join(parts)))
    return Call(files, f"user_{tag}", *leading, *(values[name] for name in _passed(kernel)))
