"""Raw and Y4M frames from a pipe or a device."""

from typing import override

from clproc.errors import ClprocError
from clproc.media import raw, y4m
from clproc.media.describing import as_described
from clproc.media.descriptors import Pipe
from clproc.media.options import InputOptions
from clproc.media.streams import Planes, Source
from clproc.media.trim import frame_range, salvaged, starts_too_late, truncated
from clproc.messages import Messages


class UncompressedPipe(Source):
    def __init__(
        self, name: str, pipe: Pipe, is_y4m: bool, options: InputOptions, messages: Messages
    ) -> None:
        if is_y4m:
            video = y4m.parse_header(pipe.read_line(y4m.MAX_LINE), name, messages)
        else:
            video = raw.raw_format(name, None, options, messages)
        self.format = as_described(video, options, name)
        self.time_base = 1 / self.format.rate
        self._first, self.frame_count = frame_range(options, self.format.rate)
        self.duration = None
        self.files = (pipe.number,)
        self._name = name
        self._pipe = pipe
        self._is_y4m = is_y4m
        self._salvage = options.salvage
        self._messages = messages
        self._frame_bytes = video.frame_bytes
        self._seen = 0

    @override
    def describe(self) -> dict[str, object]:
        return {"container": "y4m" if self._is_y4m else "raw", "codec": "rawvideo"}

    @override
    def read(self, planes: Planes) -> int | None:
        if self.end_time() == self.frame_count:
            return None
        while self._read_frame(planes):
            self._seen += 1
            if self._seen > self._first:
                return self.end_time() - 1
        if not self._seen:
            raise ClprocError(f"{self._name} is empty: it holds no whole frame")
        if self._seen <= self._first:
            raise starts_too_late(self._name)
        return None

    @override
    def end_time(self) -> int:
        return self._seen - self._first

    @override
    def close(self) -> None:
        self._pipe.close()

    def _read_frame(self, planes: Planes) -> bool:
        try:
            line = self._pipe.read_line(y4m.MAX_LINE) if self._is_y4m else b""
            if line and not y4m.is_frame_line(line) and not y4m.is_cut_frame_line(line):
                if not self._salvage:
                    raise y4m.lost_frame_error(self._name, self._seen)
                self._messages.warn(salvaged(self._name, f"frame {self._seen} is damaged"))
                return False
            count = self._pipe.read_into(planes)
        except OSError as error:
            raise ClprocError(f"cannot read {self._name}: {error.strerror}") from None
        if count < self._frame_bytes and (line or count):
            evidence = f"frame {self._seen} is incomplete"
            if not self._is_y4m:
                evidence += ", or else --size or --pix-fmt is wrong"
            if not self._salvage:
                raise truncated(self._name, evidence)
            self._messages.warn(salvaged(self._name, evidence))
        return count == self._frame_bytes
