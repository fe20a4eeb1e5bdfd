"""`--sweep`: a chain once for each value of a parameter."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod

from clproc.effects.chain import read_effect
from clproc.effects.declare import Step
from clproc.effects.recipe import Recipe
from clproc.errors import UsageError

MOST_CHAINS = 63

_SWEEP = re.compile(r"(?P<key>(?P<effect>[\w-]+)(?:\.\d+)?\.[\w-]+)=(?P<values>.+)", re.DOTALL)
_VALUE = re.compile(r'"(?:[^"]|"")*"(?=,|\Z)|[^,]+')


def swept(recipe: Recipe, sweeps: Sequence[str]) -> list[tuple[str, tuple[Step, ...]]]:
    """Every combination, labelled by its assignments. An effect that the chain lacks is added."""
    axes = []
    for sweep in sweeps:
        match = _SWEEP.fullmatch(sweep)
        if match is None or not (values := _VALUE.findall(match["values"])):
            raise UsageError(
                f"--sweep {sweep!r} is not effect.key=values, such as procamp.contrast=0.8,1,1.2"
            )
        request = read_effect(match["effect"])
        if all(present.effect is not request.effect for present in recipe.requests):
            recipe = replace(recipe, requests=(*recipe.requests, request))
        axes.append([f"{match['key']}={value}" for value in values])
    if (count := prod(map(len, axes))) > MOST_CHAINS:
        raise UsageError(
            f"--sweep gives {count} pictures, and {MOST_CHAINS} fit; give fewer values"
        )
    chains = []
    for assignments in product(*axes):
        changed = recipe
        for assignment in assignments:
            changed = changed.overridden(assignment)
        chains.append((" ".join(assignments), changed.steps()))
    return chains
