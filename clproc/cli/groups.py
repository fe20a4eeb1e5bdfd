"""The means of sharing options between commands: see `options.py` for the options."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, override

import click
from click.shell_completion import CompletionItem

from clproc.effects.parameters import BadValueError, Choice, Parameter, Switch
from clproc.errors import UsageError

type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FILE_NAME = click.Path(readable=False)
"""Completes as a file. The code that opens it has the better message for a bad one."""

_ORDER = "clproc.order"
_headings: dict[click.Parameter, str] = {}


class Command(click.Command):
    """Lists its options under headings, and remembers the order in which they were written."""

    @override
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, order = self.make_parser(ctx).parse_args(list(args))
        ctx.meta[_ORDER] = [parameter.name for parameter in order]
        for parameter, count in Counter(order).items():
            # The last of a repeated option wins, and a file would silently not be written.
            if count > 1 and parameter.type is FILE_NAME and not ctx.resilient_parsing:
                raise UsageError(f"{parameter.opts[0]} is given {count} times, and takes one name")
        return super().parse_args(ctx, args)

    @override
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections.setdefault(_headings.get(parameter, "Options"), []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def written_order() -> list[str]:
    """The name of each option on the running `Command`'s line, repeats included."""
    order: list[str] = click.get_current_context().meta[_ORDER]
    return order


def option_group(
    heading: str, keyword: str, build: Callable[..., object], *options: click.Option
) -> Decorator:
    """Adds options to a command, whose function gets `build(**their values)` as `keyword`."""
    _headings.update(dict.fromkeys(options, heading))

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def gather(**values: Any) -> Any:
            own = {str(option.name): values.pop(str(option.name)) for option in options}
            return function(**values, **{keyword: build(**own)})

        # Decorators apply from the bottom up, so click keeps this list in reverse.
        earlier = getattr(function, "__click_params__", [])
        vars(gather)["__click_params__"] = [*earlier, *reversed(options)]
        return gather

    return decorate


def flag_for(parameter: Parameter[Any], metavar: str | None = None) -> click.Option:
    """The option `--its-name`, which is checked as the parameter is."""
    names = ["--" + parameter.name.replace("_", "-")]
    if isinstance(parameter, Switch):
        return click.Option(names, is_flag=True, default=parameter.default, help=parameter.help)
    if metavar is None and isinstance(parameter, Choice):
        metavar = "|".join(parameter.choices)
    if added := parameter.added:
        return click.Option(
            names,
            type=Checked(parameter),
            metavar=metavar,
            multiple=True,
            callback=lambda ctx, param, values: functools.reduce(added, values) if values else None,
            help=parameter.help,
        )
    return click.Option(
        names,
        type=Checked(parameter),
        metavar=metavar,
        default=parameter.default_text,
        show_default=True,
        help=parameter.help,
    )


class Checked(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A click type that reads its value as an effect's parameter would."""

    name = "value"

    def __init__(self, parameter: Parameter[Any]) -> None:
        self._parameter = parameter

    @override
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        flag = param.opts[-1] if param else self._parameter.name
        try:
            return self._parameter.parse(value)
        except BadValueError as error:
            raise UsageError(f"{flag} {error.problem}") from None
        except UsageError as error:
            raise UsageError(f"{flag}: {error}") from None

    @override
    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        choices = self._parameter.choices if isinstance(self._parameter, Choice) else ()
        return completions(choices, incomplete)


def completions(words: Iterable[str], incomplete: str) -> list[CompletionItem]:
    return [CompletionItem(word) for word in words if word.startswith(incomplete)]
