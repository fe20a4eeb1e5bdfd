"""The source for everything that ffmpeg decodes."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import override

from clproc.errors import ClprocError
from clproc.media.describing import as_described
from clproc.media.descriptors import Descriptor, Stopped
from clproc.media.ffmpeg import formats
from clproc.media.ffmpeg.contents import tag
from clproc.media.ffmpeg.faults import Faults
from clproc.media.ffmpeg.listing import EVERY_FRAME, TIMES_ONLY, Listing
from clproc.media.ffmpeg.probe import Packet, Probe
from clproc.media.ffmpeg.window import find_window, video_end
from clproc.media.options import InputOptions
from clproc.media.streams import Planes, Source
from clproc.media.trim import salvaged, truncated
from clproc.messages import Messages


@dataclass(frozen=True)
class Files:
    """What a source reads."""

    paths: Sequence[str | int]
    held: Descriptor | None = None
    """It keeps a spooled pipe in being."""
    cut: str | None = None
    """The evidence that it is truncated."""
    may_be_cut: bool = False
    """Its end looks cut, which damage would confirm."""
    first_number: int | None = None
    """That of a sequence's first still."""


class DecodedSource(Source):
    activity = "decode"

    def __init__(
        self, probe: Probe, files: Files, options: InputOptions, messages: Messages
    ) -> None:
        self.probe = probe
        self.name = probe.input.name
        self.format = as_described(probe.format, options, self.name)
        self.files = files.paths
        self.first_number = files.first_number
        self.timestamped = probe.is_timed and not options.fps
        self.time_base = probe.time_base if self.timestamped else 1 / self.format.rate
        self.speed = self.format.rate / probe.format.rate
        """How much faster than its own time the input is to play."""
        self.window = find_window(probe, options)
        self.duration = self._find_duration()
        self.frame_count = (
            max(1, round(self.duration * self.format.rate)) if self.duration else None
        )
        self._files = files
        self._salvage = options.salvage
        self._messages = messages
        self._starting = threading.Lock()
        self._listing: Listing | None = None
        self._closed = self._ended = False
        self._faults = Faults(probe, files.cut, is_landing=self.window.seek > 0)
        self._count = self._shift = self._last = self._end = 0
        self._period = max(1, round(1 / (self.format.rate * self.time_base)))
        if probe.is_timed and self.speed != 1:
            messages.warn(
                f"--fps changes the speed of {self.name}, which has {probe.format.rate} frames/s, "
                f"by a factor of {float(self.speed):.4g}; --out-fps would keep the speed"
            )
        if formats.is_beyond_16_bits(probe.decoded_as):
            messages.warn(
                f"{self.name} is {probe.decoded_as}; it is read as 16-bit integers, "
                "and values outside 0..1 are clipped"
            )

    @override
    def describe(self) -> dict[str, object]:
        contents = self.probe.contents
        streams = [
            {
                "index": stream.index,
                "type": "cover" if stream.is_cover else stream.kind,
                "codec": stream.codec,
                "language": stream.language,
                "title": tag(stream.tags, "title") or tag(stream.tags, "filename"),
            }
            for stream in contents.others
        ]
        chapters = [
            {"start": chapter.start, "end": chapter.end, "title": tag(chapter.tags, "title")}
            for chapter in contents.chapters
        ]
        return {
            "container": contents.container,
            "codec": self.probe.stream.codec,
            "streams": streams,
            "chapters": chapters,
            "timecode": contents.timecode,
            "side_data": self.probe.riders,
            "metadata": contents.tags,
            "truncated": self._faults.cut is not None,
        }

    @override
    def extras(self, audio: bool) -> list[str]:
        contents = self.probe.contents
        streams = [stream.label for stream in contents.others if audio or stream.kind != "audio"]
        marks = {"chapters": contents.chapters, "timecode": contents.timecode}
        return [*streams, *(name for name in marks if marks[name]), *self.probe.riders]

    @override
    def read(self, planes: Planes) -> int | None:
        if self._ended:
            return None
        listing = self._listing or self._start()
        # The pixels come first: ffmpeg may hold a frame's line back until they have been taken.
        count = listing.pixels.read_into(planes)
        packet = next(self._packets, None) if count == sum(map(len, planes)) else None
        if packet is None:
            self._check_ending(listing)
        else:
            time = self._time_of(packet)
            if self._is_in_window(time):
                self._faults.is_landing = False
                self._count += 1
                self._last, self._end = time, time + self._duration_of(packet)
                return time
            self._end = time
        self._finish(listing)
        return None

    @override
    def end_time(self) -> int:
        if self.window.duration and self.window.length:
            cut = round(self.window.length / self.time_base)
            return max(self._last + 1, min(self._end, cut))
        return self._end

    @override
    def close(self) -> None:
        with self._starting:
            self._closed = True
        if self._listing:
            self._listing.close()
        if self._files.held:
            self._files.held.close()

    def _find_duration(self) -> Fraction | None:
        window, end = self.window, video_end(self.probe)
        first = self.probe.first_time if window.first is None else window.origin
        limits = [
            end and max(end - first, Fraction(0)) / self.speed,
            window.length and window.length / self.speed,
            window.frames and not window.length and window.frames / self.format.rate,
        ]
        return min((Fraction(limit) for limit in limits if limit), default=None)

    def _start(self) -> Listing:
        window, video = self.window, self.format
        if window.frames is None and window.duration is None:
            self._check_cut()
        decoded_as = self.probe.decoded_as
        filters = [
            *([] if window.first is None else [f"trim=start_pts={window.first}"]),
            # It passes frames through, unless their size or format changes in mid-stream.
            f"scale={video.width}:{video.height}:flags=bicubic+accurate_rnd+full_chroma_int",
            f"format={decoded_as if decoded_as.startswith('yuvj') else video.pixel.name}",
        ]
        graph = f"[0:{self.probe.stream.index}]{','.join(filters)},split[times][pixels]"
        listed = ["-filter_complex", graph, "-map", "[times]", *TIMES_ONLY]
        delivered = ["-map", "[pixels]", *EVERY_FRAME, "-threads", "1", "-avioflags", "direct"]
        with self._starting:
            if self._closed:
                raise Stopped
            self._listing = Listing(self.probe, window.seek, listed, delivered, self._faults.watch)
        self._messages.detail(self._listing.ffmpeg.command)
        self._packets = self._listing.packets()
        return self._listing

    def _time_of(self, packet: Packet) -> int:
        if not self.timestamped:
            return self._count
        if self._count == 0:
            self._shift = -packet.time if self.window.first is not None else max(-packet.time, 0)
            return packet.time + self._shift
        if (self._last - packet.time - self._shift) * self.time_base > 1:
            self._shift = self._end - packet.time
            self._messages.warn(
                f"the timestamps in {self.name} jump back; the parts of its video are joined, "
                "and any audio may be out of step after that"
            )
        return max(packet.time + self._shift, self._last + 1)

    def _duration_of(self, packet: Packet) -> int:
        if not self.timestamped:
            return 1
        # A single tick, where a frame has many, stands for "unknown".
        return packet.duration if packet.duration > 1 else self._period

    def _is_in_window(self, time: int) -> bool:
        if self.window.duration is not None:
            return self._count == 0 or time * self.time_base < self.window.duration
        return self._count != self.window.frames

    def _check_cut(self) -> None:
        if self._faults.cut and not self._salvage:
            raise truncated(self.name, self._faults.cut)
        if self._faults.cut:
            self._messages.warn(salvaged(self.name, self._faults.cut))

    def _check_ending(self, listing: Listing) -> None:
        status = listing.ffmpeg.wait()
        if self._closed:
            raise Stopped
        self._faults.cut = self._faults.cut or self._late_evidence()
        # 255 is how ffmpeg ends on a signal, which says nothing of the input.
        if 0 <= status < 255:
            self._check_cut()
            if status and self._salvage and self._count:
                self._messages.warn(salvaged(self.name, listing.ffmpeg.cause()))
                return
        if status:
            raise ClprocError(f"cannot decode {self.name}: {listing.ffmpeg.cause()}")
        if not self._count:
            raise ClprocError(f"cannot decode {self.name}: no frame of it decodes")

    def _late_evidence(self) -> str | None:
        """Of truncation, known only once all is decoded."""
        if self._files.may_be_cut and self._faults.damage:
            return "it ends within a frame"
        is_whole_sequence = self.first_number is not None and self.window.first is None
        if is_whole_sequence and self._count < len(self.files):
            return f"only {self._count} of its {len(self.files)} files decode"
        if self._files.may_be_cut and self.probe.stream.codec == "hevc":
            # That decoder says nothing of a frame that stops short.
            self._messages.warn(f"{self.name} may be truncated; check its last frame")
        return None

    def _finish(self, listing: Listing) -> None:
        self._ended = True
        listing.close()
        if self._faults.change:
            self._messages.warn(
                f"{self.name} changes to {self._faults.change} in mid-stream; all frames are "
                f"scaled to {self.format.width}x{self.format.height} {self.format.pixel.name}"
            )
        if self._faults.damage and not self._faults.cut:
            self._messages.warn(
                f"{self.name} is damaged, and the decoder concealed what it could "
                f"({self._faults.damage})"
            )
