"""Runs one job."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from time import perf_counter, perf_counter_ns

from clproc.device.context import Device
from clproc.device.conveyor import Conveyor
from clproc.effects.declare import Step
from clproc.media.describing import named_pixel
from clproc.media.opening import open_source, plan_output
from clproc.media.streams import DecoderChoice, Destination, Source
from clproc.media.uncompressed import named_by
from clproc.messages import Messages, frames_text
from clproc.pipeline.compiling import apply_chain, plan_for, program_text
from clproc.pipeline.engine import Engine
from clproc.pipeline.explain import explain
from clproc.pipeline.flow import Flow, Progress
from clproc.pipeline.job import Job, Tuning
from clproc.pipeline.pace import is_mapped, pace_of
from clproc.pipeline.profile import COMPILE, START, Profile
from clproc.pipeline.profiler import Profiler
from clproc.pipeline.recent import chain_key
from clproc.pipeline.report import Report
from clproc.pipeline.trace import tracing
from clproc.plan.convert import converted
from clproc.plan.passes import Plan
from clproc.plan.picture import Picture
from clproc.video.pixels import planar_format

_DEFAULT_TUNING = Tuning()


@dataclass(frozen=True)
class Prepared:
    """A job that has passed every check, and has made no file yet."""

    source: Source
    destination: Destination
    plan: Plan
    device: Device


def _first_picture(source: Source, job: Job, wanted: str | None) -> Picture:
    """Grey video that is to be written in colour may gain colour from its effects."""
    picture, pixel = Picture.read(source.format, source.storage), source.format.pixel
    if wanted and not named_pixel(wanted)[0].alpha:
        # Premultiplied colours, taken as they are, show the picture over black.
        picture = picture.changed({}, replace(picture.video, premultiplied=False))
    if pixel.family == "gray" and wanted and named_pixel(wanted)[0].family != "gray":
        coloured = planar_format("yuv", pixel.depth, alpha=pixel.alpha)
        return converted(picture, replace(picture.video, pixel=coloured)) if job.chain else picture
    return picture


def look_for_fields(source: Source, chain: Iterable[Step]) -> None:
    if any(step.effect.reads_field_order for step in chain):
        source.look_for_fields()


@contextmanager
def prepare(job: Job, engine: Engine, messages: Messages) -> Iterator[Prepared]:
    engine.start()
    with closing(open_source(job.input, job.reading, messages)) as source:
        look_for_fields(source, job.chain)
        source.choose_decoder(
            DecoderChoice(
                job.tuning.decoder,
                engine.is_shared,
                lambda: engine.device.nvidia_bus,
                lambda: not is_mapped(engine.device, job.tuning),
            )
        )
        if not engine.is_shared:  # There a job must first be granted its memory.
            source.prefetch()
        yield prepare_from(source, job, engine, messages)


def prepare_from(source: Source, job: Job, engine: Engine, messages: Messages) -> Prepared:
    """`source` is the job's input, open already."""
    video, storage = source.format, source.storage
    wanted = named_by(job.output or "", video, job.writing).out_pix_fmt
    key = chain_key(job.chain), video, storage, source.duration, wanted
    stored = storage.of(video) if storage else video
    picture = engine.pictures.get(
        key,
        lambda said: apply_chain(
            _first_picture(source, job, wanted), job.chain, source.duration, said
        ),
        messages,
    )
    output = plan_output(job.output, picture.video, source, job.writing, job.overwrite, messages)
    device, dither = engine.device, job.writing.dither == "auto"
    plan = engine.plans.get(
        (key, output.format, dither),
        lambda _: plan_for(stored, picture, output.format, dither, device.target),
        messages,
    )
    return Prepared(source, output, plan, device)


def execute(
    prepared: Prepared,
    tuning: Tuning = _DEFAULT_TUNING,
    profiler: Profiler | None = None,
    progress: Progress | None = None,
) -> int:
    """Moves every frame from the source to the destination, and returns how many that holds."""
    device, plan = prepared.device, prepared.plan
    text, mapped = program_text(plan), is_mapped(device, tuning)
    timed = profiler is not None
    pace = pace_of(prepared.source, device, plan, tuning, timed)
    with device.failures():
        started = perf_counter_ns()
        device.program(text)
        if profiler:
            profiler.host(COMPILE, started)
        conveyor = Conveyor(device, plan, text, tuning.queues, mapped, timed, pace.burst)
        return Flow(
            prepared.source, prepared.destination, plan, conveyor, pace, profiler, progress
        ).run()


def _profiled(
    job: Job, prepared: Prepared, progress: Progress | None, since: int
) -> tuple[int, Profile]:
    activities = {"read": prepared.source.activity, "write": prepared.destination.activity}
    with ExitStack() as stack:
        trace = stack.enter_context(tracing(job.trace, job.overwrite, since)) if job.trace else None
        profiler = Profiler(is_mapped(prepared.device, job.tuning), activities, trace, since)
        profiler.host(START, since)
        frames = execute(prepared, job.tuning, profiler, progress)
        return frames, profiler.finish(prepared.source.decoder)


def run_job(
    job: Job,
    engine: Engine,
    messages: Messages,
    progress: Progress | None = None,
    admit: Callable[[Prepared], AbstractContextManager[object]] = nullcontext,
    since: int | None = None,
) -> Report:
    """Raises `ClprocError` or `OutputClosed` if the job does not reach its end.

    `admit` surrounds the part that takes memory, and may hold it back until there is some.
    A profile starts with this call, or else at the `perf_counter_ns` that `since` gives.
    """
    started, since = perf_counter(), since or perf_counter_ns()
    profile = None
    with prepare(job, engine, messages) as prepared:
        starting = perf_counter_ns() - since
        with admit(prepared):
            if job.is_timed:  # The wait behind other jobs is no part of this one.
                frames, profile = _profiled(job, prepared, progress, perf_counter_ns() - starting)
            else:
                frames = execute(prepared, job.tuning, None, progress)
    return Report(
        "ok",
        job.input,
        job.output,
        frames,
        perf_counter() - started,
        prepared.device.name,
        messages.warnings,
        profile=profile if job.profile else None,
    )


def explain_job(job: Job, engine: Engine, messages: Messages) -> str:
    with prepare(replace(job, overwrite=True), engine, messages) as prepared:
        device, plan = prepared.device, prepared.plan
        slots = "mapped" if is_mapped(device, job.tuning) else "copied"
        pace = pace_of(prepared.source, device, plan, job.tuning, job.is_timed)
        frames = frames_text(pace.inputs * pace.burst)
        lines = [f"device  {device.name}; {frames} in flight, planes {slots}"]
        lines += [f"decoder {prepared.source.decoder}"] * bool(prepared.source.decoder)
        return "\n".join([*lines, explain(plan)])
