"""Compressed files, beside ffmpeg's fastest spelling with the same encoder settings."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.case import Case
from benchmarks.clips import HD, Clip, Shape, Size
from benchmarks.commands import Decoding, colour_tags, ffmpeg_line
from benchmarks.effect_rows import GRADE
from benchmarks.processes import Command, time_once, watch_pace
from benchmarks.report import Result
from benchmarks.row import Peer, Row, cpu

_COPY = Row("none", "", cpu("null"))
_PIECE_FRAMES = 50
# Each with its pixel format, and how it is made.
_CODECS = {
    "H.264": ("yuv420p", "-c:v libx264 -preset veryfast -crf 20"),
    "HEVC": ("yuv420p10le", "-c:v libx265 -preset ultrafast -crf 20 -x265-params log-level=error"),
    "ProRes": ("yuv422p10le", "-c:v prores -profile:v 3"),
}


@dataclass(frozen=True)
class Encoder:
    own: str
    theirs: str
    suffix: str
    pix_fmt: str | None = None


_X264 = "-c:v libx264 -crf 18 -movflags +faststart"
_VERYFAST = Encoder("--encoder-args '-preset veryfast'", f"{_X264} -preset veryfast", ".mp4")
_MEDIUM = Encoder("", _X264, ".mp4")
_DNXHR = Encoder(
    "--codec dnxhr --out-pix-fmt yuv422p",
    "-c:v dnxhd -profile:v dnxhr_hq",
    ".mov",
    "yuv422p",
)


@dataclass(frozen=True)
class Job:
    name: str
    row: Row
    codec: str
    encoder: Encoder | None
    frames: tuple[int, int]
    """On a CPU and on a GPU. 0 leaves the job out."""
    size: Size | None = None


_JOBS = (
    Job("grade/h264", GRADE, "H.264", None, (600, 800)),
    Job("grade/hevc", GRADE, "HEVC", None, (0, 800)),
    Job("grade/prores", GRADE, "ProRes", None, (0, 800)),
    Job("grade/to-dnxhr", GRADE, "H.264", _DNXHR, (300, 800)),
    Job("grade/to-veryfast", GRADE, "H.264", _VERYFAST, (300, 800)),
    Job("none/h264", _COPY, "H.264", None, (1500, 0)),
    Job("none/to-veryfast", _COPY, "H.264", _VERYFAST, (600, 1500), HD),
    Job("none/to-medium", _COPY, "H.264", _MEDIUM, (200, 600), HD),
)


def cases(gpu: bool) -> list[Case]:
    return [Case(job.name, partial(_measure, job)) for job in _JOBS if job.frames[gpu]]


def compressed(bench: Bench, codec: str, shape: Shape, frames: int) -> Path:
    """One short piece of the footage, with nothing added, encoded once and repeated."""
    stem = f"{bench.store.footage.stem}-{codec}-{shape.size}-{shape.pix_fmt}"
    piece, whole = (bench.store.folder / f"{stem}-{end}.mov" for end in ("piece", frames))
    if not piece.exists():
        encoder = (*_CODECS[codec][1].split(), *colour_tags())
        bench.store.from_footage(shape, _PIECE_FRAMES, *encoder, str(piece), noisy=False)
    if not whole.exists():
        line = ffmpeg_line("-stream_loop", -1, "-i", piece, "-c", "copy", "-frames", frames, whole)
        time_once(Command(line), bench.options.timeout)
    return whole


def _routes(row: Row, codec: str, gpu: bool) -> list[tuple[Peer, Decoding]]:
    """Where there are filters for a GPU, those for its host are several times slower."""
    peers = [peer for peer in row.peers if peer.on_gpu == gpu] or row.peers
    decodings: list[Decoding] = ["software"]
    if gpu and codec != "ProRes":
        decodings += ["cuda", "cuda, kept on the GPU"]
    return [
        (peer, decoding)
        for peer in peers
        for decoding in decodings
        if decoding != "cuda, kept on the GPU" or peer.backend == "vulkan"
    ]


def _measure(job: Job, bench: Bench) -> Iterator[Result]:
    encoder, commands, scratch = job.encoder, bench.commands, bench.store.scratch
    wanted = replace(job.row, pix_fmt=_CODECS[job.codec][0], size=job.size)
    row, shape = bench.settle(replace(wanted, out_pix_fmt=encoder and encoder.pix_fmt))
    frames = row.frames or job.frames[bench.gpu]
    source = partial(compressed, bench, job.codec, shape)
    output = scratch / f"out{encoder.suffix if encoder else ''}"

    def own(clip: Clip) -> Command:
        sink = ["-o", output, *shlex.split(encoder.own)] if encoder else ["--discard"]
        chain = commands.chain(row, shape)
        return Command(commands.clproc("run", source(clip.frames), *chain, *sink), scratch)

    def theirs(peer: Peer, decoding: Decoding, clip: Clip) -> Command:
        line = commands.ffmpeg(peer, row, shape, ["-i", source(clip.frames)], decoding)
        sink = f"{encoder.theirs} {shlex.quote(str(output))}" if encoder else "-f null -"
        return Command(f"{line} {sink}", scratch)

    def reporting(peer: Peer, decoding: Decoding) -> Command:
        line = theirs(peer, decoding, clip).line
        return Command(f"{line} -progress pipe:1 -stats_period 0.02", scratch)

    clip, paces = Clip(source(frames), shape, frames), []
    for peer, decoding in _routes(row, job.codec, bench.gpu):
        name = peer.name + f", decoded by {decoding}" * (decoding != "software")
        trial = partial(watch_pace, reporting(peer, decoding))
        if pace := bench.trial(f"{job.name}, {shape}", name, trial):
            paces.append((pace.seconds_for(frames), name, partial(theirs, peer, decoding)))
    entrants = {name: entrant for _, name, entrant in sorted(paces, key=lambda each: each[0])}
    yield bench.contest(job.name, f"{job.codec}, {shape}", own, entrants, clip)
