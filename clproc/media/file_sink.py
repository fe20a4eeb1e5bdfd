"""Raw and Y4M frames into a regular file."""

import os
import sys
from collections.abc import Sequence
from typing import override

from clproc.media.atomic import PendingOutput, write_error
from clproc.media.descriptors import Buffers, Descriptor, remaining
from clproc.media.streams import Planes, Sink

_WRITEBACK_BYTES = 8 << 20


class FileSink(Sink):
    def __init__(
        self, output: PendingOutput, header: bytes, marker: bytes, frame_bytes: int
    ) -> None:
        """`header` starts the file, and `marker` each frame."""
        self._output = output
        self._header = header
        self._marker = marker
        self._stride = len(marker) + frame_bytes
        self._written_back = 0
        try:
            self._file = Descriptor(os.open(output.path, os.O_WRONLY))
        except OSError as error:
            raise write_error(output.name, error) from None

    @override
    def write(self, index: int, time: int, planes: Planes) -> None:
        self.write_run(index, time, [planes])

    @override
    def write_run(self, index: int, time: int, frames: Sequence[Planes]) -> None:
        buffers: list[bytes | memoryview] = []
        for planes in frames:
            buffers += [self._marker, *planes]
        self._put(buffers, len(self._header) + index * self._stride)

    @override
    def finish(self, end_time: int) -> int:
        self._put([self._header], 0)
        try:
            length = os.fstat(self._file.number).st_size
            self._file.close()  # A network mount may report a full disk only now.
        except OSError as error:
            raise write_error(self._output.name, error) from None
        self._output.publish()
        return (length - len(self._header)) // self._stride

    @override
    def abort(self) -> None:
        self._output.discard()
        self._file.close()

    def _put(self, buffers: Buffers, offset: int) -> None:
        with self._file as number:
            while buffers:
                try:
                    count = os.pwritev(number, buffers, offset)
                except OSError as error:
                    raise write_error(self._output.name, error) from None
                buffers, offset = remaining(buffers, count), offset + count
            waiting = offset - self._written_back
            if waiting >= _WRITEBACK_BYTES and sys.platform == "linux":
                # This starts the disk on them, which leaves little for the flush at the end.
                os.posix_fadvise(number, self._written_back, waiting, os.POSIX_FADV_DONTNEED)
                self._written_back = offset
