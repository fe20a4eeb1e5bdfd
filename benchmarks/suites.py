"""The suites by name. Each gives its cases for a GPU or a CPU."""

from collections.abc import Callable

from benchmarks import batch, compare, files, headline, start
from benchmarks.case import Case, cases_of
from benchmarks.effect_rows import EFFECTS, PARAMETERS, effect_row
from benchmarks.format_rows import FORMATS
from benchmarks.preset_rows import PRESETS


def _quick(gpu: bool) -> list[Case]:
    return cases_of([headline.grade_row(gpu), *map(effect_row, ("gblur", "scale", "tonemap"))])


SUITES: dict[str, Callable[[bool], list[Case]]] = {
    "quick": _quick,
    "headline": headline.cases,
    "effects": lambda gpu: cases_of(EFFECTS),
    "parameters": lambda gpu: cases_of(PARAMETERS),
    "presets": lambda gpu: cases_of(PRESETS),
    "formats": lambda gpu: cases_of(FORMATS),
    "files": files.cases,
    "batch": batch.cases,
    "compare": compare.cases,
    "start": start.cases,
}
