"""Does what the command asks of a worker process."""

import threading
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module

from clproc.batch.fingerprint import Fingerprint
from clproc.batch.probing import Probe
from clproc.batch.protocol import Finished, Open, Outcome, Publishing, Ready, Start
from clproc.batch.work import Station, Work, open_stations, show_traceback
from clproc.errors import ClprocError, describe
from clproc.messages import Level, Messages

_CODEC_MODULES = ("clproc.media.decoding.inputs", "clproc.media.ffmpeg.output")


class Server:
    """Each request has a thread, so that the command's going is seen at once."""

    def __init__(
        self, send: Callable[[object], None], progress: dict[int, tuple[int, int | None]]
    ) -> None:
        self._send, self._progress = send, progress
        self._work: Work | None = None
        self._stations: list[Station] = []
        self._unanswered: set[int] = set()

    def serve(self, requests: Iterable[object]) -> bool:
        """Returns whether every request was answered."""
        for request in requests:
            self._unanswered.add(id(request))
            threading.Thread(target=self._answer, args=(request,), daemon=True).start()
            if isinstance(request, Open):
                for name in _CODEC_MODULES:  # They load while the devices open.
                    import_module(name)
        if self._work:
            self._work.stopper.stop()
        return not self._unanswered

    def _answer(self, request: Open | Start | Probe) -> None:
        answer: object
        try:
            match request:
                case Open():
                    answer = self._open(request)
                case Start():
                    answer = self._run(request)
                case Probe():
                    answer = request.run()
        except ClprocError as error:
            answer = error
        except Exception as error:
            show_traceback(error)
            answer = ClprocError(*describe(error).splitlines())
        self._unanswered.remove(id(request))
        self._send(answer)

    def _open(self, request: Open) -> Ready:
        said: list[tuple[Level, str]] = []
        messages = Messages(lambda level, text: said.append((level, text)))
        self._stations = open_stations(request.order.resources, messages, request.shares)
        self._work = Work.ordered(request.order, request.scratch)
        devices = [station.engine.device for station in self._stations]
        return Ready([device.name for device in devices], devices[0].is_gpu, said)

    def _run(self, start: Start) -> Finished:
        assert self._work

        def advance(done: int, total: int | None) -> None:
            self._progress[start.number] = done, total

        station = self._stations[start.device]
        outcome = self._work.do(start.item, station, advance, partial(self._announce, start))
        self._progress.pop(start.number, None)
        return Finished(start.number, outcome)

    def _announce(self, start: Start, outcome: Outcome, output: Fingerprint) -> None:
        self._send(Publishing(start.number, outcome, output))
