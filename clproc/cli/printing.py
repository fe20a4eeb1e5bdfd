"""Results on stdout, for people and for scripts."""

import json
from collections.abc import Iterable, Sequence

import click

from clproc.messages import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def json_text(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"


def print_json(document: object) -> None:
    click.echo(json_text(document), nl=False)


def print_table(rows: Iterable[Sequence[str]], indent: str = "") -> None:
    lines = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo(indent + "  ".join(map(str.ljust, line, widths)).rstrip())
