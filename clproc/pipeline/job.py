"""One job, as plain values that pickle."""

from dataclasses import dataclass, field
from typing import Literal

from clproc.effects.declare import Step
from clproc.media.options import InputOptions, OutputOptions
from clproc.media.streams import Decoder


@dataclass(frozen=True)
class Tuning:
    """How frames move. None of it changes the output."""

    queues: int = 3
    depth: int | None = None
    slots: Literal["auto", "copy", "map"] = "auto"
    decoder: Decoder = "auto"


@dataclass(frozen=True)
class Job:
    input: str
    output: str | None
    """None discards the frames."""
    chain: tuple[Step, ...] = ()
    reading: InputOptions = field(default_factory=InputOptions)
    writing: OutputOptions = field(default_factory=OutputOptions)
    overwrite: bool = False
    tuning: Tuning = field(default_factory=Tuning)
    profile: bool = False
    trace: str | None = None

    @property
    def is_timed(self) -> bool:
        return bool(self.profile or self.trace)
