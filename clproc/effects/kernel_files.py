"""Reads a user's kernel: what its `pixel` function takes says how it is to be run."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clproc.effects.c_tokens import SourceError, Token, macros, nested, tokens_of
from clproc.effects.parameters import REQUIRED, BadValueError, Integer, Number, Parameter
from clproc.errors import UsageError

MAX_RADIUS = 16
POSITION = ("column", "row", "width", "height")
GIVEN = {**dict.fromkeys(POSITION, "int"), "frame": "int", "time": "float"}
"""The arguments that clproc fills in, and their types."""

_ARGUMENT = re.compile(
    r"(?:const )?(?P<type>float \*|float|int|Area) (?P<name>\w+)(?: = (?P<default>.+))?"
)
_RANGE = re.compile(r"(?:(-?\d*\.?\d+)\s*\.\.\s*(-?\d*\.?\d+)[\s:,]*)?(.*)", re.DOTALL)
_FORMS = "void pixel(float *r, float *g, float *b) or float pixel(Area y)"


@dataclass(frozen=True)
class KernelFile:
    path: Path
    text: str
    tokens: Sequence[Token]
    arguments: dict[str, str]
    """The type of each argument of `pixel`, in order."""
    parameters: tuple[Parameter[Any], ...]
    defaults: frozenset[Token]
    """The tokens of `= value` among the arguments, which C does not have."""
    radius: int

    def named(self, c_type: str) -> list[str]:
        return [name for name, found in self.arguments.items() if found == c_type]


def load_kernel(path: Path) -> KernelFile:
    try:
        return _parse(path, path.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        raise UsageError(f"{path}: cannot read the kernel: {error.strerror}") from None
    except SourceError as error:
        raise UsageError(f"{path}:{error}") from None


def _parse(path: Path, text: str) -> KernelFile:
    if "\0" in text:
        raise SourceError(1, "this is not plain text; save the kernel as UTF-8")
    tokens = tokens_of(text)
    entry, groups = _entry(tokens)
    arguments: dict[str, str] = {}
    parameters, defaults = [], set[Token]()
    for group in groups:
        code = [token for token in group if token.kind != "comment"]
        line, words = (code or [tokens[entry]])[0].line, [token.text for token in code]
        match = _ARGUMENT.fullmatch(" ".join(words))
        if match is None:
            raise SourceError(line, "an argument of pixel must be a float *, Area, float or int")
        c_type, name, default = match.group("type", "name", "default")
        arguments[name] = c_type
        if name == "file" or GIVEN.get(name, c_type) != c_type or (name in GIVEN and default):
            raise SourceError(line, _reserved(name))
        if c_type in ("float", "int") and name not in GIVEN:
            comment = " ".join(token.text.strip("/* ") for token in group if token not in code)
            parameters.append(_parameter(name, c_type, default, comment, line))
            defaults.update(code[words.index("=") :] if default else ())
    kernel = KernelFile(
        path, text, tokens, arguments, tuple(parameters), frozenset(defaults), _radius(tokens)
    )
    _check_samples(kernel, tokens[entry - 1])
    return kernel


def _reserved(name: str) -> str:
    meaning = f"clproc gives it as plain `{GIVEN[name]} {name}`" if name in GIVEN else "it is taken"
    return f"a parameter cannot be called {name}, since {meaning}"


def _entry(tokens: Sequence[Token]) -> tuple[int, list[list[Token]]]:
    """The index of the function's name, and each argument with the comment that follows it."""
    outer = [index for index, around in nested(tokens) if not around]
    for name, opening, closing, body in zip(outer, outer[1:], outer[2:], outer[3:], strict=False):
        if [tokens[index].text for index in (name, opening, body)] == ["pixel", "(", "{"]:
            groups: list[list[Token]] = [[]]
            for token in tokens[opening + 1 : closing]:
                if token.text == ",":
                    groups.append([])
                elif token.kind == "comment" and not groups[-1] and len(groups) > 1:
                    groups[-2].append(token)
                else:
                    groups[-1].append(token)
            return name, groups
    raise SourceError(1, f"there is no function called pixel; write {_FORMS}")


def _parameter(
    name: str, c_type: str, default: str | None, comment: str, line: int
) -> Parameter[Any]:
    match = _RANGE.fullmatch(comment)
    assert match is not None  # every part of the pattern may be empty
    widest = 2**31 - 1 if c_type == "int" else math.inf
    low, high = (float(match[1]), float(match[2])) if match[1] else (-widest, widest)
    value: Any = default.replace(" ", "").removesuffix("f") if default else REQUIRED
    try:
        if c_type == "int":
            return Integer(name, value, int(low), int(high), match[3])
        return Number(name, value, low, high, match[3])
    except BadValueError as error:
        raise SourceError(line, f"the default of {error}") from None


def _radius(tokens: Sequence[Token]) -> int:
    index = macros(tokens).get("RADIUS")
    if index is None or not any(token.text == "Area" for token in tokens):
        return 1
    line = tokens[index].line
    value = "".join(t.text for t in tokens[index + 1 :] if t.line == line and t.kind != "comment")
    if value not in map(str, range(1, MAX_RADIUS + 1)):
        raise SourceError(line, f"RADIUS must be a whole number from 1 to {MAX_RADIUS}")
    return int(value)


def _check_samples(kernel: KernelFile, result: Token) -> None:
    channels, areas = set(kernel.named("float *")), kernel.named("Area")
    if areas and (channels or areas not in (["y"], ["plane"]) or result.text != "float"):
        forms = "float pixel(Area y) or float pixel(Area plane)"
        raise SourceError(result.line, f"a neighbourhood's function is {forms}")
    if not areas and not (channels and result.text == "void"):
        raise SourceError(result.line, f"write {_FORMS}")
    if not (channels <= set("rgba") or channels <= set("yuva")):
        raise SourceError(result.line, "name the pointers from r, g, b, a or else from y, u, v, a")
