"""How an effect is declared. Parsing, checks, presets and the reference all come from this."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, override

from clproc.effects.parameters import Parameter
from clproc.messages import Messages
from clproc.plan.picture import Picture


@dataclass(frozen=True)
class Clip:
    """The video as it reaches an effect."""

    picture: Picture
    duration: Fraction | None
    """In seconds, where the input states it."""
    messages: Messages


@dataclass(frozen=True)
class Effect:
    name: str
    help: str
    """The first line is the summary; the rest is the definition."""
    parameters: tuple[Parameter[Any], ...]
    """The first takes the bare value."""
    build: Callable[..., Picture]
    """Called with a `Clip`, and with every parameter by keyword."""
    example: str
    """Arguments that show the effect well, as they follow `name:`."""
    more_parameters: Callable[[dict[str, Any]], tuple[Parameter[Any], ...]] | None = None
    """Parameters that depend on the values of the declared ones, as a user's kernel's do."""
    check: Callable[..., object] | None = None
    """Refuses values that suit no video, before any is opened. It gets them all by keyword."""
    read_file: Callable[[Path], object] | None = None
    """How it reads its file, so that a batch can find a bad one before it starts."""
    reads_field_order: bool = False
    """Whether it must know beforehand of interlaced frames anywhere in the input."""

    @override
    def __reduce__(self) -> tuple[Callable[[str], Any], tuple[str]]:
        """Pickles by name, as a function does: the effect stands where its function stood."""
        from pkgutil import resolve_name

        return resolve_name, (f"{self.build.__module__}:{self.name}",)


@dataclass(frozen=True)
class Step:
    """An effect with a checked value for every parameter."""

    effect: Effect
    values: dict[str, Any]

    @property
    def files(self) -> list[str]:
        """Those that it reads, such as a LUT or a logo."""
        return [str(value) for value in self.values.values() if isinstance(value, Path)]


def effect(
    *parameters: Parameter[Any],
    example: str = "",
    more_parameters: Callable[[dict[str, Any]], tuple[Parameter[Any], ...]] | None = None,
    check: Callable[..., object] | None = None,
    read_file: Callable[[Path], object] | None = None,
    reads_field_order: bool = False,
) -> Callable[[Callable[..., Picture]], Effect]:
    """Declares an effect that takes its name from the function and its help from the docstring."""

    def declare(build: Callable[..., Picture]) -> Effect:
        from inspect import cleandoc

        text = cleandoc(build.__doc__ or "")
        hooks = more_parameters, check, read_file, reads_field_order
        return Effect(build.__name__, text, parameters, build, example, *hooks)

    return declare
