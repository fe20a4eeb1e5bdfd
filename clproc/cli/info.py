"""`clproc info`."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from clproc.cli import options
from clproc.cli.console import Console
from clproc.cli.groups import FILE_NAME, Command
from clproc.cli.printing import json_option, print_json, print_table
from clproc.media.options import InputOptions
from clproc.video.colour_tags import TAG_VALUES

if TYPE_CHECKING:
    from clproc.media.streams import Source


@click.command(cls=Command)
@click.argument("input", type=FILE_NAME)
@json_option
@options.input_options
@options.console_options
def info(input: str, as_json: bool, reading: InputOptions, console: Console) -> None:
    """Describe a video as clproc reads it."""
    from clproc.media.opening import open_source

    with closing(open_source(input, reading, console.messages())) as source:
        description = {"input": input, **_pictures(source), **source.describe()}
    if as_json:
        print_json({"schema": 1, **description})
    else:
        print_table(_rows(description))


def _pictures(source: "Source") -> dict[str, object]:
    video = source.format
    return {
        "width": video.width,
        "height": video.height,
        "pix_fmt": video.pixel.name,
        "depth": video.pixel.depth,
        "rate": f"{video.rate.numerator}/{video.rate.denominator}",
        "fps": float(video.rate),
        "frames": source.frame_count,
        "duration": None if source.duration is None else float(source.duration),
        **{tag: getattr(video, tag) for tag in TAG_VALUES},
        "sar": f"{video.sar.numerator}:{video.sar.denominator}",
        "guessed": sorted(video.guessed),
        "mastering": video.mastering and asdict(video.mastering),
        "light_level": video.light_level,
    }


def _rows(description: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    for key, value in description.items():
        if isinstance(value, list) and all(isinstance(item, dict) for item in value):
            for index, item in enumerate(value):
                yield "" if index else key, _plain(item)
        elif value is not None:
            yield key, _plain(value)


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_plain(item)}" for key, item in value.items() if item is not None)
    if isinstance(value, list | tuple):
        return " ".join(map(_plain, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(round(value, 6) if isinstance(value, float) else value)
