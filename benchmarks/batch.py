"""Many short files through `clproc batch`, beside `xargs -P` over ffmpeg at its best count."""

import shlex
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.case import Case
from benchmarks.clips import HD720, Clip, Shape
from benchmarks.commands import colour_tags
from benchmarks.effect_rows import GRADE
from benchmarks.machine import CORES
from benchmarks.processes import FRAME_RATE, Command, Pace, time_once
from benchmarks.report import Result
from benchmarks.row import Peer, Row

_FILES, _FRAMES_A_FILE = 100, 2 * FRAME_RATE
_TRIAL_TIMEOUT = 30


def cases(gpu: bool) -> list[Case]:
    return [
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
        entrants = {
            f"xargs -P {processes} {peer.name}": partial(_xargs, bench, row, peer, processes)
            for peer, processes in _best_spreads(bench, row, ranked, clip)
        }
        own = partial(_own, bench, row)
        yield bench.contest(row.name, f"{count} Y4M files, {shape}", own, entrants, clip, notes)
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


def _list_files(clip: Clip) -> str:
    return f"cd {shlex.quote(str(clip.path))} && seq -f %03g.y4m 0 {_files_for(clip.frames) - 1}"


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


def _best_spreads(bench: Bench, row: Row, ranked: list[Peer], clip: Clip) -> list[tuple[Peer, int]]:
    """The fastest CPU route and GPU route at several process counts, fastest first."""
    routes = {peer.on_gpu: peer for peer in reversed(ranked)}.values()
    counts = sorted({max(CORES // 4, 1), max(CORES // 2, 1), CORES, max(CORES, 4)})
    sample = clip._replace(frames=min(clip.frames, counts[-1] * _FRAMES_A_FILE))
    paces = []
    for peer, processes in product(routes, counts):
        trial = partial(_pace, _xargs(bench, row, peer, processes, sample), sample.frames)
        if pace := bench.trial(f"xargs, {clip.shape}", f"-P {processes} {peer.name}", trial):
            paces.append((pace.fps, peer, processes))
    return [(peer, processes) for _, peer, processes in sorted(paces, reverse=True)]


def _pace(command: Command, frames: int) -> Pace:
    return Pace(0, frames / time_once(command, _TRIAL_TIMEOUT))
