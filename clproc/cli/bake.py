"""`clproc bake`."""

import click

from clproc.cli import options
from clproc.cli.console import Console
from clproc.cli.groups import FILE_NAME, Checked, Command, flag_for, option_group
from clproc.effects.parameters import Integer, Tag
from clproc.errors import UsageError

_MOST_POINTS = 129  # OpenColorIO reads no larger table

_grid_options = option_group(
    "The video that the table is for",
    "tags",
    lambda **tags: {name: value for name, value in tags.items() if value},
    flag_for(Tag("transfer", None, "pq and hlg are HDR. Default: bt709."), "NAME"),
    flag_for(Tag("primaries", None, "Default: bt709, or bt2020 for HDR."), "NAME"),
    flag_for(Tag("matrix", None, "Default: bt709, or bt2020nc for HDR and BT.2020."), "NAME"),
)


@click.command(cls=Command)
@click.option("-o", "--output", type=FILE_NAME, required=True, metavar="FILE", help="A .cube file.")
@click.option(
    "--points",
    type=Checked(Integer("points", None, 2, _MOST_POINTS, "")),
    default=33,
    show_default=True,
    metavar="N",
    help="Points on each side of the cube.",
)
@options.overwrite_option
@options.chain_options
@_grid_options
@options.device_option
@options.console_options
def bake(
    output: str,
    points: int,
    overwrite: bool,
    chain: options.ChainText,
    tags: dict[str, str],
    device: str,
    console: Console,
) -> None:
    """Turn a chain of colour effects into a LUT.

    \b
      clproc bake -e procamp:contrast=1.1 -e lut3d:film.cube -o look.cube
      clproc bake -e tonemap --transfer hlg -o hlg.cube
    """
    if not chain.parts:
        raise UsageError("there is nothing to bake; give -e EFFECT or -p PRESET")

    from clproc.effects.lut_files import write_cube
    from clproc.media.atomic import atomic_output
    from clproc.pipeline.bake import baked
    from clproc.pipeline.engine import Engine
    from clproc.pipeline.side_outputs import check_side_output

    messages, recipe = console.messages(), chain.read()
    steps = recipe.steps()
    check_side_output(output, ".cube", overwrite, recipe.files())
    values, new_tags = baked(steps, points, tags, Engine(device, messages), messages)
    with atomic_output(output, overwrite) as path:
        write_cube(path, values, ", ".join(step.effect.name for step in steps), new_tags)
    messages.note(f"{output}: {points} points a side")
