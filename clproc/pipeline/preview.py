"""One frame of an input, before and after each of several chains."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import prod

from clproc.effects.declare import Step
from clproc.media.atomic import is_stream
from clproc.media.contact_sheet import Panel, write_sheet
from clproc.media.destination import STANDARD
from clproc.media.excerpt import Excerpt, Wanted, read_excerpt
from clproc.media.memory import MemoryDestination
from clproc.media.opening import open_source
from clproc.media.options import OutputOptions
from clproc.media.streams import Source
from clproc.messages import Messages
from clproc.pipeline.display import displayed
from clproc.pipeline.engine import Engine
from clproc.pipeline.job import Job
from clproc.pipeline.run import Prepared, execute, look_for_fields, prepare_from
from clproc.pipeline.side_outputs import check_side_output
from clproc.plan.calls import Moment, Timed
from clproc.plan.passes import Plan, Value
from clproc.video.format import VideoFormat

type Frame = tuple[VideoFormat, bytes]


def write_preview(
    job: Job,
    chains: Sequence[tuple[str, tuple[Step, ...]]],
    at: Fraction,
    box: tuple[int, int],
    engine: Engine,
    messages: Messages,
) -> None:
    """`chains` take the place of the job's own, each with its label."""
    assert job.output is not None
    engine.start()
    with closing(open_source(job.input, job.reading, messages)) as source:
        read = [file for _, chain in chains for step in chain for file in step.files]
        check_side_output(job.output, ".png", job.overwrite, [*source.files, *read])
        frames = frames_at(source, job, [chain for _, chain in chains], at, engine, messages)
    panels = []
    for label, (video, data) in zip(["before", *(c[0] for c in chains)], frames, strict=True):
        is_bright = video.hdr or video.exceeds_white
        remarks = [f"{video.width}x{video.height}", *["HDR, tone-mapped"] * is_bright]
        pixels = displayed(video, data, box, engine.device, messages)
        panels.append(Panel(pixels, label, ", ".join(remarks)))
    write_sheet(job.output, job.overwrite, panels)


def frames_at(
    source: Source,
    job: Job,
    chains: Sequence[tuple[Step, ...]],
    at: Fraction,
    engine: Engine,
    messages: Messages,
) -> list[Frame]:
    """The input's frame, and then what `run` would make of it with each chain."""
    writing = OutputOptions(out_pix_fmt=job.writing.out_pix_fmt, dither=job.writing.dither)
    jobs = [replace(job, chain=chain, output=None, writing=writing) for chain in chains]
    look_for_fields(source, (step for chain in chains for step in chain))
    plans = [prepare_from(source, each, engine, messages).plan for each in jobs]
    wanted = Wanted(
        "stdin" if job.input == STANDARD else job.input,
        at,
        behind=max(sum(segment.behind for segment in plan.segments) for plan in plans),
        ahead=max(sum(segment.ahead for segment in plan.segments) for plan in plans),
        counted=any(map(_is_timed, plans)),
    )
    # Notes on the input have been shown once already.
    warnings = Messages(lambda level, text: messages.warn(text) if level == "warning" else None)
    once_only = job.input == STANDARD or is_stream(job.input)
    reopen = None if once_only else partial(open_source, job.input, messages=warnings)
    excerpt = read_excerpt(source, job.reading, reopen, wanted)

    frames = [(source.format, bytes(excerpt.frames[excerpt.shown]))]
    for plan in plans:
        result = MemoryDestination(plan.output)
        execute(Prepared(excerpt.replayed(), result, _resumed(plan, excerpt), engine.device))
        gives = prod(segment.gives for segment in plan.segments)
        frames.append((plan.output, result.data[excerpt.shown * gives]))
    return frames


def _is_timed(plan: Plan) -> bool:
    launches = (launch for segment in plan.segments for launch in segment.launches)
    return any(isinstance(value, Timed) for launch in launches for value in launch.values)


def _resumed(plan: Plan, excerpt: Excerpt) -> Plan:
    """The plan with its clock moved on, from the excerpt's first frame to the input's."""

    def moved(value: Value, frames: int) -> Value:
        if not isinstance(value, Timed):
            return value

        def at(moment: Moment) -> float:
            seconds = moment.seconds + float(excerpt.first.seconds)
            return value.value(moment._replace(number=moment.number + frames, seconds=seconds))

        return replace(value, value=at)

    segments, frames = [], excerpt.first.number
    for segment in plan.segments:
        frames *= segment.gives
        launches = [
            launch._replace(values=tuple(moved(value, frames) for value in launch.values))
            for launch in segment.launches
        ]
        segments.append(replace(segment, launches=launches))
    return replace(plan, segments=segments)
