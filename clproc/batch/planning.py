"""Decides every input's output, and checks the whole plan before any work starts."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from clproc.batch.inputs import Found, is_uncompressed
from clproc.batch.journal import Journal, State, refusal
from clproc.batch.probing import Probe, Prober
from clproc.batch.settings import settings_digest
from clproc.errors import ClprocError, UsageError, describe
from clproc.media.fitting import as_requested
from clproc.media.names import (
    RAW_EXTENSIONS,
    VIDEO_EXTENSIONS,
    extension,
    parse_raw_name,
    renamed_for,
)
from clproc.media.opening import identity_of
from clproc.media.options import OutputOptions
from clproc.media.playlists import files_behind
from clproc.media.sequences import numbered
from clproc.media.uncompressed import named_by, refuse_encoder_options
from clproc.messages import Messages, printable
from clproc.pipeline.compiling import apply_chain
from clproc.pipeline.job import Job
from clproc.plan.picture import Picture
from clproc.video.format import VideoFormat

# For cameras' and players' own extensions: the usual one for the same container.
_STAND_INS = {
    **dict.fromkeys((".f4v", ".3g2", ".insv", ".360"), ".mp4"),
    **dict.fromkeys((".mod", ".vro", ".mpe", ".m2p"), ".mpg"),
    **dict.fromkeys((".tod", ".trp", ".tp"), ".ts"),
    ".qt": ".mov",
    ".divx": ".avi",
}


@dataclass(slots=True)
class Item:
    """One input's part of the plan."""

    input: str
    output: str | None = None
    place: str | None = None
    """The output's path within the output folder."""
    size: int = 0
    state: State = State.MISSING
    problem: str | None = None
    """Why it fails without being run."""


class Planner:
    def __init__(self, template: Job, journal: Journal | None, ext: str | None) -> None:
        """`template` is every job but for its files. Without a journal, nothing is written."""
        self._template, self._journal = template, journal
        self._suffix = ext and f".{ext}"
        self._formats: dict[object, VideoFormat] = {}
        self._prober = Prober()
        if self._suffix and not _is_writable(self._suffix):
            raise UsageError(f"cannot write {self._suffix} files; try --ext mp4, mkv, mov or y4m")
        # A bad codec, table or still is one error, not one for every input.
        _check_encoders(template.writing, self._suffix or "")
        for step in template.chain:
            if step.effect.read_file:
                for name in step.files:
                    step.effect.read_file(Path(name))

    def plan(self, inputs: Sequence[Found], also_read: Sequence[str]) -> list[Item]:
        """`also_read` are the lists, the presets and the effects' files."""
        read = [*also_read, *(name for found in inputs for name in _files_of(found.path))]
        readers = {identity: name for name in read if (identity := identity_of(name))}
        items: list[Item] = []
        claims: dict[str, tuple[str, str]] = {}
        stems = Counter(os.path.splitext(place)[0] for place in {found.place for found in inputs})
        with closing(self._prober):
            planned = [self._item(one, stems[os.path.splitext(one.place)[0]] > 1) for one in inputs]
        for found, item in zip(inputs, planned, strict=True):
            source = os.path.realpath(found.path)
            target = os.path.realpath(item.output) if item.output else source
            if item.output and (identity := identity_of(target)) in readers:
                raise UsageError(
                    f"the output of {found.path} would replace the input {readers[identity]}; "
                    "choose another folder with -o"
                )
            if target not in claims:
                claims[target] = source, found.path
                items.append(item)
            elif claims[target][0] != source:
                raise UsageError(
                    f"{claims[target][1]} and {found.path} would both become {item.output}; "
                    "name a folder above them, rename one, or run them in separate batches"
                )
        return items

    def _item(self, found: Found, has_twin: bool) -> Item:
        item = Item(found.path, problem=found.problem and printable(found.problem))
        if item.problem:
            return item
        try:
            item.size = os.path.getsize(item.input)
            if self._journal is not None:
                item.place = self._place(found, has_twin)
                item.output = os.path.join(self._journal.folder, item.place)
                settings = settings_digest(replace(self._template, input=item.input))
                item.state = self._journal.state(item.place, item.input, settings)
                if item.state.is_anothers and not self._template.overwrite:
                    raise refusal(item.output, item.state)
        except (ClprocError, OSError) as error:
            item.problem = describe(error)
        return item

    def _place(self, found: Found, has_twin: bool) -> str:
        """`has_twin` says that another input differs from this one only in its extension."""
        stem, own_suffix = os.path.splitext(found.place)
        if extension(found.place) in VIDEO_EXTENSIONS and not _is_writable(own_suffix):
            # A camera's own file often lies beside its export.
            stem = found.place if has_twin else stem
            own_suffix = _STAND_INS.get(own_suffix.lower(), ".mkv")
        place = stem + (self._suffix or own_suffix)
        if not _is_writable(extension(place)):
            raise UsageError(f"{found.path}: cannot write that type of file; add --ext mkv")
        if numbered(place):
            raise UsageError(f"{place} would name a sequence of stills; use `clproc run`")
        is_raw = not RAW_EXTENSIONS.isdisjoint({extension(place), extension(found.path)})
        if is_raw and parse_raw_name(place).spans:
            return renamed_for(place, self._output_format(found.path))
        return place

    def _output_format(self, input: str) -> VideoFormat:
        job, unheard = self._template, Messages()  # The job itself says all this again.
        key = source, duration = self._prober.answer(Probe(input, job.reading))
        if key not in self._formats:
            picture = apply_chain(Picture.read(source), job.chain, duration, unheard)
            # --ext rgb asks for a format, where the rest of a name only describes the input.
            writing = named_by(f"a{self._suffix or ''}", picture.video, job.writing)
            video = as_requested(picture.video, writing)
            self._formats[key] = replace(video, rate=job.writing.out_fps or video.rate)
        return self._formats[key]


def _files_of(input: str) -> list[str]:
    return [input] if extension(input) in VIDEO_EXTENSIONS else files_behind(input)


def _check_encoders(writing: OutputOptions, suffix: str) -> None:
    names_audio = writing.audio not in ("auto", "copy", "none")
    if is_uncompressed(suffix.lower()):
        refuse_encoder_options(writing, f"a {suffix} file")
    elif writing.codec or names_audio or writing.encoder_args:
        from clproc.media.ffmpeg.encoder_args import check_encoder_args
        from clproc.media.ffmpeg.encoders import audio_encoder, video_encoder

        check_encoder_args(writing.encoder_args)
        if writing.codec:
            video_encoder(writing.codec)
        if names_audio:
            audio_encoder(writing.audio)


def _is_writable(suffix: str) -> bool:
    if is_uncompressed(suffix.lower()):
        return True
    from clproc.media.ffmpeg.containers import CONTAINERS

    return suffix.lower() in CONTAINERS
