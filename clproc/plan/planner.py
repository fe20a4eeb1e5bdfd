"""Compiles a picture into a plan: kernels, their launches and the temp buffers between them."""

from collections.abc import Mapping, Sequence

from clproc.plan.calls import Code, Timed
from clproc.plan.coding import channel_of
from clproc.plan.convert import converted
from clproc.plan.on_codes import narrowed
from clproc.plan.passes import Buffer, Launch, Plan, Segment, Temp
from clproc.plan.picture import PLACE, Picture
from clproc.plan.schedule import Fused, in_order, schedule
from clproc.plan.signature import Place
from clproc.plan.skeletons import KernelWriter
from clproc.plan.stages import Input, Output, Plane, Stage, View, underlying
from clproc.plan.target import Target
from clproc.video.format import VideoFormat

FLOAT_FILES = (
    "basics.cl",
    "lanes.cl",
    "planes.cl",
    "values.cl",
    "blocks.cl",
    "tiles.cl",
    "math.cl",
)
_CODE_FILES = ("basics.cl", "code_lanes.cl", "planes.cl", "tiles.cl")


def label(picture: Picture, name: str) -> None:
    """Credits the stages that have no label yet to this effect."""
    for stage in in_order(plane.stage for plane in picture.planes):
        if not isinstance(stage, Input):
            stage.label = stage.label or name


def _outputs(picture: Picture, dithered: bool) -> list[Output]:
    outputs = []
    for plane in picture.video.pixel.planes:
        letters = sorted(set(plane), key=PLACE.__getitem__)
        inputs = [picture.planes[PLACE[letter]] for letter in letters]
        channels = [channel_of(picture.video, letter) for letter in letters]
        outputs.append(Output(inputs, channels, (plane.count(letters[0]), 1), dithered))
    return outputs


def _segments(stages: Sequence[Stage]) -> list[Segment]:
    gives = {stage.timeline.number: stage.timeline.gives for stage in stages}
    # A frame that becomes several must know when the next one starts.
    segments = [Segment(gives[number], ahead=int(gives[number] > 1)) for number in sorted(gives)]
    for view in stages:
        if isinstance(view, View):
            segment = segments[view.timeline.number]
            segment.behind = max(segment.behind, -view.frame)
            segment.ahead = max(segment.ahead, view.frame)
    return segments


def _assign_temps(
    kernels: Sequence[Fused], segments: Sequence[Segment], value_bytes: int
) -> tuple[list[Temp], dict[Plane, int]]:
    """A temp buffer is used again once its last reader has run, unless it holds past frames."""
    last_reader = {
        underlying(plane): kernel
        for kernel in kernels
        for stage in kernel.stages
        for plane in stage.inputs
    }
    temps: list[Temp] = []
    numbers: dict[Plane, int] = {}
    free: list[int] = []
    for kernel in kernels:
        timeline = kernel.stages[-1].timeline.number
        for plane in kernel.stores:
            temp = Temp(plane.size[0] * plane.size[1] * value_bytes, timeline)
            if last_reader[plane].stages[-1].timeline.number != timeline:
                following = segments[timeline + 1]
                temp.frames = following.behind + following.ahead + 1
            spare = next((number for number in free if temps[number] == temp), None)
            if spare is None:
                spare = len(temps)
                temps.append(temp)
            else:
                free.remove(spare)
            numbers[plane] = spare
        free += [number for plane, number in numbers.items() if last_reader[plane] is kernel]
    return temps, numbers


def _pass_name(kernel: Fused, rank: Mapping[str, int]) -> str:
    views = [p.stage for s in kernel.stages for p in s.inputs if isinstance(p.stage, View)]
    for view in views:
        views += [plane.stage for plane in view.inputs if isinstance(plane.stage, View)]
    labels = {stage.label for stage in [*views, *kernel.stages]} - {""}
    return "+".join(sorted(labels, key=rank.__getitem__)) or "copy"


def compile_plan(
    source: VideoFormat,
    picture: Picture,
    output: VideoFormat,
    dither: bool,
    target: Target,
    templates: Mapping[str, str],
) -> Plan:
    """`picture` is the chain's result, and `templates` holds the text of each skeleton."""
    picture = converted(picture, output)
    label(picture, "convert")
    outputs = _outputs(picture, dither and output.pixel.depth < source.pixel.depth)
    stages, target = in_order(outputs), narrowed(target, outputs)
    kernels, segments = schedule(outputs, target), _segments(stages)
    temps, temp_numbers = _assign_temps(kernels, segments, target.value_bytes)

    def place_of(plane: Plane) -> Place:
        stage = plane.stage
        if isinstance(stage, View):
            return place_of(stage.inputs[0]).seen_through(stage)
        if isinstance(stage, Input):
            return Place.of_channel(Buffer("input", stage.channel.plane), stage.channel)
        return Place.of_values(Buffer("temp", temp_numbers[plane]), plane.size, target.value_bytes)

    rank = {stage.label: stage.serial for stage in stages}
    names: dict[str, str] = {}
    files: dict[str | Code, None] = dict.fromkeys(_CODE_FILES if target.on_codes else FLOAT_FILES)
    for fused in kernels:
        kernel = KernelWriter(fused, place_of, target).write(templates)
        files.update(kernel.signature.files)
        # Kernels that differ in their arguments alone, as U's and V's do, are compiled once.
        name = names.setdefault(kernel.text, f"pass{len(names)}")
        title = _pass_name(fused, rank)
        segments[fused.stages[-1].timeline.number].launches += [
            Launch(name, tuple(kernel.signature.values[field]), items, group, title)
            for field, items, group in kernel.launches
        ]
    text = "\n".join(text.replace("$name", name) for text, name in names.items())
    timed = any(isinstance(value, Timed) for x in segments[0].launches for value in x.values)
    bursts = len(segments) == 1 and not timed
    return Plan(source, output, target, list(files), text, segments, temps, bursts)
