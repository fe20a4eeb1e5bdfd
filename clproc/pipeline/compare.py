"""Streams two inputs through the device, and scores their difference."""

from contextlib import closing

from clproc.device.context import Device
from clproc.errors import UsageError
from clproc.media.destination import STANDARD
from clproc.media.opening import open_source
from clproc.media.options import InputOptions
from clproc.media.paired import Names, paired
from clproc.media.streams import Source
from clproc.messages import Messages
from clproc.pipeline.compiling import kernel_text
from clproc.pipeline.engine import Engine
from clproc.pipeline.flow import Progress
from clproc.pipeline.job import Tuning
from clproc.pipeline.run import Prepared, execute
from clproc.pipeline.scores import Scores
from clproc.plan.comparing import comparison_plan


def compare_files(
    paths: Names,
    readings: tuple[InputOptions, InputOptions],
    engine: Engine,
    tuning: Tuning,
    messages: Messages,
    progress: Progress | None = None,
) -> Scores:
    if paths == (STANDARD, STANDARD):
        raise UsageError("only one input can be stdin; give the other as a file or a named pipe")
    first, second = ("stdin" if path == STANDARD else path for path in paths)
    engine.start()
    with (
        closing(open_source(paths[0], readings[0], messages)) as a,
        closing(open_source(paths[1], readings[1], messages)) as b,
    ):
        _warn_of_tags(a, b, (first, second), messages)
        return compare_sources(a, b, (first, second), engine.device, tuning, progress)


def compare_sources(
    a: Source,
    b: Source,
    names: Names,
    device: Device,
    tuning: Tuning,
    progress: Progress | None = None,
) -> Scores:
    pair, template = paired(a, b, names), kernel_text("skeletons/compare.cl")
    plan, measured = comparison_plan(a.format, b.format, pair.format, device.target, template)
    scores = Scores(plan.output, measured, a.format.pixel.whole_depth)
    execute(Prepared(pair, scores, plan, device), tuning, None, progress)
    return scores


def _warn_of_tags(a: Source, b: Source, names: Names, messages: Messages) -> None:
    for tag in ("range", "matrix", "primaries", "transfer"):
        one, other = getattr(a.format, tag), getattr(b.format, tag)
        if one != other and tag not in a.format.guessed | b.format.guessed:
            messages.warn(
                f"the {tag} of {names[0]} is {one} and that of {names[1]} is {other}; "
                "their samples are compared as they are"
            )
    if a.format.exceeds_white or b.format.exceeds_white:
        messages.warn("floats are compared as 16-bit integers, so what is above 1 counts as 1")
    if a.format.pixel.alpha != b.format.pixel.alpha:
        messages.warn(f"only {names[b.format.pixel.alpha]} has alpha, which is not compared")
