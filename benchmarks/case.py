"""What a suite is made of."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from benchmarks.bench import Bench
from benchmarks.report import Result
from benchmarks.row import Row


class Case(NamedTuple):
    name: str
    measure: Callable[[Bench], Iterable[Result]]


def cases_of(rows: Iterable[Row]) -> list[Case]:
    return [Case(row.name, partial(_compare, row)) for row in rows]


def _compare(row: Row, bench: Bench) -> list[Result]:
    return [bench.compare(row)]
