"""`clproc preview`."""

from fractions import Fraction

import click

from clproc.cli import options
from clproc.cli.console import Console
from clproc.cli.groups import FILE_NAME, Checked, Command
from clproc.effects.parameters import Size
from clproc.errors import UsageError
from clproc.media.options import InputOptions


@click.command(cls=Command)
@click.argument("input", type=FILE_NAME)
@click.option("-o", "--output", type=FILE_NAME, required=True, metavar="FILE", help="A .png file.")
@click.option(
    "--at",
    type=Checked(options.time_parameter("at", "")),
    metavar="TIME",
    help="The frame's time: seconds or [HH:]MM:SS.s. Default: the first frame.",
)
@click.option(
    "--sweep",
    multiple=True,
    metavar="EFFECT.KEY=A,B,...",
    help="A picture for each value. Repeat it for every combination.",
)
@click.option(
    "--fit",
    type=Checked(Size("fit", None, "")),
    default="1920x1920",
    show_default=True,
    metavar="WxH",
    help="Each picture is shrunk to fit this box.",
)
@options.overwrite_option
@options.chain_options
@options.input_options
@options.device_option
@options.console_options
def preview(
    input: str,
    output: str,
    at: Fraction | None,
    sweep: tuple[str, ...],
    fit: tuple[int, int],
    overwrite: bool,
    chain: options.ChainText,
    reading: InputOptions,
    device: str,
    console: Console,
) -> None:
    """Show one frame before and after the effects, as a PNG.

    \b
      clproc preview in.mov -o look.png --at 1:30 -e lut3d:look.cube
      clproc preview in.mov -o sheet.png --sweep procamp.contrast=0.8,1,1.2
    """
    if not chain.parts and not sweep:
        raise UsageError("there is nothing to preview; give -e EFFECT, -p PRESET or --sweep")

    from clproc.effects.sweep import swept
    from clproc.media.opening import refuse_inputs
    from clproc.pipeline.engine import Engine
    from clproc.pipeline.job import Job
    from clproc.pipeline.preview import write_preview

    messages, recipe = console.messages(), chain.read()
    refuse_inputs(output, recipe.presets)
    after = " ".join(["after:", *(text for _, text in chain.parts), *chain.overrides])
    chains = [(label or after, steps) for label, steps in swept(recipe, sweep)]
    job = Job(input, output, (), reading, recipe.writing({}), overwrite)
    write_preview(job, chains, at or Fraction(0), fit, Engine(device, messages), messages)
    messages.note(f"{output}: {len(chains) + 1} pictures")
