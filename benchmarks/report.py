"""The results, as lines on the terminal, as Markdown and as JSON."""

import json
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean

from benchmarks.machine import FFMPEG
from benchmarks.processes import Pace


@dataclass(frozen=True)
class Timing:
    name: str
    command: str
    seconds: float
    """The best or the median of `runs`."""
    runs: list[float]


@dataclass(frozen=True)
class Comparison:
    row: str
    input: str
    frames: int
    own: Timing
    peer: Timing | None
    notes: Sequence[str] = ()

    @property
    def ratio(self) -> float | None:
        return self.peer.seconds / self.own.seconds if self.peer else None

    def cells(self) -> list[str]:
        own = [f"{self.own.seconds:.2f}", f"{self.frames / self.own.seconds:,.0f}"]
        peer = ["", "", ""]
        if self.peer:
            peer = [self.peer.name, f"{self.peer.seconds:.2f}", f"**{self.ratio:.2f}x**"]
        return [self.row, self.input, f"{self.frames:,}", *own, *peer, "; ".join(self.notes)]


@dataclass(frozen=True)
class Figure:
    row: str
    value: float
    unit: str
    note: str = ""
    timings: Sequence[Timing] = ()

    def cells(self) -> list[str]:
        digits = 0 if abs(self.value) >= 100 else 2
        return [self.row, f"{self.value:,.{digits}f} {self.unit}", self.note]


@dataclass(frozen=True)
class Failure:
    row: str
    reason: str

    def cells(self) -> list[str]:
        return [self.row, f"FAILED: {self.reason}"]


type Result = Comparison | Figure | Failure
type Trials = dict[str, Pace | str]
"""Each peer's pace, or why it has none."""

_HEADINGS = {
    Comparison: "Row|Input|Frames|clproc, s|frames/s|Fastest peer|Peer, s|Ratio|Notes",
    Figure: "Row|Figure|Notes",
    Failure: "Row|Failure",
}


@dataclass
class Report:
    facts: dict[str, str]
    out: Path
    """Where the files go, without their extension."""
    suites: dict[str, list[Result]] = field(default_factory=dict)
    trials: dict[str, Trials] = field(default_factory=dict)

    def add(self, suite: str, result: Result) -> None:
        """Writes everything again, so that a run that is cut short keeps what it has."""
        self.suites.setdefault(suite, []).append(result)
        print(_table_line(result.cells()), flush=True)
        self.out.parent.mkdir(parents=True, exist_ok=True)
        for extension, text in (("md", self.markdown()), ("json", self.json())):
            Path(f"{self.out}.{extension}").write_text(text)

    def json(self) -> str:
        suites = {
            suite: [
                asdict(result) | ({"ratio": result.ratio} if isinstance(result, Comparison) else {})
                for result in results
            ]
            for suite, results in self.suites.items()
        }
        document = {"schema": 1, "machine": self.facts, "suites": suites, "trials": self.trials}
        return json.dumps(document, indent=1) + "\n"

    def markdown(self) -> str:
        lines = ["# Benchmark", "", *(f"- {key}: {value}" for key, value in self.facts.items())]
        for suite, results in self.suites.items():
            lines += ["", f"## {suite}"]
            for kind, heading in _HEADINGS.items():
                lines += _table(heading, [r.cells() for r in results if isinstance(r, kind)])
            if line := summary(results):
                lines += ["", line]
        if trials := [[row, _outcomes(tried)] for row, tried in self.trials.items() if tried]:
            lines += ["", "## Peers tried", *_table("Row|Frames/s in the trial", trials)]
        lines += ["", "## Command lines", "", "```sh", *self._command_lines(), "```"]
        return "\n".join(lines) + "\n"

    def _command_lines(self) -> Iterator[str]:
        for suite, results in self.suites.items():
            for result in results:
                if isinstance(result, Failure):
                    continue
                timings = (
                    result.timings if isinstance(result, Figure) else (result.own, result.peer)
                )
                if lines := [_portable(timing.command) for timing in timings if timing]:
                    yield from (f"# {suite}: {result.row}", *lines)


def summary(results: Sequence[Result]) -> str:
    ratios = [(r.ratio, r.row) for r in results if isinstance(r, Comparison) and r.ratio]
    if len(ratios) < 2:
        return ""
    mean, (worst, row) = geometric_mean(ratio for ratio, _ in ratios), min(ratios)
    text = f"Geometric mean of {len(ratios)} rows: {mean:.2f}x. Worst: {row}, {worst:.2f}x."
    failed = sum(isinstance(result, Failure) for result in results)
    return text + f" Failed, and not counted: {failed}." * bool(failed)


def read_trials(path: Path) -> dict[str, Trials]:
    return {
        row: {peer: got if isinstance(got, str) else Pace(*got) for peer, got in tried.items()}
        for row, tried in json.loads(path.read_text())["trials"].items()
    }


def _outcomes(tried: Trials) -> str:
    return "; ".join(
        f"{peer}: {got if isinstance(got, str) else format(got.fps, ',.1f')}"
        for peer, got in tried.items()
    )


def _portable(line: str) -> str:
    """The JSON keeps the programs' full paths."""
    line = line.replace(shlex.quote(FFMPEG), "ffmpeg")
    return line.replace(shlex.quote(sys.executable), "python")


def _table(heading: str, rows: list[list[str]]) -> list[str]:
    names = heading.split("|")
    lines = ["", _table_line(names), "|---" * len(names) + "|", *map(_table_line, rows)]
    return lines if rows else []


def _table_line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
