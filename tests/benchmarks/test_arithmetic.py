"""The benchmark's sums, on made-up times."""

import shlex
import sys

import pytest

from benchmarks.bench import frames_for
from benchmarks.clips import PIECE_FRAMES, PIXEL_FORMATS, Shape, Size, Store
from benchmarks.processes import (
    CHECKOUT,
    Command,
    CommandFailed,
    Pace,
    alternating,
    pace_of,
    peak_bytes,
    time_once,
)
from benchmarks.report import Comparison, Failure, Report, Timing, read_trials, summary


def compared(row, own, peer):
    timings = (Timing(name, name, time, [time]) for name, time in (("a", own), ("b | c", peer)))
    return Comparison(row, "clip", 100, *timings)


def test_rounds_alternate():
    assert alternating(2, 3) == [0, 1, 1, 0, 0, 1]


def test_a_pace_leaves_out_the_start_and_repeated_marks():
    marks = [(1.0, 0), (2.1, 10), (2.15, 10), (2.2, 20), (3.0, 100), (3.009, 100)]
    assert pace_of(marks[:4]) is None
    assert pace_of(marks) == pytest.approx(Pace(2, 100))


def test_lengths_follow_the_peer():
    assert 300 <= frames_for(Pace(0, 100), gpu=False) < 400
    assert frames_for(Pace(0, 500), gpu=True) == 1000
    assert frames_for(Pace(0, 10), gpu=True) == 80


def test_the_summary_names_the_worst_row_and_counts_failures():
    results = [compared("fast", 1, 8), compared("slow", 2, 1), Failure("broken", "why")]
    assert summary(results) == (
        "Geometric mean of 2 rows: 2.00x. Worst: slow, 0.50x. Failed, and not counted: 1."
    )


def test_the_files_are_whole_after_each_row(tmp_path):
    trials = {"grade": {"quick": Pace(0.5, 40), "broken": "status 1"}}
    Report({}, tmp_path / "result", trials=trials).add("suite", compared("grade", 2, 5))
    assert read_trials(tmp_path / "result.json") == trials
    assert r"| b \| c | 5.00 | **2.50x** |" in (tmp_path / "result.md").read_text()


def test_a_failure_anywhere_in_a_pipe_is_not_a_time():
    with pytest.raises(CommandFailed, match="status 3: no such filter"):
        time_once(Command("(echo no such filter >&2; exit 3) | cat"), timeout=60)


def test_peak_memory_is_the_commands_own():
    held_here = b"x" * 200_000_000
    command = Command(shlex.join([sys.executable, "-c", "n = 50_000_000; held = b'x' * n"]))
    assert 50e6 < peak_bytes(command, timeout=60) < len(held_here) / 2


@pytest.mark.parametrize("pix_fmt", PIXEL_FORMATS)
def test_a_clip_repeats_whole_frames(pix_fmt, tmp_path):
    store, shape = Store(tmp_path, CHECKOUT / "samples/clip.mp4"), Shape(Size(33, 17), pix_fmt)
    piece = store.clip(shape, 1).path.read_bytes()
    assert len(piece) == PIECE_FRAMES * shape.frame_bytes
    store.clip(shape, PIECE_FRAMES + 5)
    assert store.clip(shape, 3 * PIECE_FRAMES).path.read_bytes() == 3 * piece


def test_other_clips_make_way_when_memory_is_short(tmp_path):
    store, shape = Store(tmp_path, CHECKOUT / "samples/clip.mp4"), Shape(Size(32, 16))
    store.budget = 100 * shape.frame_bytes
    first = store.clip(shape, 60)
    store.clip(Shape(shape.size, "nv12"), 40)
    assert first.path.exists()
    store.clip(Shape(shape.size, "nv12"), 41)
    assert not first.path.exists()
