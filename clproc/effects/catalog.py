"""Finds the effects: whatever the modules of `clproc.effects.library` declare."""

from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from clproc.effects import library
from clproc.effects.declare import Effect
from clproc.errors import UsageError, unknown


@cache
def all_effects() -> dict[str, Effect]:
    modules = [
        import_module(f"{library.__name__}.{m.name}") for m in iter_modules(library.__path__)
    ]
    found = [value for m in modules for value in vars(m).values() if isinstance(value, Effect)]
    return {effect.name: effect for effect in sorted(found, key=lambda effect: effect.name)}


@cache
def find_effect(name: str) -> Effect:
    """Imports only the module that declares it, which makes short jobs start sooner."""
    for path in Path(library.__file__).parent.glob("*.py"):
        if f"\ndef {name}(" in path.read_text(encoding="utf-8"):
            found = getattr(import_module(f"{library.__name__}.{path.stem}"), name, None)
            if isinstance(found, Effect):
                return found
    if name not in all_effects():
        raise UsageError(unknown("effect", name, all_effects()))
    return all_effects()[name]
