"""Two inputs read in step as one, whose frame is the first's planes and then the second's."""

from dataclasses import replace
from typing import override

from clproc.errors import ClprocError
from clproc.media.streams import FileSource, Planes, Source, between

type Names = tuple[str, str]


def paired(first: Source, second: Source, names: Names) -> Source:
    """Refuses inputs whose samples do not correspond. Their layouts may differ."""
    a, b = first.format, second.format
    aspects: dict[str, list[object]] = {
        "size": [(video.width, video.height) for video in (a, b)],
        "depth": [video.pixel.depth for video in (a, b)],
        "colour planes": [(v.pixel.family, v.pixel.sub_x, v.pixel.sub_y) for v in (a, b)],
    }
    for aspect, (one, other) in aspects.items():
        if one != other:
            raise ClprocError(
                f"the inputs differ in {aspect}: {names[0]} is {a.width}x{a.height} {a.pixel.name}"
                f" and {names[1]} is {b.width}x{b.height} {b.pixel.name}; convert one with "
                f"`clproc run {'-e scale:WxH' if aspect == 'size' else '--out-pix-fmt NAME'}`"
            )
    if isinstance(first, FileSource) and isinstance(second, FileSource):
        return _PairedFiles(first, second, names)
    return _Paired(first, second, names)


def _lengths_differ(shorter: str, frames: int, longer: str, more: int | str) -> ClprocError:
    return ClprocError(
        f"the inputs differ in frame count: {shorter} has {frames} and {longer} has {more}; "
        f"--frames {frames} compares what both have"
    )


class _Paired(Source):
    def __init__(self, first: Source, second: Source, names: Names) -> None:
        pixel = first.format.pixel
        planes = pixel.planes + second.format.pixel.planes
        self.format = replace(first.format, pixel=replace(pixel, planes=planes))
        self.time_base, self.duration = 1 / self.format.rate, first.duration
        self.frame_count = first.frame_count or second.frame_count
        self._sources, self._names = (first, second), names
        self._split = len(pixel.planes)
        self._count = 0

    @override
    def read(self, planes: Planes) -> int | None:
        parts = planes[: self._split], planes[self._split :]
        ended = [s.read(part) is None for s, part in zip(self._sources, parts, strict=True)]
        if all(ended):
            return None
        if any(ended):
            shorter, longer = self._names[:: 1 if ended[0] else -1]
            raise _lengths_differ(shorter, self._count, longer, "more")
        self._count += 1
        return self._count - 1

    @override
    def end_time(self) -> int:
        return self._count

    @override
    def close(self) -> None:
        for source in self._sources:
            source.close()


class _PairedFiles(_Paired, FileSource):
    def __init__(self, first: FileSource, second: FileSource, names: Names) -> None:
        super().__init__(first, second, names)
        self._files = first, second
        if first.frame_count != second.frame_count:
            (fewer, shorter), (more, longer) = sorted(
                zip((first.frame_count, second.frame_count), names, strict=True)
            )
            raise _lengths_differ(shorter, fewer, longer, more)

    @override
    def read_at(self, index: int, planes: Planes, skip: int = 0) -> None:
        for file in self._files:
            size = file.format.frame_bytes
            if part := between(planes, -skip, size - skip):
                file.read_at(index, part, max(skip, 0))
            skip -= size

    @override
    def end_time(self) -> int:
        return self.frame_count
