"""The files that `--report` and `--trace` name."""

import json
import os
from collections.abc import Iterable, Sequence

from clproc.cli.options import Reporting
from clproc.cli.printing import json_text, print_json
from clproc.errors import UsageError
from clproc.media.atomic import atomic_output, check_output
from clproc.media.playlists import files_behind
from clproc.media.sequences import numbered

_STDOUT = ("-", "/dev/stdout")
_TRACE_START = b'{"traceEvents": [\n'
_JOB_KEYS = {"status", "input", "output", "frames", "fps", "device", "warnings", "error"}
_SHARED_KEYS = {"schema", "seconds", "profile"}


def check_report_files(
    reporting: Reporting, overwrite: bool, inputs: Iterable[str], outputs: Sequence[str]
) -> None:
    """Before any work. Not even `overwrite` lets them replace a file of the job's."""
    if reporting.trace == "-":
        raise UsageError("--trace needs a file name")
    if reporting.report is None and reporting.trace is None:
        return
    taken = [("an input", path) for name in inputs for path in _paths(name, "/dev/stdin")]
    taken += [("the output", path) for name in outputs for path in _paths(name, "/dev/stdout")]
    sequences = list(filter(None, map(numbered, outputs)))
    for kind, name in (("report", reporting.report), ("trace", reporting.trace)):
        if name is None or name == os.devnull:
            continue
        path = "/dev/stdout" if name == "-" else name
        stills = [("the output", sequence.path_like(path)) for sequence in sequences]
        for role, other in taken + stills:
            if _same_file(path, other):
                raise UsageError(f"--{kind} {name}: that is also {role}; choose another name")
        if kind == "trace" or name not in _STDOUT:
            _check_replaceable(kind, name, overwrite)
        taken.append(("the report", path))


def write_report(name: str, overwrite: bool, document: object) -> None:
    if name in _STDOUT:
        print_json(document)
        return
    _check_replaceable("report", name, overwrite)
    with atomic_output(name, overwrite=True) as path:
        path.write_text(json_text(document), encoding="utf-8")


def _check_replaceable(kind: str, name: str, overwrite: bool) -> None:
    """A forgotten file name makes the next word, which is often a video, the report's."""
    check_output(name, overwrite=True)
    if overwrite or not os.path.isfile(name):
        return
    with open(name, "rb") as file:
        start = file.read(len(_TRACE_START))
        if kind == "trace":
            is_earlier = start == _TRACE_START
        else:
            is_earlier = start.startswith(b"{") and _is_report(start + file.read())
    if start and not is_earlier:
        raise UsageError(
            f"--{kind} {name}: that file exists, and is no {kind}; "
            f"give the {kind} a name of its own, or add -y to replace it"
        )


def _is_report(data: bytes) -> bool:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return False
    own = document.keys() - _SHARED_KEYS
    is_a_runs = document.get("status") in ("ok", "failed") and own <= _JOB_KEYS
    return is_a_runs or ("schema" in document and own == {"jobs"})


def _paths(name: str, standard: str) -> list[str]:
    return [standard] if name == "-" else files_behind(name)


def _same_file(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:  # one of them is yet to be made
        return os.path.realpath(one) == os.path.realpath(other)
