"""Effects, presets and overrides, put together in the order written."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from clproc.effects.chain import Request, override, read_effect
from clproc.effects.declare import Step
from clproc.effects.output_settings import ENCODER_SETTINGS, Settings, merge_settings
from clproc.effects.presets import load_preset
from clproc.media.options import OutputOptions


@dataclass(frozen=True)
class Recipe:
    requests: tuple[Request, ...]
    output: Settings
    """From the presets; a later one wins."""
    ext: str | None
    presets: tuple[str, ...]
    """Their paths."""

    def overridden(self, assignment: str) -> "Recipe":
        """With one more `effect.key=value`."""
        return replace(self, requests=tuple(override(self.requests, assignment)))

    def steps(self) -> tuple[Step, ...]:
        return tuple(request.check() for request in self.requests)

    def files(self) -> list[str]:
        """All that it reads, which no output may replace."""
        return [*self.presets, *(name for step in self.steps() for name in step.files)]

    def writing(self, flags: Settings) -> OutputOptions:
        return OutputOptions(
            **merge_settings(self.output, flags),
            encoder_is_preset=flags.keys().isdisjoint(ENCODER_SETTINGS),
            pixel_is_preset="out_pix_fmt" in self.output and "out_pix_fmt" not in flags,
        )


def read_recipe(
    parts: Iterable[tuple[Literal["effect", "preset"], str]], overrides: Iterable[str] = ()
) -> Recipe:
    requests: list[Request] = []
    output: Settings = {}
    ext = None
    presets = []
    for kind, text in parts:
        if kind == "effect":
            requests.append(read_effect(text))
        else:
            preset = load_preset(text)
            presets.append(str(preset.path))
            requests += preset.requests
            output = merge_settings(output, preset.output)
            ext = preset.ext or ext
    for assignment in overrides:
        requests = override(requests, assignment)
    return Recipe(tuple(requests), output, ext, tuple(presets))
