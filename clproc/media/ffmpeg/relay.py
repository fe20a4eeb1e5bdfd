"""Passes a track to ffmpeg through a pipe, where ffmpeg could not take it from the input itself.

It would not know how the video's clock was spliced, and starts its filters anew if a track changes.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from fractions import Fraction

import av
from av.container import OutputContainer

from clproc.errors import ClprocError
from clproc.media.decoding.demuxer import Faults, Packet
from clproc.media.decoding.probe import Probe
from clproc.media.decoding.sound import Sound, SoundDecoder
from clproc.media.decoding.survey import MARGIN_SECONDS, Course, track_packets
from clproc.media.decoding.window import Window

_BLU_RAY_CODECS = ("pcm_bluray", "truehd", "hdmv_pgs_subtitle")


@dataclass
class Relay:
    """Its times are those of the output, plus `MARGIN_SECONDS`, before any change of speed."""

    probe: Probe
    window: Window
    index: int
    course: Course
    sound: Sound | None
    """What it is decoded to. Without it, packets are copied."""

    def start(self) -> int:
        """Returns the pipe's end to read from. The thread ends when that is closed."""
        self._error: Exception | None = None
        reader, writer = os.pipe()
        self._thread = threading.Thread(target=self._run, args=(writer,), daemon=True)
        self._thread.start()
        return reader

    def arguments(self, reader: int) -> list[str]:
        layout = ["-ch_layout", self.sound.layout] if self.sound else []
        return [*layout, "-f", self._format(), "-i", f"pipe:{reader}"]

    def finish(self) -> None:
        self._thread.join()
        if self._error:
            name = self.probe.track.input.name
            raise ClprocError(f"cannot pass on track {self.index} of {name}: {self._error}")

    def _format(self) -> str:
        """NUT has no code for some of what a broadcast holds."""
        is_transport = self.probe.track.container in ("mpegts", "hls")
        return "mpegts" if is_transport and not self.sound else "nut"

    def _run(self, writer: int) -> None:
        try:
            is_blu_ray = self.probe.contents.streams[self.index].codec in _BLU_RAY_CODECS
            options = {"mpegts_copyts": "1", "mpegts_m2ts_mode": str(int(is_blu_ray))}
            options = options if self._format() == "mpegts" else {}
            with (
                suppress(BrokenPipeError),  # ffmpeg has all that it wants.
                av.open(f"pipe:{writer}", "w", self._format(), None, options) as output,
                closing(track_packets(self.probe, self.window, [self.index], Faults())) as packets,
            ):
                placed = self._placed(packet for packet, _ in packets)
                if self.sound:
                    _send_decoded(
                        placed, SoundDecoder(self.probe.track.container), self.sound, output
                    )
                else:
                    _send_copied(placed, output)
        except Exception as error:
            self._error = error
        finally:
            os.close(writer)

    def _placed(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        zero, shift = self.probe.zero + self.window.origin - MARGIN_SECONDS, 0
        for number, packet in enumerate(packets):
            shift = self.course.shifts.get(number, shift)
            if packet.pts is not None:
                seconds = shift * self.probe.track.time_base - zero
                packet.pts = packet.dts = packet.pts + round(seconds / packet.time_base)
            yield packet


def _send_copied(packets: Iterator[Packet], output: OutputContainer) -> None:
    """Where the parts of a splice overlap, the earlier one plays on."""
    stream, taken = None, -1
    for packet in packets:
        assert packet.stream
        stream = stream or output.add_stream_from_template(packet.stream, opaque=True)
        if packet.pts is not None and packet.pts > taken:
            taken = packet.pts + (packet.duration or 0) // 2 * (stream.type == "audio")
            packet.stream = stream
            output.mux_one(packet)


def _send_decoded(
    packets: Iterator[Packet], decoder: SoundDecoder, sound: Sound, output: OutputContainer
) -> None:
    stream = output.add_stream("pcm_f32le", sound.rate, layout=sound.layout)
    output.start_encoding()
    kind, taken, end = None, -1, 0.0
    for packet in packets:
        for frame, own in decoder.decode(packet):
            # A track that opening did not find has a time only for every few frames.
            start = end if frame.time is None else frame.time
            end = start + frame.samples / frame.rate
            if kind != (kind := (frame.format.name, own)):
                resampler = av.AudioResampler("flt", sound.layout, sound.rate)
            frame.pts, frame.time_base = round(start * frame.rate), Fraction(1, frame.rate)
            for converted in resampler.resample(frame):
                time = round((converted.time or 0) * sound.rate)
                if time > taken:
                    taken = time + converted.samples // 2
                    converted.pts, converted.time_base = time, Fraction(1, sound.rate)
                    output.mux(stream.encode(converted))
