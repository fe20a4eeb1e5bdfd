"""The source for everything that FFmpeg decodes."""

import threading
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import override

import av

from clproc.errors import ClprocError
from clproc.media.decoding.conform import Conformer
from clproc.media.decoding.contents import tag
from clproc.media.decoding.cuda import Downloader, HardwareFailure, Surface
from clproc.media.decoding.demuxer import Faults
from clproc.media.decoding.fields import FieldOrders, codes_fields, first_field_order
from clproc.media.decoding.hardware import (
    Hardware,
    hardware_frames,
    is_turned_by_gpu,
    plan_hardware,
)
from clproc.media.decoding.probe import Probe, probe_at
from clproc.media.decoding.retiming import Retimer
from clproc.media.decoding.software import Frame, frames_from, is_damaged_from
from clproc.media.decoding.unchanged import Snapshot
from clproc.media.decoding.watchdog import Producer, watched
from clproc.media.decoding.window import Window, find_window, video_end
from clproc.media.describing import as_described
from clproc.media.descriptors import Descriptor, Stopped
from clproc.media.ffmpeg import formats
from clproc.media.options import InputOptions
from clproc.media.streams import DecoderChoice, Planes, Source
from clproc.media.trim import salvaged, truncated
from clproc.messages import Messages
from clproc.video.storage import Storage

_FRAMES_AHEAD = 2
_ASSUMED_FRAMES = 1000


@dataclass(frozen=True)
class Files:
    """What a source reads."""

    paths: Sequence[str | int]
    snapshot: Snapshot
    held: Sequence[Descriptor] = ()
    """They keep a spooled pipe, or a converted copy, in being."""
    cut: str | None = None
    """The evidence that it is truncated."""
    doubt: str | None = None
    """How its end looks cut, which damage would confirm."""
    first_number: int | None = None
    """That of a sequence's first still."""


class DecodedSource(Source):
    activity = "decode"

    def __init__(
        self, probe: Probe, files: Files, options: InputOptions, messages: Messages
    ) -> None:
        self.name = probe.track.input.name
        self.probe, self.window, end = watched(lambda: _locate(probe, options), self.name)
        self.format = as_described(self.probe.format, options, self.name)
        self.files, self.first_number = files.paths, files.first_number
        self.speed = self.format.rate / probe.format.rate
        """How much faster than its own time the input is to play."""
        # Sound can follow a change of speed only if the frames keep their spacing.
        has_sound = any(stream.kind == "audio" for stream in probe.contents.streams)
        self.timestamped = probe.track.is_timed and (has_sound or not options.fps)
        self._retimer = Retimer(probe, self.window, self.format.rate, self.timestamped)
        self.time_base, self.lead = self._retimer.time_base, self._retimer.lead
        self.duration = self._find_duration(end)
        self.frame_count = (
            max(1, round(self.duration * self.format.rate)) if self.duration else None
        )
        self.decoder = "software"
        self._files, self._options, self._messages = files, options, messages
        self._faults = Faults(files.cut)
        self._damage: str | None = None
        self._conformer = Conformer(self.probe, Storage(self.format.pixel))
        self._orders = FieldOrders()
        self._is_order_followed = False
        self._hardware: Hardware | None = None
        self._downloader: Downloader | None = None
        self._starting = threading.Lock()
        self._frames: Producer[Frame] | None = None
        self._closed = self._ended = False
        self._count = self._last = self._end = self._last_decoded = 0
        if probe.track.is_timed and self.speed != 1:
            messages.warn(
                f"--fps changes the speed of {self.name}, which has {probe.format.rate} frames/s, "
                f"by a factor of {float(self.speed):.4g}; --out-fps would keep the speed"
            )
        if formats.is_beyond_16_bits(probe.decoded_as):
            messages.warn(f"{self.name} is {probe.decoded_as}; it is read as 16-bit integers")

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
            "timecode": contents.tag_anywhere("timecode"),
            "side_data": self.probe.riders,
            "metadata": contents.tags,
            "truncated": self._faults.cut is not None,
        }

    @override
    def extras(self, audio: bool) -> list[str]:
        contents = self.probe.contents
        streams = [stream.label for stream in contents.others if audio or stream.kind != "audio"]
        marks = {"chapters": contents.chapters, "timecode": contents.tag_anywhere("timecode")}
        return [*streams, *(name for name in marks if marks[name]), *self.probe.riders]

    @override
    def look_for_fields(self) -> None:
        self._is_order_followed = True
        if self.format.interlaced or self._options.field_order:
            return
        is_cut = self.window.frames or self.window.duration
        length = self.duration * self.speed if is_cut and self.duration else None
        searched = self.probe.track, self.window.first, length
        if order := watched(lambda: first_field_order(*searched), self.name):
            self.format = self.format.tagged(field_order=order)

    @override
    def choose_decoder(self, choice: DecoderChoice) -> None:
        video = self.format
        if choice.decoder != "software":
            described, frames = replace(self.probe, format=video), self.frame_count
            try:
                self._hardware = plan_hardware(described, frames or _ASSUMED_FRAMES, choice)
            except HardwareFailure as reason:
                say = self._messages.warn if choice.decoder == "hardware" else self._messages.detail
                say(f"{self.name} is decoded in software: {reason}")
        if self._hardware:
            self.decoder = f"NVDEC, {self._hardware.width} at once"
            self.storage = self._hardware.storage
            self._downloader = Downloader(self._hardware.gpu, self._hardware.registers_slots)
        elif is_turned_by_gpu(self.probe, video, choice):
            self.storage = Storage(video.pixel, self.probe.framing.turn)
        if self.storage:
            self._conformer = Conformer(self.probe, self.storage)

    @override
    def follow(self, whole: Source) -> None:
        assert isinstance(whole, DecodedSource)
        self.format = whole.format
        self._conformer = Conformer(whole.probe, Storage(whole.format.pixel))

    @override
    def prefetch(self) -> None:
        with self._starting:
            if self._closed:
                raise Stopped
            self._frames = self._frames or Producer(self._decoded(), self.name, _FRAMES_AHEAD)

    @override
    def read(self, planes: Planes) -> int | None:
        if self._ended:
            return None
        if not self._count:
            self._check_start()
            self.prefetch()
        assert self._frames
        # Where frames have times, the one after the trim says when the last one ends.
        if self.timestamped or self._count != self.window.frames:
            frame = self._frames.take()
            if frame is None:
                self._check_ending()
            else:
                self._check_sequence(frame)
                time, end = self._retimer.span(frame.time, frame.duration)
                if self._is_in_window(time):
                    self._deliver(frame, planes)
                    self._count += 1
                    self._last, self._end = time, end
                    return time
                self._end = time
        self._finish()
        return None

    @override
    def end_time(self) -> int:
        if self.window.duration and self.window.length:
            cut = round(self.window.length / self.time_base)
            return max(self._last + 1, min(self._end, cut))
        return self._end

    def check_unchanged(self) -> None:
        """The video and the other streams are read apart, so must be of the same file."""
        self._files.snapshot.check(self.name)

    @override
    def close(self) -> None:
        with self._starting:
            self._closed = True
        self._stop_decoding()
        for descriptor in self._files.held:
            descriptor.close()

    def _find_duration(self, end: int | None) -> Fraction | None:
        window, probe = self.window, self.probe
        ticks = end and max(end - window.first_time(probe), 0)
        tick = probe.track.time_base if probe.track.is_timed else 1 / probe.format.rate
        limits = [
            ticks and ticks * tick / self.speed,
            window.length and window.length / self.speed,
            window.frames and not window.length and window.frames / self.format.rate,
        ]
        return min((Fraction(limit) for limit in limits if limit), default=None)

    def _decoded(self) -> Generator[Frame]:
        def gave_up(reason: str) -> None:
            self.decoder = f"{self.decoder}, and then software, since {reason}"

        start = self.window.first
        if self._hardware:
            frames = hardware_frames(self.probe, self._hardware, start, self._faults, gave_up)
        else:
            frames = frames_from(self.probe.track, start, self._faults)
        try:
            yield from frames
        except av.FFmpegError as error:
            raise ClprocError(f"cannot decode {self.name}: {error.strerror}") from None

    def _deliver(self, frame: Frame, planes: Planes) -> None:
        self._damage, self._last_decoded = self._damage or frame.damage, frame.time
        try:
            if isinstance(frame.picture, Surface):
                assert self._downloader
                self._downloader.copy(frame.picture, planes)
                return
            if codes_fields(self.probe.track.codec) and not self._options.field_order:
                self.field_order = self._orders.of(frame.picture)
                self._check_order()
            self._conformer.copy(frame.picture, frame.sar, planes)
        except (av.FFmpegError, HardwareFailure) as error:
            raise ClprocError(f"cannot decode {self.name}: {error}") from None

    def _check_order(self) -> None:
        tagged = self.format.field_order
        if not self._is_order_followed and self.field_order not in (tagged, "progressive"):
            self._messages.warn(
                f"{self.name} changes from {tagged} to {self.field_order} in mid-stream, and an "
                "output has one field order; add -e deinterlace, which follows each frame's"
            )

    def _is_in_window(self, time: int) -> bool:
        if self.window.duration is not None:
            return self._count == 0 or time * self.time_base < self.window.duration
        return self._count != self.window.frames

    def _check_sequence(self, frame: Frame) -> None:
        """A decoder passes over a broken still, and gives the next."""
        due = (self.window.first or 0) + self._count
        is_skipped = self.first_number is not None and frame.time != due
        if is_skipped or frame.time in self._faults.cut_stills:
            self._faults.cut = self._faults.cut or f"{self.files[due]} does not decode"
            self._check_cut()

    def _check_start(self) -> None:
        if self.probe.is_dolby_only and not self._options.matrix:
            raise ClprocError(
                f"{self.name} is Dolby Vision with no HDR10 or SDR base (profile 5), whose colours "
                "clproc cannot convert; make HDR10 of it first, as ffmpeg's libplacebo filter does"
            )
        if self.window.frames is None and self.window.duration is None:
            self._check_cut()

    def _check_cut(self) -> None:
        if self._faults.cut and not self._options.salvage:
            raise truncated(self.name, self._faults.cut)
        if self._faults.cut:
            self._messages.warn(salvaged(self.name, self._faults.cut))

    def _check_ending(self) -> None:
        self.check_unchanged()
        self._damage = self._damage or self._faults.damage
        self._faults.cut = self._faults.cut or self._late_evidence()
        self._check_cut()
        if not self._count:
            raise ClprocError(f"cannot decode {self.name}: no frame of it decodes")

    def _late_evidence(self) -> str | None:
        """Of truncation, known only once all is decoded."""
        track, last = self.probe.track, self._last_decoded
        if self._files.doubt and (
            self._damage or watched(lambda: is_damaged_from(track, last), self.name)
        ):
            return self._files.doubt
        due = (self.window.first or 0) + self._count
        if self.first_number is not None and due < len(self.files):
            return f"{self.files[due]} does not decode"
        if self._files.doubt and self.probe.stream.codec == "hevc":
            # That decoder says nothing of a frame that stops short.
            self._messages.warn(f"{self.name} may be truncated; check its last frame")
        return None

    def _stop_decoding(self) -> None:
        if self._frames:
            self._frames.close()
        if self._downloader:
            self._downloader.close()

    def _finish(self) -> None:
        self._ended = True
        self._stop_decoding()
        self.check_unchanged()
        video = self.format
        if self._conformer.change:
            self._messages.warn(
                f"{self.name} changes to {self._conformer.change} in mid-stream; all frames are "
                f"fitted into {video.width}x{video.height} {video.pixel.name}, with bars where "
                "their shape differs"
            )
        if self._damage and not self._faults.cut:
            self._messages.warn(
                f"{self.name} is damaged, and the decoder concealed what it could ({self._damage})"
            )
        if max(self._faults.unlike, default=0) >= len(self.probe.contents.streams):
            self._messages.warn(
                f"a later file of {self.name} has tracks that the first lacks; they are left out"
            )
        if self._faults.has_jumped and not self.probe.track.is_broadcast:
            self._messages.warn(
                f"the timestamps in {self.name} jump back; the parts of its video are joined, "
                "and any audio may be out of step after that"
            )


def _locate(probe: Probe, options: InputOptions) -> tuple[Probe, Window, int | None]:
    """The probe at the trim's start, the trim, and the end of the video."""
    try:
        window = find_window(probe, options)
        if window.first is not None and window.first > probe.first:
            probe = probe_at(probe, window.first)
        return probe, window, video_end(probe)
    except av.FFmpegError as error:
        raise ClprocError(f"cannot read {probe.track.input.name}: {error.strerror}") from None
