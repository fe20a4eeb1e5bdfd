"""Sums up all that decides a job's output, apart from its input's content."""

import hashlib
import json
import os
from dataclasses import fields
from functools import lru_cache
from pathlib import Path

from clproc.media.options import InputOptions, OutputOptions
from clproc.pipeline.job import Job


def settings_digest(job: Job) -> str:
    """It holds no folder's name, so it stays the same when files move."""
    chain = [(step.effect.name, step.values) for step in job.chain]
    # A raw file's name says what it holds.
    settings = [os.path.basename(job.input), chain, _said(job.reading), _said(job.writing)]
    text = json.dumps(_plain(settings), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _said(options: InputOptions | OutputOptions) -> dict[str, object]:
    """Defaults are left out, so that a release with a new option keeps old outputs current."""
    values = ((field, getattr(options, field.name)) for field in fields(options) if field.compare)
    return {field.name: value for field, value in values if value != field.default}


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, Path):
        status = value.stat()
        return _content_digest(value, status.st_size, status.st_ctime_ns)
    if isinstance(value, float) and value.is_integer():
        return repr(int(value))  # a default of 1 is a typed 1.0
    return repr(value)


@lru_cache(maxsize=64)
def _content_digest(path: Path, size: int, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
