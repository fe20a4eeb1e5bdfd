"""From what a user wrote, `NAME[:VALUE][,key=value...]` and `--set`, to checked steps."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from clproc.effects.declare import Effect, Step
from clproc.effects.parameters import Parameter
from clproc.errors import UsageError, unknown

_NAME = re.compile(r"([^:,=]*)([:,=]?)(.*)", re.DOTALL)
_ARGUMENT = re.compile(
    r"""\s* (?: (?P<key>[A-Za-z_][\w-]*) \s*=\s* )?
        (?: "(?P<quoted>(?:[^"]|"")*)" \s* | (?P<plain>[^,]*) )
        (?: , | \Z )""",
    re.VERBOSE,
)
_OVERRIDE = re.compile(r'([\w-]+)(?:\.(\d{1,6}))?\.([\w-]+)=(?:"(.*)"|(.*))', re.DOTALL)


@dataclass(frozen=True)
class Request:
    """An effect and its values as written. They are checked last, after any `--set`."""

    effect: Effect
    given: Mapping[str, object]
    preset: Path | None = None
    """The file that `given` came from."""
    overrides: Mapping[str, str] = field(default_factory=dict)

    def check(self) -> Step:
        try:
            parameters = self.effect.parameters
            values = self._values(parameters, self.effect.more_parameters is None)
            if self.effect.more_parameters is not None:
                values = self._values(parameters + self.effect.more_parameters(values), True)
            if self.effect.check is not None:
                self.effect.check(**values)
        except UsageError as error:
            place = f"{self.preset}: " if self.preset else ""
            raise UsageError(f"{place}{self.effect.name}: {error}") from None
        return Step(self.effect, values)

    def _values(self, parameters: Sequence[Parameter[Any]], complete: bool) -> dict[str, Any]:
        names = [parameter.name for parameter in parameters]
        given = match_keys(self.given, names, "parameter", complete)
        overrides = match_keys(self.overrides, names, "parameter", complete)
        folder = self.preset.parent if self.preset else None
        values = {}
        for parameter in parameters:
            name = parameter.name
            if name in overrides:
                values[name] = parameter.parse(overrides[name])
            elif name in given:
                values[name] = parameter.parse(given[name], folder)
            elif parameter.required:
                raise UsageError(f"{name} is required: give {parameter.kind}")
            else:
                values[name] = parameter.default
        return values


def parse_effect(text: str) -> Step:
    return read_effect(text).check()


def read_effect(text: str) -> Request:
    match = _NAME.fullmatch(text)
    assert match is not None  # every part of the pattern may be empty
    name, separator, arguments = match.groups()
    effect = named_effect(name)
    if separator == "=":
        raise UsageError(f"write {effect.name}:{arguments}, with a colon after the effect's name")
    given: dict[str, object] = {}
    for position, (key, value) in enumerate(_split(effect, arguments)):
        if key is None:
            if not effect.parameters:
                raise UsageError(f"{effect.name} takes no parameters")
            if position > 0:
                raise UsageError(
                    f"{effect.name}: {value!r} needs a key, as only the first value may be bare; "
                    "a value with a comma goes in double quotes, inside the shell's own quotes"
                )
            key = effect.parameters[0].name
        if key in given:
            raise UsageError(f"{effect.name}: {key} is given twice")
        given[key] = value
    return Request(effect, given)


def override(requests: Sequence[Request], assignment: str) -> list[Request]:
    """Applies `effect.key=value` to the first such effect, or `effect.N.key=value` to the Nth."""
    match = _OVERRIDE.fullmatch(assignment)
    if match is None:
        raise UsageError(f"{assignment!r} is not effect.key=value, such as unsharp.amount=1")
    name, nth, key, quoted, plain = match.groups()
    if name == "output":
        raise UsageError(f"{assignment}: give output options as flags: --{key.replace('_', '-')}")
    name = named_effect(name).name
    places = [index for index, request in enumerate(requests) if request.effect.name == name]
    if not 1 <= int(nth or 1) <= len(places):
        chain = ", ".join(request.effect.name for request in requests) or "empty"
        wanted = f"{name} number {nth}" if nth else name
        raise UsageError(f"{assignment}: there is no {wanted} in the chain, which is {chain}")
    index = places[int(nth or 1) - 1]
    value = plain if quoted is None else quoted.replace('""', '"')
    changed = replace(requests[index], overrides={**requests[index].overrides, key: value})
    return [*requests[:index], changed, *requests[index + 1 :]]


def named_effect(name: str) -> Effect:
    from clproc.effects.catalog import find_effect  # here, since it imports NumPy

    return find_effect(name.strip().lower())


def match_keys(
    given: Mapping[str, object], names: Sequence[str], kind: str, complete: bool = True
) -> dict[str, object]:
    """Respells keys as in `names`: case is ignored, and - is _.

    Other keys are an error if `names` is `complete`, and are left out if it is not.
    """
    spellings = {name.lower(): name for name in names}
    matched: dict[str, object] = {}
    for key, value in given.items():
        name = key if key in names else spellings.get(key.lower().replace("-", "_"))
        if name in matched:
            raise UsageError(f"{name} is given twice")
        if name is not None:
            matched[name] = value
        elif complete:
            raise UsageError(unknown(kind, key, names) if names else f"it takes no {kind}s")
    return matched


def _split(effect: Effect, arguments: str) -> Iterator[tuple[str | None, str]]:
    position = 0
    while position < len(arguments):
        match = _ARGUMENT.match(arguments, position)
        assert match is not None  # a plain value is anything up to a comma
        position = match.end()
        if match["quoted"] is not None:
            yield match["key"], match["quoted"].replace('""', '"')
        elif match["plain"].startswith('"'):
            raise UsageError(f"{effect.name}: the quotes in {arguments!r} must enclose a value")
        elif match["key"] or match["plain"]:
            yield match["key"], match["plain"].strip()
