"""`clproc presets`."""

import click

from clproc.cli.options import complete_preset
from clproc.cli.printing import print_table


@click.command()
@click.argument("name", required=False, shell_complete=complete_preset)
def presets(name: str | None) -> None:
    """List the shipped presets, or check and print one.

    NAME is a shipped preset's, or a .toml file. To start a preset of your own:

    \b
      clproc presets web > mine.toml
    """
    from clproc.effects.presets import load_preset, shipped_presets

    if name is None:
        print_table((name, load_preset(name).description) for name in shipped_presets())
        return
    preset = load_preset(name)
    for request in preset.requests:
        request.check()
    click.echo(preset.text.rstrip())
