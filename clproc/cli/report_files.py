"""The files that `--report` and `--trace` name."""

import os
from collections.abc import Iterable

from clproc.cli.options import Reporting
from clproc.cli.printing import json_text, print_json
from clproc.errors import UsageError
from clproc.media.atomic import atomic_output, check_output
from clproc.media.sequences import numbered


def check_report_files(reporting: Reporting, inputs: Iterable[str], outputs: Iterable[str]) -> None:
    """Before any work. They replace an earlier report without -y, but never a job's own file."""
    if reporting.trace == "-":
        raise UsageError("--trace needs a file name")
    if reporting.report is None and reporting.trace is None:
        return
    taken = [("an input", path) for name in inputs for path in _paths(name, "/dev/stdin")]
    taken += [("the output", path) for name in outputs for path in _paths(name, "/dev/stdout")]
    for flag, name in (("--report", reporting.report), ("--trace", reporting.trace)):
        if name is None or name == os.devnull:
            continue
        path = "/dev/stdout" if name == "-" else name
        for role, other in taken:
            if _same_file(path, other):
                raise UsageError(f"{flag} {name}: that is also {role}; choose another name")
        if name != "-":
            check_output(name, overwrite=True)
        taken.append(("the report", path))


def holds_other_data(name: str) -> bool:
    """Whether the file has contents that are no earlier report's."""
    if name == "-" or not os.path.isfile(name):
        return False
    with open(name, "rb") as file:
        return file.read(1) not in (b"", b"{")


def write_report(name: str, document: object) -> None:
    if name == "-":
        print_json(document)
        return
    with atomic_output(name, overwrite=True) as path:
        path.write_text(json_text(document), encoding="utf-8")


def _paths(name: str, standard: str) -> list[str]:
    if sequence := numbered(name):
        return [name, *sequence.existing_paths()]
    return [standard if name == "-" else name]


def _same_file(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:  # one of them is yet to be made
        return os.path.realpath(one) == os.path.realpath(other)
