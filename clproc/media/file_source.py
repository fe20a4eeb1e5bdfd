"""Raw and Y4M frames in a regular file."""

import os
from collections.abc import Sequence
from typing import override

from clproc.errors import ClprocError, UsageError
from clproc.media import raw, y4m
from clproc.media.describing import as_described
from clproc.media.descriptors import Buffers, Descriptor, remaining
from clproc.media.options import InputOptions
from clproc.media.streams import FileSource, Planes
from clproc.media.trim import frame_range, salvaged, starts_too_late, truncated
from clproc.messages import Messages
from clproc.video.format import VideoFormat

# Among frames this small, tagged FRAME lines could add up to look like plain ones.
_SMALL_FRAME_BYTES = 4096


class UncompressedFile(FileSource):
    def __init__(
        self,
        name: str,
        file: Descriptor,
        video: VideoFormat,
        offsets: Sequence[int],
        container: str,
        marked: bool = False,
    ) -> None:
        """`marked` says that a plain FRAME line stands before each frame, and is yet unchecked."""
        self.format = video
        self.time_base = 1 / video.rate
        self.frame_count = len(offsets)
        self.duration = len(offsets) / video.rate
        self.files = (file.number,)
        self._name = name
        self._file = file
        self._offsets = offsets
        self._container = container
        self._marked = marked
        self._next = 0

    @override
    def describe(self) -> dict[str, object]:
        return {"container": self._container, "codec": "rawvideo"}

    @override
    def read_at(self, index: int, planes: Planes, skip: int = 0) -> None:
        if skip or not self._marked:
            self._fill(planes, self._offsets[index] + skip)
            return
        self.read_run(index, [planes])

    @override
    def read_run(self, index: int, frames: Sequence[Planes]) -> None:
        """In one call, unless FRAME lines with tags lie between the frames."""
        if not isinstance(self._offsets, range):
            super().read_run(index, frames)
            return
        marker = y4m.FRAME if self._marked else b""
        lines = [bytearray(len(marker)) for _ in frames]
        buffers: list[bytearray | memoryview] = []
        for line, planes in zip(lines, frames, strict=True):
            buffers += [line, *planes]
        self._fill(buffers, self._offsets[index] - len(marker))
        for number, line in enumerate(lines, index):
            if line != marker:
                raise y4m.lost_frame_error(self._name, number)

    @override
    def read(self, planes: Planes) -> int | None:
        if self._next == self.frame_count:
            return None
        self.read_at(self._next, planes)
        self._next += 1
        return self._next - 1

    @override
    def end_time(self) -> int:
        return self.frame_count

    @override
    def close(self) -> None:
        self._file.close()

    def _fill(self, buffers: Buffers, offset: int) -> None:
        with self._file as number:
            while buffers:
                try:
                    count = os.preadv(number, buffers, offset)
                except OSError as error:
                    raise ClprocError(f"cannot read {self._name}: {error.strerror}") from None
                if not count:
                    raise ClprocError(f"{self._name} was truncated while it was being read")
                buffers, offset = remaining(buffers, count), offset + count


def open_raw(name: str, file: Descriptor, options: InputOptions, messages: Messages) -> FileSource:
    length = os.fstat(file.number).st_size
    video = as_described(raw.raw_format(name, length, options, messages), options, name)
    count, over = divmod(length, video.frame_bytes)
    if over and not (options.salvage and count):
        raise raw.uneven_length_error(name, length, video)
    if over:
        messages.warn(salvaged(name, f"frame {count} is incomplete"))
    if raw.looks_deeper(file.number, video):
        other = "yuv420p10le" if video.pixel.shift else "p010le"
        doubt = f"the samples in {name} do not look like {video.pixel.name}"
        if not options.pix_fmt:
            raise UsageError(f"{doubt}; give its format with --pix-fmt, perhaps {other}")
        messages.warn(f"{doubt}; check --pix-fmt, which may be {other}")
    offsets = range(0, count * video.frame_bytes, video.frame_bytes)
    return UncompressedFile(name, file, video, _trimmed(name, offsets, video, options), "raw")


def open_y4m(name: str, file: Descriptor, options: InputOptions, messages: Messages) -> FileSource:
    length = os.fstat(file.number).st_size
    line = _line_at(file.number, 0)
    video = as_described(y4m.parse_header(line, name, messages), options, name)
    plain = _plain_offsets(file.number, len(line), length, video.frame_bytes)
    offsets, fault = (plain, None) if plain else _walk(file.number, len(line), length, video)
    first, most = frame_range(options, video.rate)
    if fault and (most is None or first + most > len(offsets)):
        evidence = f"frame {len(offsets)} is {fault}"
        if not (options.salvage and offsets):
            if fault == "damaged":
                raise y4m.lost_frame_error(name, len(offsets))
            raise truncated(name, evidence)
        messages.warn(salvaged(name, evidence))
    if not offsets:
        raise ClprocError(f"{name} is empty: it has a Y4M header and no frames")
    offsets = _trimmed(name, offsets, video, options)
    return UncompressedFile(name, file, video, offsets, "y4m", marked=bool(plain))


def _trimmed(
    name: str, offsets: Sequence[int], video: VideoFormat, options: InputOptions
) -> Sequence[int]:
    first, most = frame_range(options, video.rate)
    if not offsets[first:]:
        raise starts_too_late(name)
    return offsets[first:][:most]


def _line_at(descriptor: int, offset: int) -> bytes:
    line, newline, _ = os.pread(descriptor, y4m.MAX_LINE, offset).partition(b"\n")
    return line + newline


def _plain_offsets(descriptor: int, start: int, length: int, frame_bytes: int) -> range | None:
    """Where the frames lie if no FRAME line has tags, which spares a seek for every frame."""
    stride = len(y4m.FRAME) + frame_bytes
    lines = range(start, length, stride)
    if frame_bytes < _SMALL_FRAME_BYTES or not lines or (length - start) % stride:
        return None
    if any(_line_at(descriptor, offset) != y4m.FRAME for offset in (lines[0], lines[-1])):
        return None
    return range(start + len(y4m.FRAME), length, stride)


def _walk(
    descriptor: int, offset: int, length: int, video: VideoFormat
) -> tuple[Sequence[int], str | None]:
    """Where each whole frame lies, and what stopped the walk if not the file's end."""
    offsets: list[int] = []
    frame_bytes = video.frame_bytes
    while offset < length:
        line = _line_at(descriptor, offset)
        if not y4m.is_frame_line(line) and not y4m.is_cut_frame_line(line):
            return offsets, "damaged"
        if offset + len(line) + frame_bytes > length:
            return offsets, "incomplete"
        offsets.append(offset + len(line))
        offset = offsets[-1] + frame_bytes
    return offsets, None
