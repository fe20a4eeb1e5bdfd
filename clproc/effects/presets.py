"""Presets: TOML files that hold a chain and output options."""

import os
import re
import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clproc.effects.chain import Request, match_keys, named_effect
from clproc.effects.output_settings import EXTENSION, OUTPUT_PARAMETERS, Settings
from clproc.errors import UsageError, unknown
from clproc.messages import printable
from clproc.resources import data_folder

FORMAT_VERSION = 1
_MINUS_ZERO = re.compile(r"=[ \t]*-0(?=[ \t]*([#,}\r\n]|\Z))")


@dataclass(frozen=True)
class Preset:
    path: Path
    text: str
    description: str
    requests: tuple[Request, ...]
    output: Settings
    ext: str | None
    """The type of a batch's outputs."""


def shipped_presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(data_folder("presets").glob("*.toml"))}


def load_preset(name: str) -> Preset:
    """`name` is a shipped preset's, or a path."""
    path = _locate(name)
    try:
        text = path.read_text(encoding="utf-8-sig")
        return _read(path, text, _parse_toml(text))
    except OSError as error:
        raise UsageError(f"{path}: cannot read the preset: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: this is not UTF-8 text; save the preset as UTF-8") from None
    except UsageError as error:
        raise UsageError(*f"{printable(str(path))}: {error}".split("\n")) from None


def _locate(name: str) -> Path:
    shipped = shipped_presets()
    if name.lower() in shipped:
        return shipped[name.lower()]
    if name.lower().endswith(".toml") or os.path.dirname(name) or os.path.isfile(name):
        return Path(name)
    if os.path.isfile(f"{name}.toml"):
        raise UsageError(f"unknown preset {name!r}; for the file, write {name}.toml")
    raise UsageError(unknown("preset", name, shipped))


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return _with_signed_zeros(tomllib.loads(text), text)
    except RecursionError:
        raise UsageError("this is not valid TOML: it is nested too deeply") from None
    except ValueError as error:
        raise UsageError(f"this is not valid TOML: {error}", _advice(text, str(error))) from None


def _with_signed_zeros(document: dict[str, Any], text: str) -> dict[str, Any]:
    """TOML reads -0 as 0, the left edge for the right one. Only its floats keep that sign."""
    signed = _MINUS_ZERO.sub(r"\g<0>.0", text)

    def merged(plain: Any, other: Any) -> Any:
        if isinstance(plain, dict):
            return dict(zip(plain, map(merged, plain.values(), other.values()), strict=True))
        if isinstance(plain, list):
            return list(map(merged, plain, other))
        return "-0" if isinstance(plain, int) and isinstance(other, float) else plain

    return document if signed == text else dict(merged(document, tomllib.loads(signed)))


def _advice(text: str, complaint: str) -> str:
    """Shows the line by its repr, in which a stray invisible character can be seen."""
    place = re.search(r"at line (\d+)", complaint)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rpartition("\n")[2]
    remedy = "; text goes in quotes, and a path with backslashes in 'single' ones"
    return f"{line[:80]!r}{remedy * ('=' in line and 'overwrite' not in complaint)}"


def _read(path: Path, text: str, document: dict[str, Any]) -> Preset:
    # First, since a newer format may have keys that this one does not know.
    version = document.get("version", FORMAT_VERSION)
    if type(version) is not int or version < 1:
        raise UsageError(f"version is that of the preset format, and must be {FORMAT_VERSION}")
    if version > FORMAT_VERSION:
        raise UsageError(
            f"its format is version {version}, and this clproc reads version {FORMAT_VERSION}; "
            "upgrade clproc"
        )
    parts = match_keys(document, ("version", "description", "effect", "output"), "key")
    description = parts.get("description", "")
    if not isinstance(description, str):
        raise UsageError("description must be text in quotes")
    tables = parts.get("effect", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError("each effect is a table headed [[effect]], with double brackets")
    requests = tuple(_request(path, number, table) for number, table in enumerate(tables, 1))
    output = _output(parts.get("output", {}))
    if not requests and not output:
        raise UsageError("the preset is empty; it needs an [[effect]] or an [output] table")
    ext = output.pop("ext", None)
    return Preset(path, text, description, requests, output, ext)


def _request(path: Path, number: int, table: dict[str, object]) -> Request:
    name = match_keys(table, ("name",), "key", complete=False).get("name")
    if not isinstance(name, str):
        raise UsageError(f'[[effect]] number {number} needs a name, such as name = "unsharp"')
    given = {key: value for key, value in table.items() if key.lower() != "name"}
    return Request(named_effect(name), given, path)


def _output(table: object) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError("output options go in one table headed [output]")
    parameters = {parameter.name: parameter for parameter in (*OUTPUT_PARAMETERS, EXTENSION)}
    given = match_keys(table, list(parameters), "output option")
    if isinstance(words := given.get("encoder_args"), list):
        given["encoder_args"] = shlex.join(map(str, words))
    return {name: parameters[name].parse(value) for name, value in given.items()}
