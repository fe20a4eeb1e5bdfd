"""Times a row: finds its fastest peer and its length, and races the two."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from math import ceil
from statistics import median
from typing import Any

from benchmarks.clips import HD, PIECE_FRAMES, UHD, Clip, Shape, Store
from benchmarks.commands import Commands
from benchmarks.processes import (
    Command,
    CommandFailed,
    Pace,
    alternating,
    time_once,
    watch_pace,
)
from benchmarks.report import Comparison, Timing, Trials
from benchmarks.row import Peer, Row

GPU_FRAMES = 1000
_FRAMES_WITH_NO_PEER = 300
_OWN = "clproc"
_WARM_UP_FRAMES = 2
_LEAST_CPU_SECONDS, _MOST_GPU_SECONDS = 3, 8
_MARGIN = 1.15  # a trial's rate is rough

type Entrant = Callable[[Clip], Command]


@dataclass(frozen=True)
class Options:
    repeats: int = 2
    median: bool = False
    alone: bool = False
    peer_seconds: float | None = None
    timeout: float = 300
    only: tuple[str, ...] = ()
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Fields of every row."""

    def wants(self, name: str) -> bool:
        return not self.only or any(fnmatchcase(name, pattern) for pattern in self.only)


@dataclass
class Bench:
    commands: Commands
    options: Options
    trials: dict[str, Trials]

    @property
    def gpu(self) -> bool:
        return self.commands.machine.gpu

    @property
    def store(self) -> Store:
        return self.commands.store

    def settle(self, row: Row) -> tuple[Row, Shape]:
        """The row as the options and the device change it."""
        row = replace(row, **self.options.overrides)
        return row, Shape(row.size or (UHD if self.gpu else HD), row.pix_fmt)

    def compare(self, row: Row) -> Comparison:
        row, shape = self.settle(row)
        ranked = self.ranked_peers(row, shape)
        wanted = row.frames or self._length(ranked[0][1] if ranked else None)
        clip = self.clip(row, shape, wanted)
        notes = [row.note] * bool(row.note)
        notes += [f"memory holds only these of {wanted:,} frames"] * (clip.frames < wanted)
        peers = {peer.name: partial(self.commands.peer, peer, row) for peer, _ in ranked}
        described = f"{shape}{f', {row.via}' * (row.via != 'run')}"
        own = partial(self.commands.own, row)
        return self.contest(row.name, described, own, peers, clip, notes)

    def contest(
        self,
        name: str,
        described: str,
        own: Entrant,
        peers: Mapping[str, Entrant],
        clip: Clip,
        notes: Sequence[str] = (),
    ) -> Comparison:
        """Against the first of the peers that lasts the whole clip."""
        self.warm_up({_OWN: own}, clip)
        if self.options.alone:
            [timing] = self.race({_OWN: own(clip)})
            return Comparison(name, described, clip.frames, timing, None, notes)
        for peer_name, peer in peers.items():
            try:
                self.warm_up({peer_name: peer}, clip)
                timing, rival = self.race({_OWN: own(clip), peer_name: peer(clip)})
                return Comparison(name, described, clip.frames, timing, rival, notes)
            except CommandFailed as failure:
                if str(failure).startswith(_OWN):
                    raise
                notes = [*notes, f"skipped {failure}"]
        raise CommandFailed("; ".join(["no peer works", *notes]))

    def clip(self, row: Row, shape: Shape, frames: int) -> Clip:
        """As many of the frames as memory holds."""
        frames = min(frames, self.store.most_frames(shape, 1 + row.to_file))
        return self.store.clip(shape, frames, frames * shape.frame_bytes * row.to_file)

    def ranked_peers(self, row: Row, shape: Shape) -> list[tuple[Peer, Pace]]:
        """Those that work, fastest first."""

        def watch(peer: Peer) -> Pace:
            clip = self.store.clip(shape, PIECE_FRAMES)
            return watch_pace(self.commands.endless(peer, row, clip))

        work = f"{row.name.partition('/')[0]}, {shape}"
        paces = [
            (peer, pace)
            for peer in row.peers
            if self.commands.can_run(peer, row)
            and (pace := self.trial(work, peer.name, partial(watch, peer)))
        ]
        frames = row.frames or GPU_FRAMES
        return sorted(paces, key=lambda entry: entry[1].seconds_for(frames))

    def trial(self, work: str, peer_name: str, measure: Callable[[], Pace]) -> Pace | None:
        """None for a peer that fails. A trial that is on record is not run again."""
        tried = self.trials.setdefault(work, {})
        if peer_name not in tried and not self.options.alone:
            try:
                tried[peer_name] = measure()
            except CommandFailed as failure:
                tried[peer_name] = str(failure)
                print(f"{work}: skipping {peer_name}: {failure}", file=sys.stderr)
        pace = tried.get(peer_name)
        return pace if isinstance(pace, Pace) else None

    def warm_up(self, entrants: Mapping[str, Entrant], clip: Clip) -> None:
        short = clip._replace(frames=min(clip.frames, _WARM_UP_FRAMES))
        self.race({name: entrant(short) for name, entrant in entrants.items()}, repeats=1)

    def warm_race(self, entrants: Mapping[str, Entrant], clip: Clip) -> list[Timing]:
        self.warm_up(entrants, clip)
        return self.race({name: entrant(clip) for name, entrant in entrants.items()})

    def race(self, commands: Mapping[str, Command], repeats: int | None = None) -> list[Timing]:
        names = list(commands)
        runs: dict[str, list[float]] = {name: [] for name in names}
        for index in alternating(len(names), repeats or self.options.repeats):
            name = names[index]
            try:
                runs[name].append(time_once(commands[name], self.options.timeout))
            except CommandFailed as failure:
                raise CommandFailed(f"{name}: {failure}") from None
        return [self._timing(name, commands[name], runs[name]) for name in names]

    def _timing(self, name: str, command: Command, runs: list[float]) -> Timing:
        return Timing(name, command.line, median(runs) if self.options.median else min(runs), runs)

    def _length(self, pace: Pace | None) -> int:
        if pace is None:
            return GPU_FRAMES if self.gpu else _FRAMES_WITH_NO_PEER
        return frames_for(pace, self.gpu, self.options.peer_seconds)


def frames_for(pace: Pace, gpu: bool, seconds: float | None = None) -> int:
    """On a CPU the peer takes at least `seconds`; on a GPU, at most."""
    if gpu:
        return min(GPU_FRAMES, ceil(pace.fps * (seconds or _MOST_GPU_SECONDS)))
    return ceil(pace.fps * (seconds or _LEAST_CPU_SECONDS) * _MARGIN)
