"""The kinds of parameter that an effect can declare, and how each reads what a user wrote."""

import enum
import math
import os
import re
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from typing import override

from clproc.errors import UsageError, unknown
from clproc.video.colour_tags import TAG_VALUES
from clproc.video.format import MAX_SIDE
from clproc.video.spelling import parse_tag


class Required(enum.Enum):
    REQUIRED = "required"


REQUIRED = Required.REQUIRED
"""The default of a parameter that must be given. A default of None makes one optional."""

type TextDefault = str | Required | None


class BadValueError(UsageError):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)
        self.name, self.problem = name, problem

    @override
    def __str__(self) -> str:
        return f"{self.name} {self.problem}"


class Parameter[T](ABC):
    """One setting of an effect. Its values pickle, and equal values have the same repr."""

    added: Callable[[T, T], T] | None = None
    """For a flag whose repeats add up: the value of an earlier and a later one together."""

    def __init__(self, name: str, default: object, kind: str, help: str) -> None:
        self.name = name
        self.help = help
        self.kind = kind
        """The type and range in a few words, such as "a number from 0 to 4"."""
        self.default_text: str | None = None
        """The default as a user would type it, where there is one."""
        self.default: T | Required | None
        if default is None or default is REQUIRED:
            self.default = default
        else:
            self.default_text = _as_text(default)
            self.default = self.parse(self.default_text)

    @property
    def required(self) -> bool:
        return self.default is REQUIRED

    def parse(self, value: object, folder: Path | None = None) -> T:
        """Checks command-line text or a TOML value. `folder` is that of the preset, if any."""
        try:
            return self._read(_as_text(value), folder)
        except ValueError as error:
            cause = f" ({error})" if str(error) else ""
            found = reprlib.Repr()
            found.maxstring = 120
            problem = f"must be {self.kind}, not {found.repr(value)}{cause}"
            raise BadValueError(self.name, problem) from None

    @abstractmethod
    def _read(self, text: str, folder: Path | None) -> T:
        """Raises ValueError, with a cause only where `kind` does not already say it."""


def _as_text(value: object) -> str:
    """A TOML value means what the same characters mean on the command line."""
    if not isinstance(value, str | int | float):
        raise ValueError
    return str(value).lower() if isinstance(value, bool) else str(value)


def _number(text: str, low: float, high: float) -> float:
    try:
        number = float(text)
    except ValueError:
        raise ValueError from None
    if not (math.isfinite(number) and low <= number <= high):
        raise ValueError
    return number


class Number(Parameter[float]):
    def __init__(
        self, name: str, default: float | Required | None, low: float, high: float, help: str
    ) -> None:
        self.low, self.high = low, high
        bounded = math.isfinite(low) or math.isfinite(high)
        kind = f"a number from {low:g} to {high:g}" if bounded else "a number"
        super().__init__(name, default, kind, help)

    @override
    def _read(self, text: str, folder: Path | None) -> float:
        return _number(text, self.low, self.high) + 0.0  # -0.0 becomes 0.0, for a stable repr


class Integer(Parameter[int]):
    def __init__(
        self,
        name: str,
        default: int | Required | None,
        low: int,
        high: int,
        help: str,
        odd: bool = False,
    ) -> None:
        self.low, self.high, self.odd = low, high, odd
        kind = f"{'an odd' if odd else 'a whole'} number from {low} to {high}"
        super().__init__(name, default, kind, help)

    @override
    def _read(self, text: str, folder: Path | None) -> int:
        number = _number(text, self.low, self.high)
        if not number.is_integer() or (self.odd and number % 2 == 0):
            raise ValueError
        return int(number)


class Choice(Parameter[str]):
    def __init__(
        self, name: str, default: TextDefault, choices: tuple[str, ...], help: str
    ) -> None:
        self.choices = choices
        super().__init__(name, default, f"one of {', '.join(choices)}", help)

    @override
    def _read(self, text: str, folder: Path | None) -> str:
        for choice in self.choices:
            if choice.lower() == text.strip().lower():
                return choice
        raise ValueError


class Tag(Choice):
    """A colour tag such as "matrix": any usual spelling gives the name that ffmpeg prints."""

    def __init__(
        self, tag: str, default: TextDefault, help: str, among: Container[str] | None = None
    ) -> None:
        names = tuple(name for name in TAG_VALUES[tag] if among is None or name in among)
        super().__init__(tag, default, names, help)

    @override
    def _read(self, text: str, folder: Path | None) -> str:
        return super()._read(parse_tag(self.name, text), folder)


class Switch(Parameter[bool]):
    def __init__(self, name: str, default: bool | None, help: str) -> None:
        super().__init__(name, default, "true or false", help)

    @override
    def _read(self, text: str, folder: Path | None) -> bool:
        word = text.strip().lower()
        if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            raise ValueError
        return word in ("true", "yes", "on", "1")


class Size(Parameter[tuple[int, int]]):
    """Width and height. With `automatic`, one of them may be -1 or -2."""

    def __init__(
        self, name: str, default: tuple[int, int] | TextDefault, help: str, automatic: bool = False
    ) -> None:
        self.automatic = automatic
        kind = f"WxH, each from 1 to {MAX_SIDE}" + ", or one of them -1 or -2" * automatic
        if isinstance(default, tuple):
            default = f"{default[0]}x{default[1]}"
        super().__init__(name, default, kind, help)

    @override
    def _read(self, text: str, folder: Path | None) -> tuple[int, int]:
        match = re.fullmatch(r"\s*(-?\d{1,9})\s*[xX\u00d7:]\s*(-?\d{1,9})\s*", text)
        if match is None:
            raise ValueError
        width, height = int(match[1]), int(match[2])
        stated = [side for side in (width, height) if not (self.automatic and side in (-1, -2))]
        if not stated or not all(1 <= side <= MAX_SIDE for side in stated):
            raise ValueError
        return width, height


class File(Parameter[Path]):
    """An existing file. The path is absolute, so it means the same in another process."""

    def __init__(self, name: str, help: str, default: Required | None = REQUIRED) -> None:
        super().__init__(name, default, "a file", help)

    @override
    def _read(self, text: str, folder: Path | None) -> Path:
        # A shell does not expand the ~ in `lut3d:~/look.cube`.
        path = Path(folder or "", os.path.expanduser(text))
        if os.path.isdir(path):
            raise ValueError("that is a folder")
        if not os.path.exists(path):
            raise UsageError(f"there is no file {str(path)!r}")
        return path.absolute()


COLOUR_NAMES = {
    "black": "000000",
    "white": "ffffff",
    "gray": "808080",
    "grey": "808080",
    "silver": "c0c0c0",
    "red": "ff0000",
    "green": "008000",  # as in CSS and ffmpeg; pure green is lime
    "lime": "00ff00",
    "blue": "0000ff",
    "navy": "000080",
    "yellow": "ffff00",
    "cyan": "00ffff",
    "magenta": "ff00ff",
    "orange": "ffa500",
    "purple": "800080",
    "pink": "ffc0cb",
    "brown": "a52a2a",
}


class Colour(Parameter[tuple[float, float, float]]):
    """R'G'B' from 0 to 1."""

    def __init__(self, name: str, default_text: TextDefault, help: str) -> None:
        super().__init__(name, default_text, "a colour name, #rrggbb or 0xrrggbb", help)

    @override
    def _read(self, text: str, folder: Path | None) -> tuple[float, float, float]:
        word = text.strip().lower()
        if match := re.fullmatch(r"(?:#|0x)([0-9a-f]{6})", word):
            digits = match[1]
        elif word in COLOUR_NAMES:
            digits = COLOUR_NAMES[word]
        elif word.isalpha():
            raise UsageError(unknown("colour", text, COLOUR_NAMES))
        else:
            raise ValueError
        red, green, blue = bytes.fromhex(digits)
        return red / 255, green / 255, blue / 255


@dataclass(frozen=True)
class Distance:
    """The value of a `Length`. The sign is kept apart, since -0 is not 0."""

    magnitude: float
    percent: bool = False
    negative: bool = False

    def pixels(self, whole: int) -> float:
        """Signed; a percentage is of `whole`."""
        size = self.magnitude * whole / 100 if self.percent else self.magnitude
        return -size if self.negative else size


class Length(Parameter[Distance]):
    def __init__(self, name: str, default_text: TextDefault, help: str) -> None:
        super().__init__(name, default_text, f"pixels (up to {MAX_SIDE}) or a percentage", help)

    @override
    def _read(self, text: str, folder: Path | None) -> Distance:
        text = text.strip()
        percent = text.endswith("%")
        number = _number(text.removesuffix("%" if percent else "px"), -MAX_SIDE, MAX_SIDE)
        return Distance(abs(number), percent, text.startswith("-"))


class Text(Parameter[str]):
    def __init__(self, name: str, default: TextDefault, help: str) -> None:
        super().__init__(name, default, "text", help)

    @override
    def _read(self, text: str, folder: Path | None) -> str:
        return text


class Parsed[T](Parameter[T]):
    """An effect's own syntax. `parse` raises ValueError, and `kind` follows "must be"."""

    def __init__(
        self, name: str, default_text: TextDefault, parse: Callable[[str], T], kind: str, help: str
    ) -> None:
        self._parse = parse
        super().__init__(name, default_text, kind, help)

    @override
    def _read(self, text: str, folder: Path | None) -> T:
        return self._parse(text)
