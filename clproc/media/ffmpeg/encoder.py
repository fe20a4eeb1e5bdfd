"""The sink that feeds an ffmpeg."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from typing import override

from clproc.errors import ClprocError, OutputClosed
from clproc.media.atomic import PendingOutput
from clproc.media.descriptors import Buffers, Pipe, Stopped
from clproc.media.ffmpeg.process import Ffmpeg, LogLine
from clproc.media.streams import Planes
from clproc.media.timing import Keeper, KeepingSink
from clproc.messages import Messages

# Older releases of ffmpeg log these and still end with status 0.
_WRITE_FAILURES = ("No space left", "quota exceeded", "Error writing trailer", "Error closing file")
# Unlike the log's last line, this gives the muxer's count at any -loglevel.
_COUNTING = ("-progress", "pipe:2")
_COUNT = re.compile(r"\bframe=(\d+)$")


class Feed(Keeper, ABC):
    """Turns frames into the bytes of ffmpeg's stdin."""

    @abstractmethod
    def frame(self, time: int, planes: Planes) -> Generator[Buffers]: ...

    @abstractmethod
    def end(self, time: int) -> Generator[Buffers]:
        """`time` is when the last frame ends."""

    def close(self) -> None:
        """Any thread may call it."""


class EncoderSink(KeepingSink):
    def __init__(
        self,
        arguments: Sequence[str],
        descriptors: Sequence[int],
        feed: Feed,
        output: PendingOutput,
        publish: Callable[[int, int], int],
        messages: Messages,
        second_frame_error: ClprocError | None = None,
    ) -> None:
        """`publish` takes the frames sent and muxed, names the output, and returns its frames."""
        self._output = output
        self._publish = publish
        self._second_frame_error = second_frame_error
        self._feed = feed
        self._sent = self._muxed = 0
        self._aborted = False
        self._messages = messages
        self._damage: str | None = None
        reader, writer = os.pipe()
        self._pipe = Pipe(writer, writing=True)
        try:
            self._ffmpeg = Ffmpeg(
                [*_COUNTING, *arguments],
                stdin=reader,
                pass_fds=descriptors,
                watch=self._watch,
                guarded=True,
            )
        except BaseException:
            self._pipe.close()
            feed.close()
            raise
        finally:
            os.close(reader)
        messages.detail(self._ffmpeg.command)

    @override
    def keep(self, planes: Planes) -> Planes:
        return self._feed.keep(planes)

    @override
    def write(self, index: int, time: int, planes: Planes) -> None:
        if self._sent and self._second_frame_error:
            raise self._second_frame_error
        self._send(self._feed.frame(time, planes))
        self._sent += 1

    @override
    def finish(self, end_time: int) -> int:
        if not self._sent:
            raise ClprocError(f"cannot write {self._output.name}: there is no frame to put in it")
        self._send(self._feed.end(end_time))
        self._pipe.close()
        self._feed.close()
        status = self._ffmpeg.wait()
        if status or self._has_logged(*_WRITE_FAILURES):
            raise self._failure()
        count = self._publish(self._sent, self._muxed)
        if self._damage:
            self._messages.warn(
                f"audio or subtitles for {self._output.name} were damaged, "
                f"and some are left out ({self._damage})"
            )
        return count

    @override
    def abort(self) -> None:
        self._aborted = True
        self._ffmpeg.kill()
        self._pipe.close()
        self._feed.close()
        self._output.discard()

    def _send(self, pieces: Generator[Buffers]) -> None:
        try:
            for buffers in pieces:
                self._pipe.write(buffers)
        except BrokenPipeError:
            raise self._failure() from None
        finally:
            pieces.close()  # Otherwise a traceback would keep its encoder alive.

    def _watch(self, line: LogLine) -> None:
        if not line.level and (count := _COUNT.search(line.text)):
            self._muxed = int(count[1])
        if line.is_error and line.origin.startswith(("[aist#", "[sist#")):
            self._damage = self._damage or line.text.strip()

    def _has_logged(self, *phrases: str) -> bool:
        return any(phrase in error for error in self._ffmpeg.errors for phrase in phrases)

    def _failure(self) -> Exception:
        status = self._ffmpeg.wait()
        if self._aborted:
            return Stopped()
        if self._output.is_stream and self._has_logged("Broken pipe"):
            return OutputClosed()
        if self._has_logged("No space left"):
            cause = "No space left on device; free some space or write elsewhere"
        elif status or self._ffmpeg.errors:
            cause = f"the encoder failed: {self._ffmpeg.cause()}"
        else:
            cause = "the encoder stopped before the last frame; check --encoder-args"
        return ClprocError(f"cannot write {self._output.name}: {cause}")
