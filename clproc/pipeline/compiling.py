"""From a chain of effects to a plan and its program text."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from clproc.effects.declare import Clip, Step
from clproc.errors import UsageError
from clproc.messages import Messages
from clproc.plan.calls import Code
from clproc.plan.passes import Plan
from clproc.plan.picture import Picture
from clproc.plan.planner import compile_plan, label
from clproc.plan.target import Target
from clproc.resources import data_folder
from clproc.video.format import VideoFormat


@cache
def kernel_text(name: str) -> str:
    return (data_folder("kernels") / name).read_text(encoding="utf-8")


def apply_chain(
    picture: Picture, chain: Sequence[Step], duration: Fraction | None, messages: Messages
) -> Picture:
    """Checks each effect against the video that reaches it. No device is needed."""
    seen: Counter[str] = Counter()
    for step in chain:
        name = step.effect.name
        seen[name] += 1
        try:
            picture = step.effect.build(Clip(picture, duration, messages), **step.values)
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None
        label(picture, name if seen[name] == 1 else f"{name}.{seen[name]}")
    return picture


def plan_for(
    source: VideoFormat, picture: Picture, output: VideoFormat, dither: bool, target: Target
) -> Plan:
    names = ("rows", "turned", "window", "columns")
    skeletons = {name: kernel_text(f"skeletons/{name}.cl") for name in names}
    return compile_plan(source, picture, output, dither, target, skeletons)


def program_text(plan: Plan) -> str:
    parts = [file.text if isinstance(file, Code) else kernel_text(file) for file in plan.files]
    return "\n".join([plan.target.definitions(), *parts, plan.kernels])
