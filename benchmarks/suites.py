"""The suites by name. Each gives its cases for a GPU or a CPU."""

from collections.abc import Callable

from benchmarks import batch, compare, files, headline, start
from benchmarks.case import Case, cases_of
from benchmarks.effect_rows import EFFECTS, PARAMETERS, effect_row
from benchmarks.format_rows import FORMATS
from benchmarks.preset_rows import PRESETS


def _quick(gpu: bool) -> list[Case]:
    compressed = [case for case in files.cases(gpu) if case.name.startswith("grade/")]
    raw = [headline.grade_row(gpu), *map(effect_row, ("gblur", "scale", "tonemap"))]
    return compressed + cases_of(raw)


SUITES: dict[str, Callable[[bool], list[Case]]] = {
    "quick": _quick,
    "files": files.cases,
    "headline": headline.cases,
    "effects": lambda gpu: cases_of(EFFECTS),
    "parameters": lambda gpu: cases_of(PARAMETERS),
    "presets": lambda gpu: cases_of(PRESETS),
    "formats": lambda gpu: cases_of(FORMATS),
    "batch": batch.cases,
    "compare": compare.cases,
    "start": start.cases,
}
