"""A command that fails, on any queue, fails the job, even if the driver runs those after it."""

import itertools

import pytest

from clproc.device.runtime import cl
from clproc.errors import ClprocError
from clproc.pipeline.job import Tuning
from clproc.pipeline.run import execute
from tests.harness import assert_same, prepared, process, random_frames, video_of

VIDEO = video_of(67, 45)
FRAMES = random_frames(VIDEO, 4)
CHAIN = ["unsharp", "tdenoise:50"]


class Driver:
    """Gives one command's event a failed status, and does not pass that on."""

    def __init__(self, monkeypatch, context, doomed):
        self.has_failed, self._doomed, self._count = False, doomed, itertools.count()
        self._failure = cl.UserEvent(context)
        self._failure.set_status(cl.status_code.OUT_OF_RESOURCES)
        self._real = None
        launch, copy, unmap = cl.enqueue_nd_range_kernel, cl.enqueue_copy, cl.MemoryMap.release
        map_buffer, wait = cl.enqueue_map_buffer, cl.wait_for_events

        def launched(queue, kernel, items, group, offset, wait_for):
            return self._event(launch(queue, kernel, items, group, offset, self._sound(wait_for)))

        def copied(*arguments, wait_for=None, **options):
            return self._event(copy(*arguments, wait_for=self._sound(wait_for), **options))

        def mapped(*arguments, wait_for=None, is_blocking=True):
            awaited = self._sound(wait_for)
            array, event = map_buffer(*arguments, wait_for=awaited, is_blocking=is_blocking)
            return array, event if is_blocking else self._event(event)

        monkeypatch.setattr(cl, "enqueue_nd_range_kernel", launched)
        monkeypatch.setattr(cl, "enqueue_copy", copied)
        monkeypatch.setattr(cl, "enqueue_map_buffer", mapped)
        monkeypatch.setattr(cl.MemoryMap, "release", lambda *a: self._event(unmap(*a)))
        monkeypatch.setattr(cl, "wait_for_events", lambda e: wait(self._sound(e)) or wait(e))

    def _event(self, event):
        if next(self._count) != self._doomed:
            return event
        self.has_failed, self._real = True, event
        return self._failure

    def _sound(self, events):
        return [self._real if event is self._failure else event for event in events or []]


@pytest.mark.parametrize("slots", ["copy", "map"])
def test_no_picture_comes_of_a_failed_command(slots, monkeypatch):
    wanted = process(VIDEO, FRAMES, *CHAIN).frames
    unnoticed = []
    for doomed in itertools.count():
        job = prepared(VIDEO, FRAMES, *CHAIN)
        with monkeypatch.context() as patch:
            driver = Driver(patch, job.device.context, doomed)
            try:
                execute(job, Tuning(3, 2, slots))
            except ClprocError as error:
                assert driver.has_failed and "a kernel or a transfer failed" in str(error)  # noqa: PT017
                continue
        assert_same(job.destination.frames, wanted)
        if not driver.has_failed:
            break
        unnoticed.append(doomed)
    assert doomed > 4 * 7 and unnoticed == []
