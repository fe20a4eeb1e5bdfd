"""Raw and Y4M frames into a regular file, each at its own offset, from several threads."""

import fcntl
import os
import threading
from collections.abc import Sequence

from clproc.media.atomic import PendingOutput, write_error
from clproc.media.descriptors import Buffers, Descriptor, remaining
from clproc.media.streams import Planes, Sink

# A mapped write to a full volume kills the process. Nothing fills this much while one is made.
_SPARE_BYTES = 2 << 30


def _gains_from_mapping(descriptor: int, frame_bytes: int) -> bool:
    """Plain writes to one file take turns. In RAM, many threads' mapped writes are faster."""
    if frame_bytes < 2 << 20 or (os.cpu_count() or 1) < 8 or not hasattr(fcntl, "F_GET_SEALS"):
        return False
    try:
        fcntl.fcntl(descriptor, fcntl.F_GET_SEALS)  # Only files in RAM have seals.
    except OSError:
        return False
    return True


class FileSink(Sink):
    def __init__(
        self, output: PendingOutput, header: bytes, marker: bytes, frame_bytes: int
    ) -> None:
        """`header` starts the file, and `marker` each frame."""
        self._output = output
        self._header = header
        self._marker = marker
        self._stride = len(marker) + frame_bytes
        try:
            self._file = Descriptor(os.open(output.path, os.O_RDWR))
        except OSError as error:
            raise write_error(output.name, error) from None
        self._maps = _gains_from_mapping(self._file.number, frame_bytes)
        self.writers = 8 if self._maps else 1
        self._length, self._growing = 0, threading.Lock()

    def write(self, index: int, time: int, planes: Planes) -> None:
        self.write_run(index, time, [planes])

    def write_run(self, index: int, time: int, frames: Sequence[Planes]) -> None:
        buffers: list[bytes | memoryview] = []
        for planes in frames:
            buffers += [self._marker, *planes]
        offset = len(self._header) + index * self._stride
        if not (self._maps and self._mapped(buffers, offset, len(frames) * self._stride)):
            self._put(buffers, offset)

    def finish(self, end_time: int) -> int:
        self._put([self._header], 0)
        try:
            length = os.fstat(self._file.number).st_size
            self._file.close()  # A network mount may report a full disk only now.
        except OSError as error:
            raise write_error(self._output.name, error) from None
        self._output.publish()
        return (length - len(self._header)) // self._stride

    def abort(self) -> None:
        self._output.discard()
        self._file.close()

    def _mapped(self, buffers: Buffers, offset: int, size: int) -> bool:
        """Writes through a mapping, unless space is short."""
        import numpy as np

        from clproc.media.huge_pages import mapped

        with self._file as number:
            try:
                with self._growing:
                    self._length = max(self._length, offset + size)
                    os.ftruncate(number, self._length)
                volume = os.fstatvfs(number)
                if volume.f_bavail * volume.f_frsize < _SPARE_BYTES + self.writers * size:
                    return False
                window = mapped(number, offset, size)
            except OSError as error:
                raise write_error(self._output.name, error) from None
        # NumPy copies without holding the interpreter's lock.
        np.concatenate([np.frombuffer(buffer, np.uint8) for buffer in buffers], out=window)
        return True

    def _put(self, buffers: Buffers, offset: int) -> None:
        with self._file as number:
            while buffers:
                try:
                    count = os.pwritev(number, buffers, offset)
                except OSError as error:
                    raise write_error(self._output.name, error) from None
                buffers, offset = remaining(buffers, count), offset + count
