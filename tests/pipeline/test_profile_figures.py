"""The profile's arithmetic, on timings whose answers are known."""

import pickle

import numpy as np
import pytest

from clproc.device.timings import Timing
from clproc.pipeline import profiler
from clproc.pipeline.histogram import Histogram


@pytest.fixture
def fed(monkeypatch):
    """A profiler that has had these frames, each a list of (track, bytes, ready, start, end)."""

    def feed(frames):
        fed = profiler.Profiler(False, {}, None)
        for frame in frames:
            fed.device([Timing(track, size, 0, *times) for track, size, *times in frame])
        return fed

    monkeypatch.setattr(profiler, "timing", lambda made_up: made_up)
    return feed


def random_spans(count):
    """Three queues, each in order, that drift against each other."""
    random, tracks = np.random.default_rng(0), [("upload-y", 9), ("grade", 0), ("download", 9)]
    ends = random.integers(1, 400, (count * 2, 3)).cumsum(axis=0).reshape(count, 2, 3).tolist()
    return [
        [(*track, start, start, end) for track, start, end in zip(tracks, *frame, strict=True)]
        for frame in ends
    ]


def test_percentiles_are_within_a_hundredth_and_the_largest_is_exact():
    values = np.random.default_rng(0).lognormal(12, 2, 20_000).astype(int)
    histogram, rest = Histogram(), Histogram()
    for number, value in enumerate(values.tolist()):
        (histogram if number % 3 else rest).add(value)
    histogram.merge(rest)
    for share in (0.01, 0.5, 0.95, 1):
        exact = np.quantile(values, share, method="inverted_cdf")
        assert 0.99 * exact <= histogram.percentile(share) <= exact
    assert (histogram.largest, histogram.total) == (values.max(), values.sum())


def test_the_first_transfer_is_kept_out_of_the_figures(fed):
    first = [("upload-y", 8000, 0, 50_000, 950_000)]
    later = [
        [("upload-y", 8000, n * 10**6, n * (10**6 + 100), n * (10**6 + 1100))] for n in range(1, 21)
    ]
    [queue] = fed([first, *later]).finish().to_json()["queues"]
    assert queue == {
        "name": "upload-y",
        "mode": "copy",
        "transfers": 21,
        "bytes": 21 * 8000,
        "first_us": 900,
        "gb_per_s": round(20 * 8000 / 210_000, 2),
        "wait_us": {"p50": 1, "p95": 1.9, "max": 2},
        "transfer_us": pytest.approx({"p50": 10, "p95": 19, "max": 20}, rel=0.01),
    }


def test_a_pass_is_the_sum_of_its_kernels_for_a_frame(fed):
    frame = [("blur", 0, 0, 0, 2000), ("blur", 0, 0, 3000, 3500), ("grade", 0, 0, 4000, 5000)]
    passes = fed([frame]).finish().to_json()["passes"]
    assert [(one["name"], one["kernel_us"]["max"]) for one in passes] == [
        ("blur", 2.5),
        ("grade", 1),
    ]


@pytest.mark.parametrize(("step", "overlap"), [(150, 0), (100, 0), (50, 0.333), (0, 0.667)])
def test_overlap_of_three_spans(step, overlap, fed):
    tracks = [("upload-y", 9), ("grade", 0), ("download", 9)]
    frame = [(*track, 0, n * step, n * step + 100) for n, track in enumerate(tracks)]
    assert fed([frame]).finish().overlap == overlap


def test_overlap_stays_exact_though_old_spans_are_forgotten(fed):
    frames = random_spans(2000)
    busy = np.zeros(max(end for *_, end in frames[-1]), int)
    for *_, start, end in (span for frame in frames for span in frame):
        busy[start:end] += 1
    profile = fed(frames).finish()
    assert (profile.busy_sum, profile.busy_union) == (busy.sum(), np.count_nonzero(busy))


def test_memory_does_not_grow_with_the_clip(fed):
    short, long = (len(pickle.dumps(fed(random_spans(count)))) for count in (2000, 20_000))
    assert long < 2 * short
