"""Times whole clproc processes beside the fastest peer that works on this machine."""

import argparse
import os
import shlex
import shutil
import signal
import sys
import tempfile
from pathlib import Path
from typing import get_args

from benchmarks.bench import Bench, Options
from benchmarks.clips import PIXEL_FORMATS, Size, Store
from benchmarks.commands import Commands
from benchmarks.machine import find_machine
from benchmarks.processes import CHECKOUT, CommandFailed
from benchmarks.report import Failure, Report, read_trials, summary
from benchmarks.row import Via
from benchmarks.suites import SUITES

_ROW_FIELDS = ("frames", "size", "pix_fmt", "via")


def _count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} or all; default: quick")
    add("--only", action="append", default=[], metavar="ROW,...", help="these rows; * matches")
    add("--list", action="store_true", help="name the rows, and stop")
    add("--frames", type=_count, help="for every row")
    add("--size", type=Size.parse, metavar="WxH", help="for every row")
    add("--pix-fmt", choices=PIXEL_FORMATS, help="for every row")
    add("--via", choices=get_args(Via), help="for every row on raw input")
    add("--repeats", type=_count, default=Options.repeats, help="default: %(default)s")
    add("--median", action="store_true", help="of the repeats, in place of the best")
    add("--peer-seconds", type=float, help="a row's least on a CPU (3), or most on a GPU (8)")
    add("--timeout", type=float, default=Options.timeout, help="seconds for one command")
    add("--alone", action="store_true", help="time only clproc")
    add("--peers-from", type=Path, metavar="FILE.json", help="reuse that run's trials of peers")
    add("--device", default=os.environ.get("CLPROC_DEVICE"), help="gpu, cpu or an index")
    add("--clproc-args", type=shlex.split, default=[], help="as in --clproc-args='--depth 8'")
    add("--footage", type=Path, default=_default_footage(), help="the video behind the clips")
    add("--work", type=Path, default=_default_work(), help="where clips go; default: %(default)s")
    add("--keep", action="store_true", help="leave the clips there, for the next run with --keep")
    add("--out", type=Path, default=Path("out/bench"), help="writes OUT.md and OUT.json")
    arguments = parser.parse_args(words)
    if unknown := set(arguments.suites) - {*SUITES, "all"}:
        parser.error(f"no suite is called {min(unknown)}; there are {', '.join(SUITES)}")
    for file in filter(None, (arguments.footage, arguments.peers_from)):
        if not file.is_file():
            parser.error(f"{file} is not a file")
    if "all" in arguments.suites:
        arguments.suites = [name for name in SUITES if name != "quick"]
    arguments.suites = arguments.suites or ["quick"]
    return arguments


def _default_footage() -> Path:
    corpus = os.environ.get("CLPROC_CORPUS")
    found = sorted(Path(corpus, "footage").glob("*.mp4")) if corpus else []
    return found[0] if found else CHECKOUT / "samples" / "clip.mp4"


def _default_work() -> Path:
    return Path("/dev/shm" if os.access("/dev/shm", os.W_OK) else tempfile.gettempdir())


def _options(arguments: argparse.Namespace) -> Options:
    given = vars(arguments)
    return Options(
        **{key: given[key] for key in ("repeats", "median", "alone", "peer_seconds", "timeout")},
        only=tuple(pattern for listed in arguments.only for pattern in listed.split(",")),
        overrides={key: given[key] for key in _ROW_FIELDS if given[key]},
    )


def main(words: list[str]) -> int:
    arguments = parse_arguments(words)
    options = _options(arguments)
    wanted = None if arguments.device == "auto" else arguments.device
    machine = find_machine(wanted)
    if wanted:
        os.environ["CLPROC_DEVICE"] = wanted
    chosen = {
        suite: cases
        for suite in arguments.suites
        if (cases := [case for case in SUITES[suite](machine.gpu) if options.wants(case.name)])
    }
    if not chosen:
        raise CommandFailed(f"no row of {', '.join(arguments.suites)} matches; see --list")
    if arguments.list:
        for suite, cases in chosen.items():
            print(f"{suite}: {' '.join(case.name for case in cases)}")
        return 0

    facts = machine.facts() | {
        "Footage": arguments.footage.name,
        "Command": f"`python -m benchmarks {shlex.join(words)}`",
        "Times": f"whole processes, {'median' if options.median else 'best'} of {options.repeats}",
    }
    print(*(f"{key}: {value}" for key, value in facts.items()), sep="\n")
    trials = read_trials(arguments.peers_from) if arguments.peers_from else {}
    report = Report(facts, arguments.out, trials=trials)
    folder = arguments.work.absolute() / f"clproc-bench-{'kept' if arguments.keep else os.getpid()}"
    store = Store(folder, arguments.footage.absolute())
    bench = Bench(Commands(machine, store, arguments.clproc_args), options, trials)
    failed = False
    try:
        for suite, cases in chosen.items():
            print(f"\n## {suite}", flush=True)
            for case in cases:
                try:
                    for result in case.measure(bench):
                        report.add(suite, result)
                except CommandFailed as failure:
                    report.add(suite, Failure(case.name, str(failure)))
                    failed = True
            print(summary(report.suites.get(suite, [])))
    finally:
        if not arguments.keep:
            shutil.rmtree(folder)
    print(f"Wrote {arguments.out}.md and {arguments.out}.json")
    return int(failed)


if __name__ == "__main__":
    # The clips fill memory, so they must go when a time limit ends the run too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main(sys.argv[1:]))
    except CommandFailed as failure:
        sys.exit(str(failure))
    except KeyboardInterrupt:
        sys.exit(130)
