"""Finds the references: each effect's maths again, in float64 NumPy, with the cases to test."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path


@dataclass(frozen=True)
class Reference:
    name: str
    function: object
    cases: tuple
    """What follows `name:`. The first is tested on every kind of format."""
    whole_clip: bool
    tolerance: float
    """In codes at 8 and 10 bits, from the reference before it is rounded."""
    tags: dict
    """What the input must be tagged as for the effect to act."""
    chains: bool
    """Whether it suits random chains: it takes any size, and has no thresholds to tip."""
    multiple: int
    """What the input's width and height must be multiples of."""

    def fitting(self, width, height):
        return tuple(side + -side % self.multiple for side in (width, height))

    def apply(self, frames, values):
        if self.whole_clip:
            return self.function(frames, **values)
        return [self.function(frame, **values) for frame in frames]

    def effect(self, case=0):
        return f"{self.name}:{self.cases[case]}".removesuffix(":")


def reference(*cases, whole_clip=False, tolerance=0.6, tags=None, chains=True, multiple=1):
    """The function takes a `Frame`, or a list of them for `whole_clip`, and the effect's values."""
    return lambda f: Reference(
        f.__name__, f, cases, whole_clip, tolerance, tags or {}, chains, multiple
    )


@cache
def references():
    files = sorted(Path(__file__).parent.glob("*.py"))
    modules = [import_module(f"tests.reference.{file.stem}") for file in files]
    found = [value for m in modules for value in vars(m).values() if isinstance(value, Reference)]
    return {each.name: each for each in found}
