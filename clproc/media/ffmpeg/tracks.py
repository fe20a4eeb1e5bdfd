"""Carries an input's audio, subtitles, captions, attachments and chapters over to the output."""

import math
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from clproc.media.decoding.captions import Caption, gather_captions
from clproc.media.decoding.contents import Stream
from clproc.media.decoding.facts import CAPTIONS
from clproc.media.decoding.source import DecodedSource
from clproc.media.decoding.survey import MARGIN_SECONDS, Course, survey
from clproc.media.decoding.watchdog import watched
from clproc.media.destination import Request
from clproc.media.ffmpeg.audio import ENDING_WITH_AUDIO, Audio, widest_sound
from clproc.media.ffmpeg.captioning import as_rcwt
from clproc.media.ffmpeg.containers import TEXT_SUBTITLES, Container
from clproc.media.ffmpeg.encoder_args import Option
from clproc.media.ffmpeg.process import seconds_text
from clproc.media.ffmpeg.relay import Relay

_EARLIER = ("-itsoffset", str(-MARGIN_SECONDS))


class Tracks:
    """The arguments that make the source the encoder's input 1, and map its streams."""

    def __init__(
        self, request: Request, source: DecodedSource, container: Container, given: Sequence[Option]
    ) -> None:
        self._source, self._container, self._given = source, container, given
        self._audio = Audio(request, source, container)
        self._relays: list[Relay] = []
        self._rcwt: bytes | None = None
        self.kept: list[Stream] = []
        self.dropped = list(source.probe.riders)
        self.captions: list[Caption] = []
        """Those that are to go inside the video."""
        self.mapping: list[str] = []
        self.filters: list[str] = []
        """They include the user's own, so must follow those."""
        switches = {option.name for option in given}
        unwanted = {
            "audio": request.options.audio == "none" or "an" in switches,
            "subtitle": "sn" in switches,
        }
        contents = source.probe.contents
        streams = [stream for stream in contents.others if not unwanted.get(stream.kind)]
        courses = self._survey(streams)
        for stream in streams:
            self._add(stream, courses.get(stream.index))
        if CAPTIONS in self.dropped and not unwanted["subtitle"]:
            self._add_captions()
        keeps_chapters = "chapters" in container.holds and source.speed == 1
        self.mapping += ["-map_chapters", "1" if keeps_chapters else "-1"]
        if contents.chapters and not keeps_chapters:
            self.dropped.append("chapters")
        if container.muxer in ENDING_WITH_AUDIO and self.kept:
            self.mapping += ["-shortest"] * (source.duration is None)  # It is padded without end.
        elif source.window.length:
            self.mapping += ["-t", seconds_text(source.window.length / source.speed)]

    @contextmanager
    def inputs(self) -> Iterator[tuple[list[str], list[int]]]:
        """The arguments, and the descriptors for an ffmpeg that starts within the block."""
        arguments, inherited = self._own_input(), list(self._source.probe.track.input.descriptors)
        with ExitStack() as stack:
            for relay in self._relays:
                inherited.append(reader := relay.start())
                stack.callback(os.close, reader)
                arguments += [*_EARLIER, *relay.arguments(reader)]
            if self._rcwt:
                file = stack.enter_context(tempfile.TemporaryFile())
                os.pwrite(file.fileno(), self._rcwt, 0)
                inherited.append(file.fileno())
                arguments += [*_EARLIER, "-f", "rcwt", "-i", f"pipe:{file.fileno()}"]
            yield arguments, inherited

    def check(self) -> None:
        """Once ffmpeg has ended."""
        for relay in self._relays:
            relay.finish()
        self._source.check_unchanged()

    def _own_input(self) -> list[str]:
        """ffmpeg leaves every time as it is, so that it counts from the same zero as the video."""
        probe, window = self._source.probe, self._source.window
        origin = probe.zero + window.origin
        words = ["-copyts", "-itsoffset", seconds_text(-origin)]
        if window.origin > MARGIN_SECONDS and probe.track.can_seek and probe.track.is_timed:
            earlier = str(math.floor(origin) - MARGIN_SECONDS)
            words += ["-seek_timestamp", "1", "-noaccurate_seek", "-ss", earlier]
        if window.length:
            # Otherwise it would read on to the end, waiting for a subtitle that never comes.
            words += ["-t", seconds_text(window.origin + window.length + MARGIN_SECONDS)]
        if probe.track.input.is_indexed and not any(s.is_cover for s in probe.contents.streams):
            words += ["-skip_frame:v", "all"]
        return [*words, *probe.track.input.arguments()]

    def _survey(self, streams: Sequence[Stream]) -> dict[int, Course]:
        probe, window = self._source.probe, self._source.window
        timed = [stream for stream in streams if stream.kind in ("audio", "subtitle")]
        if not timed or not (
            probe.track.may_change or any(map(self._audio.depends_on_course, timed))
        ):
            return {}
        indexes = [stream.index for stream in timed]
        return watched(lambda: survey(probe, window, indexes), self._source.name)

    def _add(self, stream: Stream, course: Course | None) -> None:
        holds, options = self._container.holds, None
        if stream.kind == "audio":
            if stream.has_decoder and (stream.channels or (course and course.sounds)):
                options = self._audio.options(stream, course or Course(), self._given_for_audio())
        elif stream.kind == "subtitle":
            options = self._subtitle(stream)
        elif stream.kind == "attachment" and "attachments" in holds:
            options = {"c": "copy"}
        elif stream.is_cover and "cover" in holds and stream.codec in ("mjpeg", "png"):
            options = {"c": "copy", "disposition": "attached_pic"}
        if options is None:
            self.dropped.append(stream.label)
            return
        place = f"1:{stream.index}"
        if course:
            sound = widest_sound(course) if options["c"] != "copy" else None
            if course.is_spliced or (sound and (len(course.sounds) > 1 or not stream.channels)):
                source = self._source
                self._relays.append(Relay(source.probe, source.window, stream.index, course, sound))
                place = f"{1 + len(self._relays)}:0"
        self.kept.append(stream)
        self._map(place, len(self.kept), options)

    def _map(self, place: str, number: int, options: dict[str, str]) -> None:
        self.mapping += ["-map", place]
        for option, value in options.items():
            words = self.filters if option == "filter" else self.mapping
            words += [f"-{option}:{number}", value]

    def _given_for_audio(self) -> list[Option]:
        """The user's options that the next stream would get."""
        among_audio = sum(stream.kind == "audio" for stream in self.kept)
        specifiers = ("", "a", f"a:{among_audio}", str(len(self.kept) + 1))
        return [option for option in self._given if option.specifier in specifiers]

    def _subtitle(self, stream: Stream) -> dict[str, str] | None:
        container = self._container
        if self._source.speed != 1:
            return None
        if stream.codec in container.subtitles:
            return {"c": "copy"} | self._cutting_cues()
        if stream.codec not in TEXT_SUBTITLES | {"eia_608"} or not container.subtitle_encoder:
            return None
        if stream.codec in ("ass", "ssa"):
            self.dropped.append(f"layout of {stream.label}")
        return {"c": container.subtitle_encoder} | self._cutting_cues()

    def _add_captions(self) -> None:
        source, encoder = self._source, self._container.subtitle_encoder
        if not encoder and self._container.muxer != "mpegts":
            return
        found = watched(
            lambda: gather_captions(source.probe, source.window, source.speed), source.name
        )
        if not encoder:
            self.captions = found
        elif rcwt := as_rcwt(found):
            self._rcwt, number = rcwt, len(self.kept) + 1
            options = {"c": encoder, "metadata:s": "title=Closed captions"}
            self._map(f"{2 + len(self._relays)}:0", number, options | self._cutting_cues())
        elif any(caption.is_708 for caption in found):
            return
        self.dropped.remove(CAPTIONS)

    def _cutting_cues(self) -> dict[str, str]:
        window = self._source.window
        if window.first is None:
            return {}
        end = "PTS+DURATION"
        if window.length:
            end = f"min({end},{seconds_text(window.length / self._source.speed)}/TB)"
        return {
            "bsf": "noise=amount=0:drop='lt(pts,0)*lte(pts+duration,0)',"
            f"setts=ts='max(PTS,0)':duration='{end}-max(PTS,0)'"
        }
