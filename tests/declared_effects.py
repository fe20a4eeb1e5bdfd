"""A fixed set of declarations, so that tests of the parsers outlive changes to real effects."""

from clproc.effects import catalog
from clproc.effects.declare import effect
from clproc.effects.parameters import Choice, Colour, File, Length, Number, Size, Text


@effect(Number("amount", 0.8, 0, 4, ""), Number("sigma", 1, 0.1, 9, ""))
def sharpen(clip, **values):
    """Numbers."""


@effect(File("file", ""), Length("x", "0", ""), Colour("edge_color", "black", ""))
def stamp(clip, **values):
    """A required file."""


@effect(Text("text", "", ""), Size("size", None, ""), Choice("degrees", "0", ("0", "90"), ""))
def label(clip, **values):
    """Free text."""


def _parameters_in_file(values):
    return tuple(Number(name, 0, 0, 1, "") for name in values["file"].read_text().split())


@effect(File("file", ""), more_parameters=_parameters_in_file)
def custom(clip, **values):
    """Parameters that a file names."""


def declare_effects(monkeypatch):
    """Adds these to the real ones."""
    effects = {each.name: each for each in (sharpen, stamp, label, custom)}
    find_real = catalog.find_effect
    monkeypatch.setattr(catalog, "find_effect", lambda name: effects.get(name) or find_real(name))
