"""Finds an input's format for the plan, with no decoder in the command's own process."""

from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction

from clproc.batch.inputs import is_uncompressed
from clproc.batch.processes import Ended, Worker, Workers
from clproc.errors import ClprocError
from clproc.media.names import extension
from clproc.media.opening import open_source
from clproc.media.options import InputOptions
from clproc.messages import Messages
from clproc.video.format import VideoFormat

type Probed = tuple[VideoFormat, Fraction | None]
"""The format and the duration."""


@dataclass(frozen=True)
class Probe:
    input: str
    reading: InputOptions

    def run(self) -> Probed:
        unheard = Messages()  # The job itself says all this again.
        with closing(open_source(self.input, self.reading, unheard)) as source:
            return source.format, source.duration


class Prober:
    """Starts a worker only if an input needs one."""

    def __init__(self) -> None:
        self._workers = Workers(uses_devices=False)
        self._worker: Worker | None = None

    def answer(self, probe: Probe) -> Probed:
        if is_uncompressed(extension(probe.input)):
            return probe.run()
        self._worker = self._worker or self._workers.take()
        self._worker.send(probe)
        while True:
            match self._workers.wait():
                case _, (VideoFormat() as video, Fraction() | None as duration):
                    return video, duration
                case _, ClprocError() as error:
                    raise error
                case _, Ended(how):
                    self._worker = None
                    raise ClprocError(f"{probe.input}: the worker that opened it {how}")

    def close(self) -> None:
        self._workers.close()
        self._worker = None
