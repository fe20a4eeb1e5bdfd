"""Writes effects.md and its pictures from the effects' declarations: `make docs`."""

from collections.abc import Sequence
from pathlib import Path

from clproc.cli.effects import default_in_words, example_argument
from clproc.effects.catalog import all_effects
from clproc.effects.declare import Effect
from docs.effect_pictures import scene_of, write_pictures

PAGE = Path(__file__).with_name("effects.md")
PICTURES = PAGE.with_suffix("")

_INTRODUCTION = """\
<!-- Written by `make docs` from the declarations in clproc/effects/library/. -->

# Effects

`-e NAME[:VALUE][,key=value...]` adds an effect. The bare value is its first parameter.
`clproc effects NAME` prints the same text.

- Maths is on normalised values (luma 0..1, chroma -0.5..0.5), in float, with one rounding at the
  end of the chain.
- Sizes are in luma pixels, and are scaled for subsampled planes. Edges repeat the last pixel.
- Neutral settings return the input exactly, and so does a plane that no effect touches.

Each picture shows a frame of `samples/clip.mp4` before and after the example.
"""


def _section(effect: Effect) -> str:
    # Outside code, Markdown would take a formula's stars for emphasis.
    parts = [f"## {effect.name}", effect.help.replace("*", r"\*")]
    if effect.parameters:
        rows = [
            (f"`{one.name}`", f"{one.kind}; {default_in_words(one)}", one.help)
            for one in effect.parameters
        ]
        parts.append(_table(("Parameter", "Values", "Meaning"), rows))
    parts.append(f"```sh\nclproc run in.mp4 -o out.mp4 -e {example_argument(effect)}\n```")
    parts.append(f"![Before and after {effect.name}]({PICTURES.name}/{effect.name}.jpg)")
    return "\n\n".join(filter(None, [*parts, scene_of(effect).caption])) + "\n"


def _table(heads: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in [heads, *rows]]
    head, *body = (f"| {line} |" for line in lines)
    return "\n".join([head, "|---" * len(heads) + "|", *body])


def page() -> str:
    effects = all_effects().values()
    index = [(f"[{one.name}](#{one.name})", one.help.partition("\n")[0]) for one in effects]
    overview = _table(("Effect", "What it does"), index) + "\n"
    return "\n".join([_INTRODUCTION, overview, *map(_section, effects)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    write_pictures(PICTURES)
