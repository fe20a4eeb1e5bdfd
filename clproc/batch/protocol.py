"""What the command and a worker send each other, on this machine or on a cluster."""

import os
import time
from dataclasses import dataclass, field
from typing import Self

from clproc import __version__
from clproc.batch.fingerprint import Fingerprint
from clproc.batch.planning import Item
from clproc.batch.resources import Resources
from clproc.messages import Level
from clproc.pipeline.job import Job
from clproc.pipeline.report import Report


@dataclass(frozen=True)
class Order:
    """What a worker must know of a batch."""

    template: Job
    folder: str | None
    redo: bool
    resources: Resources
    id: str = field(default_factory=lambda: os.urandom(16).hex())
    version: str = field(default_factory=lambda: __version__)


@dataclass
class Outcome:
    report: Report
    said: list[tuple[Level, str]] = field(default_factory=list)
    trace: str | None = None
    """The job's timeline, in the Trace Event format."""
    started: float = field(default_factory=time.time)

    @classmethod
    def failure(cls, item: Item, error: str) -> Self:
        return cls(Report("failed", item.input, item.output, error=error))


@dataclass(frozen=True)
class Open:
    """Tells a worker process to open the devices, of whose memory it has one share in `shares`."""

    order: Order
    shares: int
    scratch: str | None
    """A folder for the jobs' timelines, which the command removes."""


@dataclass(frozen=True)
class Ready:
    """The answer to `Open`, unless that is a `ClprocError`."""

    devices: list[str]
    on_gpus: bool
    said: list[tuple[Level, str]]


@dataclass(frozen=True)
class Start:
    number: int
    item: Item
    device: int


@dataclass(frozen=True)
class Publishing:
    """An output is about to take its name, and the worker may not live to say that it has."""

    number: int
    outcome: Outcome
    output: Fingerprint


@dataclass(frozen=True)
class Finished:
    number: int
    outcome: Outcome
