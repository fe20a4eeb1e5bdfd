"""MP4 to MP4 beside one ffmpeg process with the same encoder settings, and decoding alone."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.case import Case
from benchmarks.clips import HD, PIECE_FRAMES, UHD, Clip, Shape, Size
from benchmarks.commands import colour_tags, ffmpeg_line
from benchmarks.effect_rows import GRADE
from benchmarks.processes import Command, time_once
from benchmarks.report import Figure, Result
from benchmarks.row import Peer, Row, cpu

_COPY = Row("none", "", cpu("null"))
# x264's preset, and the frames on a CPU and on a GPU machine. clproc's default is medium.
_ENCODERS = {"veryfast": (240, 960), "medium": (96, 480)}
_CRF = 18
_DECODED_FRAMES = 960
_DECODERS = {"software": (), "cuda": ("-hwaccel", "cuda")}


def cases(gpu: bool) -> list[Case]:
    jobs = [
        Case(f"{row.name}/{preset}", partial(_transcode, row, preset, lengths[gpu]))
        for preset, lengths in _ENCODERS.items()
        for row in (_COPY, GRADE)
    ]
    sizes = (HD, UHD) if gpu else ()
    return jobs + [Case(f"decode/{size.h}p", partial(_decode, size)) for size in sizes]


def _mp4(bench: Bench, shape: Shape, frames: int) -> Path:
    """One short piece, encoded once and repeated."""
    stem = f"{bench.store.footage.stem}-{shape.size}-{shape.pix_fmt}"
    piece, whole = (bench.store.folder / f"{stem}-{end}.mp4" for end in ("piece", frames))
    if not piece.exists():
        encoder = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "20", *colour_tags())
        bench.store.from_footage(shape, PIECE_FRAMES, *encoder, str(piece))
    if not whole.exists():
        line = ffmpeg_line("-stream_loop", -1, "-i", piece, "-c", "copy", "-frames", frames, whole)
        time_once(Command(line), bench.options.timeout)
    return whole


def _transcode(row: Row, preset: str, frames: int, bench: Bench) -> Iterator[Result]:
    row, shape = bench.settle(replace(row, name=f"{row.name}/{preset}", size=HD, frames=frames))
    commands, scratch = bench.commands, bench.store.scratch
    output = scratch / "out.mp4"

    def own(clip: Clip) -> Command:
        encoder = ["--encoder-args", f"-preset {preset}"] * (preset != "medium")
        source = _mp4(bench, shape, clip.frames)
        line = commands.clproc("run", source, "-o", output, *commands.chain(row, shape), *encoder)
        return Command(line, scratch)

    def theirs(peer: Peer, clip: Clip) -> Command:
        line = commands.ffmpeg(peer, row, shape, ["-i", _mp4(bench, shape, clip.frames)])
        encoder = f"-c:v libx264 -preset {preset} -crf {_CRF} -movflags +faststart"
        return Command(f"{line} {encoder} {shlex.quote(str(output))}", scratch)

    length = row.frames or frames
    clip = Clip(_mp4(bench, shape, length), shape, length)
    peers = [peer for peer, _ in bench.ranked_peers(row, shape)]
    entrants = {peer.name: partial(theirs, peer) for peer in peers}
    yield bench.contest(row.name, f"{shape}, H.264", own, entrants, clip)


def _decode(size: Size, bench: Bench) -> Iterator[Result]:
    row, shape = bench.settle(replace(_COPY, size=size, frames=_DECODED_FRAMES))
    frames = row.frames or _DECODED_FRAMES

    def decoder(options: tuple[str, ...], sink: tuple[object, ...], clip: Clip) -> Command:
        # Left to itself, ffmpeg falls back to software in silence; hwdownload fails instead.
        download = f"hwdownload,format={'p010le' if '10' in shape.pix_fmt else 'nv12'},"
        graph = f"{download * bool(options)}format={shape.pix_fmt}"
        on_device = ("-hwaccel_output_format", "cuda") if options else ()
        source = _mp4(bench, shape, clip.frames)
        return Command(ffmpeg_line("-y", *options, *on_device, "-i", source, "-vf", graph, *sink))

    clip = Clip(_mp4(bench, shape, frames), shape, frames)
    entrants = {name: partial(decoder, how, ("-f", "null", "-")) for name, how in _DECODERS.items()}
    timings = bench.warm_race(entrants, clip)
    digests = set()
    for how in _DECODERS.values():
        digest = bench.store.folder / "digest"
        line = decoder(how, ("-f", "crc", digest), clip._replace(frames=PIECE_FRAMES))
        time_once(line, bench.options.timeout)
        digests.add(digest.read_text())
    note = f"ffmpeg alone; the pixels {'are identical' if len(digests) == 1 else 'DIFFER'}"
    for timing in timings:
        name = f"decode/{shape.size.h}p, {timing.name}"
        yield Figure(name, frames / timing.seconds, "frames/s", note, [timing])
