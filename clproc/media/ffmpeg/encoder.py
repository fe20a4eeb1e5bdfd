"""The sink that feeds an ffmpeg."""

import os
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import override

from clproc.errors import ClprocError, OutputClosed
from clproc.media.atomic import PendingOutput
from clproc.media.descriptors import Buffers, Pipe, Stopped
from clproc.media.ffmpeg import matroska
from clproc.media.ffmpeg.process import Ffmpeg, LogLine
from clproc.media.streams import Planes, Sink
from clproc.messages import Messages
from clproc.video.format import VideoFormat

# Older releases of ffmpeg log these and still end with status 0.
_WRITE_FAILURES = ("No space left", "quota exceeded", "Error writing trailer", "Error closing file")


class EncoderSink(Sink):
    def __init__(
        self,
        arguments: Sequence[str],
        descriptors: Sequence[int],
        video: VideoFormat,
        time_base: Fraction,
        output: PendingOutput,
        publish: Callable[[int], None],
        messages: Messages,
        second_frame_error: ClprocError | None = None,
    ) -> None:
        """`publish` takes the number of frames, and gives the output its name."""
        self._output = output
        self._publish = publish
        self._second_frame_error = second_frame_error
        self._header = matroska.header(video)
        self._framing = matroska.Framing(video.frame_bytes, time_base)
        self._count = self._last = 0
        self._aborted = False
        self._messages = messages
        self._damage: str | None = None
        reader, writer = os.pipe()
        self._pipe = Pipe(writer, writing=True)
        try:
            self._ffmpeg = Ffmpeg(
                arguments, stdin=reader, pass_fds=descriptors, watch=self._watch, guarded=True
            )
        except BaseException:
            self._pipe.close()
            raise
        finally:
            os.close(reader)
        messages.detail(self._ffmpeg.command)

    @override
    def write(self, index: int, time: int, planes: Planes) -> None:
        if self._count and self._second_frame_error:
            raise self._second_frame_error
        before = self._framing.closing(self._last, time) if self._count else self._header
        self._send([before + self._framing.opening(time), *planes])
        self._count += 1
        self._last = time

    @override
    def finish(self, end_time: int) -> int:
        if not self._count:
            raise ClprocError(f"cannot write {self._output.name}: there is no frame to put in it")
        self._send([self._framing.closing(self._last, end_time)])
        self._pipe.close()
        status = self._ffmpeg.wait()
        if status or self._has_logged(*_WRITE_FAILURES):
            raise self._failure()
        self._publish(self._count)
        if self._damage:
            self._messages.warn(
                f"audio or subtitles for {self._output.name} were damaged, "
                f"and some are left out ({self._damage})"
            )
        return self._count

    @override
    def abort(self) -> None:
        self._aborted = True
        self._ffmpeg.kill()
        self._pipe.close()
        self._output.discard()

    def _send(self, buffers: Buffers) -> None:
        try:
            self._pipe.write(buffers)
        except BrokenPipeError:
            raise self._failure() from None

    def _watch(self, line: LogLine) -> None:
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
