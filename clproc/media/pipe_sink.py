"""Raw and Y4M frames into a pipe or a device, or into nothing."""

from typing import override

from clproc.errors import OutputClosed
from clproc.media.atomic import write_error
from clproc.media.descriptors import Pipe
from clproc.media.streams import Planes, Sink


class PipeSink(Sink):
    def __init__(self, name: str, descriptor: int, header: bytes, marker: bytes) -> None:
        """`header` starts the stream, and `marker` each frame."""
        self._name = name
        self._pipe = Pipe(descriptor, writing=True)
        self._header = header
        self._marker = marker
        self._count = 0

    @override
    def write(self, index: int, time: int, planes: Planes) -> None:
        try:
            self._pipe.write([self._marker if index else self._header + self._marker, *planes])
        except (BrokenPipeError, ConnectionResetError):
            raise OutputClosed from None
        except OSError as error:
            raise write_error(self._name, error) from None
        self._count += 1

    @override
    def finish(self, end_time: int) -> int:
        self._pipe.close()
        return self._count

    @override
    def abort(self) -> None:
        self._pipe.close()


class DiscardingSink(Sink):
    def __init__(self) -> None:
        self._count = 0

    @override
    def write(self, index: int, time: int, planes: Planes) -> None:
        self._count += 1

    @override
    def finish(self, end_time: int) -> int:
        return self._count

    @override
    def abort(self) -> None:
        """There is nothing to undo."""
