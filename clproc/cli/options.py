"""The options that commands share. Each group reaches a command's function as one keyword.

A command that takes `chain_options` must be made with `cls=Command`.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import click
from click.shell_completion import CompletionItem

from clproc.cli.console import Console
from clproc.cli.groups import FILE_NAME, completions, flag_for, option_group, written_order
from clproc.effects.output_settings import (
    OUTPUT_PARAMETERS,
    Settings,
    pixel_format_parameter,
    rate_parameter,
)
from clproc.effects.parameters import Choice, Integer, Parameter, Parsed, Size, Switch, Tag
from clproc.media.describing import check_input_options
from clproc.media.options import InputOptions
from clproc.video import spelling

if TYPE_CHECKING:
    from clproc.effects.recipe import Recipe
    from clproc.pipeline.job import Tuning

MAX_QUEUES = 4  # one for each plane, alpha included
MAX_DEPTH = 64
_MAX_FRAMES = 2**40


@dataclass(frozen=True)
class ChainText:
    """`-e`, `-p` and `--set`, as written."""

    parts: tuple[tuple[Literal["effect", "preset"], str], ...]
    overrides: tuple[str, ...]

    def read(self) -> "Recipe":
        from clproc.effects.recipe import read_recipe

        return read_recipe(self.parts, self.overrides)


def _chain(effect: tuple[str, ...], preset: tuple[str, ...], set: tuple[str, ...]) -> ChainText:
    effects, presets = iter(effect), iter(preset)
    parts: list[tuple[Literal["effect", "preset"], str]] = []
    for name in written_order():
        if name == "effect":
            parts.append(("effect", next(effects)))
        elif name == "preset":
            parts.append(("preset", next(presets)))
    return ChainText(tuple(parts), set)


def complete_effect(ctx: click.Context, param: click.Parameter, text: str) -> list[CompletionItem]:
    from clproc.effects.catalog import all_effects

    return completions(all_effects(), text)


def complete_preset(ctx: click.Context, param: click.Parameter, text: str) -> list[CompletionItem]:
    from clproc.effects.presets import shipped_presets

    return completions(shipped_presets(), text) or [CompletionItem(text, type="file")]


chain_options = option_group(
    "Effects, run in the order written",
    "chain",
    _chain,
    click.Option(
        ["-e", "--effect"],
        multiple=True,
        metavar="NAME[:VALUE][,key=value...]",
        shell_complete=complete_effect,
        help="An effect; 'clproc effects' lists them.",
    ),
    click.Option(
        ["-p", "--preset"],
        multiple=True,
        metavar="NAME|FILE.toml",
        shell_complete=complete_preset,
        help="A preset; 'clproc presets' lists the shipped ones.",
    ),
    click.Option(
        ["--set"],
        multiple=True,
        metavar="EFFECT.KEY=VALUE",
        help="Change a value in a preset; unsharp.2.amount is the second unsharp's.",
    ),
)


def time_parameter(name: str, help: str) -> Parameter[Any]:
    return Parsed(name, None, spelling.parse_time, "seconds or [HH:]MM:SS.s", help)


def _reading(**values: Any) -> InputOptions:
    reading = InputOptions(**values)
    check_input_options(reading)
    return reading


input_options = option_group(
    "The input: what a raw, untagged or wrongly tagged one is, and which part to read",
    "reading",
    _reading,
    flag_for(Size("size", None, "Frame size of raw video."), "WxH"),
    flag_for(pixel_format_parameter("pix_fmt", "Pixel format. Raw default: yuv420p."), "NAME"),
    flag_for(rate_parameter("fps", "Frame rate: 25, 29.97, 24000/1001. Raw default: 25."), "RATE"),
    flag_for(Tag("matrix", None, "bt709, smpte170m, bt470bg, bt2020nc, ..."), "NAME"),
    flag_for(Tag("range", None, "Limited or full range.")),
    flag_for(Tag("primaries", None, "bt709, smpte170m, bt470bg, bt2020, ..."), "NAME"),
    flag_for(Tag("transfer", None, "bt709, smpte2084 (PQ), arib-std-b67 (HLG), ..."), "NAME"),
    flag_for(Tag("chroma_loc", None, "Chroma siting: left, center, topleft, ..."), "NAME"),
    flag_for(
        Parsed("sar", None, spelling.parse_ratio, "a ratio such as 10:11", "A pixel's shape."),
        "W:H",
    ),
    flag_for(Tag("field_order", None, "progressive, tff or bff."), "NAME"),
    flag_for(time_parameter("start", "Where to start: seconds or [HH:]MM:SS.s."), "TIME"),
    flag_for(time_parameter("duration", "How much to read."), "TIME"),
    flag_for(Integer("start_frame", None, 0, _MAX_FRAMES, "The first frame, from 0."), "N"),
    flag_for(Integer("frames", None, 1, _MAX_FRAMES, "How many frames to read."), "N"),
    flag_for(Switch("salvage", False, "Keep what decodes of a truncated input.")),
)

_OUTPUT_METAVARS = {
    "out_pix_fmt": "NAME",
    "out_fps": "RATE",
    "codec": "NAME",
    "crf": "N",
    "encoder_args": "'...'",
    "audio": "auto|copy|none|CODEC",
}


def _given(**values: Any) -> Settings:
    return {name: value for name, value in values.items() if value is not None}


output_options = option_group(
    "The output; these override a preset's",
    "output_flags",
    _given,
    *(flag_for(parameter, _OUTPUT_METAVARS.get(parameter.name)) for parameter in OUTPUT_PARAMETERS),
)

overwrite_option = click.option(
    "-y", "--overwrite", is_flag=True, help="Replace an output that exists."
)


def _device(device: str) -> str:
    """The drivers load while the command imports what it needs."""
    from clproc.device.unlocked import loading_drivers

    loading_drivers()
    return device


DEVICE_FLAG = click.Option(
    ["--device"],
    default="auto",
    envvar="CLPROC_DEVICE",
    show_envvar=True,
    metavar="auto|gpu|cpu|INDEX|NAME",
    help="auto takes the best device that works, GPUs first.",
)
device_option = option_group("The device", "device", _device, DEVICE_FLAG)


def _tuning(**values: Any) -> "Tuning":
    from clproc.pipeline.job import Tuning

    return Tuning(**_given(**values))


_TRANSFER_FLAGS = (
    flag_for(
        Integer("queues", None, 1, MAX_QUEUES, "Upload queues. Default: 3, for Y, U, V."), "N"
    ),
    flag_for(Integer("depth", None, 1, MAX_DEPTH, "Frames in flight."), "N"),
    flag_for(Choice("slots", None, ("auto", "copy", "map"), "Copy planes, or map shared memory.")),
)
_DECODER = Choice(
    "decoder", None, ("auto", "software", "hardware"), "auto uses a GPU's where that is faster."
)
transfer_options = option_group("The device", "tuning", _tuning, *_TRANSFER_FLAGS)
tuning_options = option_group("The device", "tuning", _tuning, flag_for(_DECODER), *_TRANSFER_FLAGS)


@dataclass(frozen=True)
class Reporting:
    profile: bool
    trace: str | None
    report: str | None
    since: int = field(default_factory=lambda: click.get_current_context().obj)
    """The `perf_counter_ns` at which the command began."""


reporting_options = option_group(
    "Messages and reports",
    "reporting",
    Reporting,
    click.Option(["--profile"], is_flag=True, help="Time the queues and passes; print a table."),
    click.Option(
        ["--trace"], type=FILE_NAME, metavar="FILE", help="Write a timeline that Perfetto opens."
    ),
    click.Option(
        ["--report"], type=FILE_NAME, metavar="FILE", help="Write the result as JSON; - is stdout."
    ),
)

console_options = option_group(
    "Messages and reports",
    "console",
    Console,
    click.Option(["-q", "--quiet"], is_flag=True, help="Print only warnings and errors."),
    click.Option(["-v", "--verbose"], is_flag=True, help="Print details too."),
)
