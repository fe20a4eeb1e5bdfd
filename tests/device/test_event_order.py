"""No buffer passes between queues without an event, whatever order the driver happens to pick."""

import pytest

from clproc.pipeline.job import Tuning
from clproc.pipeline.profiler import Profiler
from clproc.pipeline.run import execute
from tests.device.recording import Recording
from tests.harness import prepared, random_frames, video_of

VIDEO = video_of(67, 45)
CHAINS = [["unsharp"], ["deinterlace:field,order=tff", "tdenoise:50"]]
HAND_OVERS = {
    "copy": {
        ("upload", "kernel"),
        ("kernel", "download"),
        ("kernel", "upload"),
        ("download", "kernel"),
    },
    "map": {("map", "unmap"), ("unmap", "kernel"), ("kernel", "map")},
}


def recorded(monkeypatch, effects, tuning, forgetting=None):
    job = prepared(VIDEO, random_frames(VIDEO, 12), *effects)
    recording = Recording(monkeypatch, forgetting)
    execute(job, tuning, Profiler(tuning.slots == "map", {"read": "read", "write": "write"}, None))
    return recording


@pytest.mark.parametrize("slots", HAND_OVERS)
@pytest.mark.parametrize(("queues", "depth"), [(1, 1), (3, 1), (3, 3)])
@pytest.mark.parametrize("effects", CHAINS)
def test_each_use_of_a_slot_follows_the_last(effects, queues, depth, slots, monkeypatch):
    recording = recorded(monkeypatch, effects, Tuning(queues, depth, slots))
    hand_overs = recording.hand_overs()
    assert {(a.kind, b.kind) for a, b in hand_overs} == HAND_OVERS[slots]
    assert recording.unordered() == set()
    for earlier, later in hand_overs:
        assert earlier.event.profile.end <= later.event.profile.start, (earlier.kind, later.kind)


@pytest.mark.parametrize(
    ("slots", "earlier", "later"),
    [
        ("copy", "upload", "kernel"),
        ("copy", "kernel", "download"),
        ("copy", "kernel", "upload"),
        ("map", "unmap", "kernel"),
        ("map", "kernel", "map"),
    ],
)
def test_a_lacking_event_would_be_found(slots, earlier, later, monkeypatch):
    recording = recorded(monkeypatch, CHAINS[0], Tuning(3, 3, slots), forgetting=later)
    assert (earlier, later) in recording.unordered()


@pytest.mark.parametrize("queues", [1, 2, 3])
def test_uploads_kernels_and_downloads_have_queues_of_their_own(queues, monkeypatch):
    commands = recorded(monkeypatch, CHAINS[0], Tuning(queues, 3, "copy")).commands
    uploads, kernels, downloads = (
        {command.queue for command in commands if command.kind == kind}
        for kind in ("upload", "kernel", "download")
    )
    assert len(uploads) == queues
    assert not (uploads & kernels or uploads & downloads or kernels & downloads)
