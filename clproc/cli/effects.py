"""`clproc effects`."""

from typing import TYPE_CHECKING, Any

import click

from clproc.cli.options import complete_effect
from clproc.cli.printing import json_option, print_json, print_table
from clproc.effects.parameters import Parameter

if TYPE_CHECKING:
    from clproc.effects.declare import Effect


@click.command()
@click.argument("name", required=False, shell_complete=complete_effect)
@json_option
def effects(name: str | None, as_json: bool) -> None:
    """List the effects, or describe one."""
    from clproc.effects.catalog import all_effects
    from clproc.effects.chain import named_effect

    chosen = list(all_effects().values()) if name is None else [named_effect(name)]
    if as_json:
        print_json({"schema": 1, "effects": [_to_json(effect) for effect in chosen]})
    elif name is None:
        print_table((effect.name, effect.help.partition("\n")[0]) for effect in chosen)
    else:
        _describe(chosen[0])


def _describe(effect: "Effect") -> None:
    click.echo(f"{effect.name}: {effect.help}")
    if effect.parameters:
        click.echo("\nParameters (the first may be given bare):")
    for parameter in effect.parameters:
        click.echo(f"  {parameter.name}: {parameter.kind}; {default_in_words(parameter)}")
        click.echo(f"      {parameter.help}")
    click.echo(f"\nExample: -e {example_argument(effect)}")


def default_in_words(parameter: Parameter[Any]) -> str:
    if parameter.default_text:
        return f"default {parameter.default_text}"
    return "required" if parameter.required else "optional"


def example_argument(effect: "Effect") -> str:
    import shlex

    return shlex.quote(f"{effect.name}:{effect.example}" if effect.example else effect.name)


def _to_json(effect: "Effect") -> dict[str, object]:
    parameters = [
        {
            "name": parameter.name,
            "type": parameter.kind,
            "default": _json_default(parameter),
            "required": parameter.required,
            "help": parameter.help,
        }
        for parameter in effect.parameters
    ]
    return {
        "name": effect.name,
        "help": effect.help,
        "example": effect.example,
        "parameters": parameters,
    }


def _json_default(parameter: Parameter[Any]) -> object:
    is_number = isinstance(parameter.default, int | float)
    return parameter.default if is_number else parameter.default_text
