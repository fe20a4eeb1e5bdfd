"""`clproc compare`."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from clproc.cli import options
from clproc.cli.console import Console
from clproc.cli.groups import FILE_NAME, Command, flag_for, option_group
from clproc.cli.printing import json_option, print_json, print_table
from clproc.effects.output_settings import pixel_format_parameter
from clproc.effects.parameters import Number
from clproc.errors import ClprocError
from clproc.media.options import InputOptions
from clproc.messages import frames_text

if TYPE_CHECKING:
    from clproc.pipeline.job import Tuning
    from clproc.pipeline.scores import Scores

_FORMATS = {"psnr": "{:.3f}", "ssim": "{:.6f}"}

_threshold_options = option_group(
    "Thresholds for luma, pooled over the clip; a miss is status 1",
    "thresholds",
    lambda min_psnr, min_ssim: {"psnr": min_psnr, "ssim": min_ssim},
    flag_for(Number("min_psnr", None, 0, 1000, "The lowest PSNR that passes."), "DB"),
    flag_for(Number("min_ssim", None, 0, 1, "The lowest SSIM that passes."), "X"),
)

_layout_option = option_group(
    "Options",
    "b_pix_fmt",
    lambda b_pix_fmt: b_pix_fmt,
    flag_for(pixel_format_parameter("b_pix_fmt", "B's pixel format, if it is not A's."), "NAME"),
)


@click.command(cls=Command)
@click.argument("a", type=FILE_NAME)
@click.argument("b", type=FILE_NAME)
@json_option
@_layout_option
@_threshold_options
@options.input_options
@options.device_option
@options.transfer_options
@options.console_options
def compare(
    a: str,
    b: str,
    as_json: bool,
    b_pix_fmt: str | None,
    thresholds: dict[str, float | None],
    reading: InputOptions,
    device: str,
    tuning: "Tuning",
    console: Console,
) -> None:
    """Measure PSNR and SSIM between two videos.

    Frames are paired in order, and the input options apply to both.

    \b
      clproc compare master.y4m encoded.mp4 --min-psnr 40
    """
    from clproc.pipeline.compare import compare_files
    from clproc.pipeline.engine import Engine

    messages = console.messages()

    def report(error: str | None, scores: "Scores | None" = None) -> None:
        status = {"status": "failed", "error": error} if error else {"status": "ok"}
        inputs = {"a": a, "b": b, "warnings": messages.warnings}
        if as_json:
            print_json({"schema": 1, **status, **inputs, **(scores.to_json() if scores else {})})
        elif scores:
            _print_scores(scores)

    readings = reading, replace(reading, pix_fmt=b_pix_fmt or reading.pix_fmt)
    try:
        with console.progress() as progress:
            engine = Engine(device, messages)
            scores = compare_files((a, b), readings, engine, tuning, messages, progress)
    except ClprocError as error:
        report(str(error))
        raise
    missed = "; ".join(_misses(scores, thresholds))
    report(missed, scores)
    if missed:
        raise ClprocError(f"{b} against {a}: {missed}")


def _misses(scores: "Scores", thresholds: dict[str, float | None]) -> list[str]:
    misses = []
    for metric, value in scores.pooled(scores.tested)._asdict().items():
        least = thresholds[metric]
        if least is not None and math.isnan(value):
            misses.append("--min-ssim needs planes of at least 8x8")
        elif least is not None and value < least:
            shown = _shown(metric, value)
            misses.append(f"{metric.upper()} is {shown}, below --min-{metric} {least:g}")
    return misses


def _shown(metric: str, value: float) -> str:
    return "-" if math.isnan(value) else _FORMATS[metric].format(value)


def _print_scores(scores: "Scores") -> None:
    rows = [[frames_text(scores.frames), *scores.planes, "worst frame"]]
    pooled = [scores.pooled(plane) for plane in scores.planes]
    for metric in _FORMATS:
        frame, value = scores.worst(metric)
        values = [_shown(metric, getattr(score, metric)) for score in pooled]
        rows.append([metric.upper(), *values, f"{frame} ({scores.tested} {_shown(metric, value)})"])
    print_table(rows)
