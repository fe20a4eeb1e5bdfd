"""Many short files through `clproc batch`, beside `xargs -P` over ffmpeg at its best count."""

import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.bench import Bench, Entrant
from benchmarks.case import Case
from benchmarks.clips import HD, HD720, Clip, Shape
from benchmarks.commands import Decoding, colour_tags, ffmpeg_line
from benchmarks.effect_rows import GRADE
from benchmarks.files import compressed
from benchmarks.machine import CORES
from benchmarks.preset_rows import PRESETS
from benchmarks.processes import FRAME_RATE, Command, Pace, time_once
from benchmarks.report import Result
from benchmarks.row import Peer, Row

_FILES, _FRAMES_A_FILE = 100, 2 * FRAME_RATE
_TRIAL_TIMEOUT = 30
_PROXY = replace(next(row for row in PRESETS if row.name == "proxy"), name="proxies", to_file=True)
_PROXY_ENCODER = (
    "-c:a copy -c:v libx264 -crf 23 -preset veryfast -tune fastdecode -g 12 -bf 0 "
    "-movflags +faststart"
)

type Spread = Callable[[int, Clip], Command]
"""A peer over a number of processes."""


def cases(gpu: bool) -> list[Case]:
    return [
        Case("proxies", _proxies),
        Case("grade/discard", partial(_batch, replace(GRADE, name="grade/discard"))),
        Case("grade/files", partial(_batch, replace(GRADE, name="grade/files", to_file=True))),
    ]


def _batch(row: Row, bench: Bench) -> Iterator[Result]:
    row, shape = bench.settle(replace(row, size=HD720, frames=_FILES * _FRAMES_A_FILE))
    ranked = [peer for peer, _ in bench.ranked_peers(row, shape)]
    wanted = _files_for(row.frames or 0)
    count = min(wanted, max(bench.store.most_frames(shape, 1 + row.to_file) // _FRAMES_A_FILE, 1))
    notes = [f"memory holds only these of {wanted} files"] * (count < wanted)
    folder = bench.store.folder / "batch"
    bench.store.make_room(count * _FRAMES_A_FILE * shape.frame_bytes * (1 + row.to_file))
    try:
        _make_files(bench, folder, shape, count)
        clip = Clip(folder, shape, count * _FRAMES_A_FILE)
        routes = {
            peer.name: partial(_xargs, bench, row, peer)
            for peer in {peer.on_gpu: peer for peer in reversed(ranked)}.values()
        }
        entrants = _best_spreads(bench, routes, clip)
        own = partial(_own, bench, row)
        yield bench.contest(row.name, f"{count} Y4M files, {shape}", own, entrants, clip, notes)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _proxies(bench: Bench) -> Iterator[Result]:
    row = replace(_PROXY, size=HD, frames=(_FILES if bench.gpu else _FILES // 5) * _FRAMES_A_FILE)
    row, shape = bench.settle(row)
    count, folder = _files_for(row.frames or 0), bench.store.folder / "batch"
    commands, scratch = bench.commands, bench.store.scratch

    def xargs(peer: Peer, decoding: Decoding, processes: int, clip: Clip) -> Command:
        threads = max(CORES // processes, 1)
        source = ["-filter_threads", threads, "-threads", threads, "-i", "{}"]
        line = commands.ffmpeg(peer, row, shape, source, decoding)
        sink = f"{_PROXY_ENCODER} -threads {2 * threads} {shlex.quote(f'{scratch}/{{}}')}"
        listing = _list_files(clip, "mov")
        return Command(f"{listing} | xargs -P {processes} -I {{}} {line} {sink}", scratch)

    routes = {peer.name: partial(xargs, peer, "software") for peer in row.peers if not peer.on_gpu}
    if bench.gpu:
        scaler = next(peer for peer in row.peers if peer.backend == "cuda")
        on_gpu = scaler._replace(work=f"{scaler.work}:format=yuv420p")
        routes["ffmpeg, all in CUDA"] = partial(xargs, on_gpu, "cuda, kept on the GPU")
    try:
        folder.mkdir(exist_ok=True)
        first, video = folder / "000.mov", compressed(bench, "H.264", shape, _FRAMES_A_FILE)
        sound = ("-f", "lavfi", "-i", f"sine=r=48000:d={_FRAMES_A_FILE / FRAME_RATE}", "-ac", 2)
        time_once(Command(ffmpeg_line("-i", video, *sound, "-c:v", "copy", first)), _TRIAL_TIMEOUT)
        for number in range(1, count):
            shutil.copy(first, folder / f"{number:03}.mov")
        clip = Clip(folder, shape, count * _FRAMES_A_FILE)
        own, entrants = partial(_own, bench, row), _best_spreads(bench, routes, clip)
        yield bench.contest(row.name, f"{count} H.264 files, {shape}", own, entrants, clip)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _files_for(frames: int) -> int:
    return -(-frames // _FRAMES_A_FILE)


def _make_files(bench: Bench, folder: Path, shape: Shape, count: int) -> None:
    output = ("-r", str(FRAME_RATE), "-strict", "-1", "-f", "yuv4mpegpipe", "-")
    data = bench.store.from_footage(shape, _FRAMES_A_FILE, *output)
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / f"{number:03}.y4m").write_bytes(data)


def _list_files(clip: Clip, suffix: str = "y4m") -> str:
    last = _files_for(clip.frames) - 1
    return f"cd {shlex.quote(str(clip.path))} && seq -f %03g.{suffix} 0 {last}"


def _own(bench: Bench, row: Row, clip: Clip) -> Command:
    count = _files_for(clip.frames)
    files = sorted(clip.path.iterdir())
    inputs = [clip.path] if count == len(files) else files[:count]
    scratch = bench.store.scratch
    sink = ["-o", scratch] if row.to_file else ["--discard"]
    chain = bench.commands.chain(row, clip.shape)
    return Command(bench.commands.clproc("batch", *inputs, *chain, *sink), scratch)


def _xargs(bench: Bench, row: Row, peer: Peer, processes: int, clip: Clip) -> Command:
    # Without a share of the cores, every process starts a thread for each of them.
    threads = ["-filter_threads", max(CORES // processes, 1)]
    line = bench.commands.ffmpeg(peer, row, clip.shape, [*threads, *colour_tags(), "-i", "{}"])
    scratch = bench.store.scratch
    sink = f"-strict -1 {shlex.quote(f'{scratch}/{{}}')}" if row.to_file else "-f null -"
    return Command(f"{_list_files(clip)} | xargs -P {processes} -I {{}} {line} {sink}", scratch)


def _best_spreads(bench: Bench, routes: Mapping[str, Spread], clip: Clip) -> dict[str, Entrant]:
    """Each route at several process counts, fastest first."""
    counts = sorted({max(CORES // 4, 1), max(CORES // 2, 1), CORES, max(CORES, 4)})
    sample = clip._replace(frames=min(clip.frames, counts[-1] * _FRAMES_A_FILE))
    paces = []
    for (name, route), processes in product(routes.items(), counts):
        trial = partial(_pace, route(processes, sample), sample.frames)
        if pace := bench.trial(f"xargs, {clip.shape}", f"-P {processes} {name}", trial):
            paces.append((-pace.fps, f"xargs -P {processes} {name}", partial(route, processes)))
    return {name: entrant for _, name, entrant in sorted(paces, key=lambda each: each[0])}


def _pace(command: Command, frames: int) -> Pace:
    return Pace(0, frames / time_once(command, _TRIAL_TIMEOUT))
