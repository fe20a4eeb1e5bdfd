"""Plans an output that ffmpeg encodes, and puts its command together."""

import os
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import override

from clproc.errors import ClprocError, UsageError
from clproc.media import fitting
from clproc.media.atomic import PendingOutput, is_stream
from clproc.media.decoding.source import DecodedSource
from clproc.media.destination import Request, TimedDestination
from clproc.media.ffmpeg import choosing
from clproc.media.ffmpeg.animations import GIF_LEAST_TICKS, GIF_TICK, looping_options
from clproc.media.ffmpeg.containers import ALL_TAGS, QUICKTIME
from clproc.media.ffmpeg.encoder import EncoderSink
from clproc.media.ffmpeg.encoder_args import video_options
from clproc.media.ffmpeg.encoding import Encoding
from clproc.media.ffmpeg.frame_count import frames_in
from clproc.media.ffmpeg.metadata import Metadata
from clproc.media.ffmpeg.routes import Route, open_route
from clproc.media.ffmpeg.settings import Settings, as_words
from clproc.media.ffmpeg.tracks import Tracks
from clproc.media.names import extension
from clproc.media.sequences import Numbered, numbered
from clproc.media.streams import FileSource, Sink
from clproc.media.timing import Thinned
from clproc.messages import frames_text


class Encoded(TimedDestination):
    activity = "encode"

    def __init__(self, request: Request) -> None:
        request, given = choosing.with_encoder_args(request)
        container = choosing.container_for(request)
        encoder = choosing.encoder_for(request, container)
        of_video = video_options(given)
        profile = of_video.get("profile")
        video = choosing.format_for(request, container, encoder, profile)
        choosing.check_size(request, video, encoder)
        is_constant = encoder.needs_constant_rate and container.times != "none"
        super().__init__(request, video, "constant" if is_constant else container.times)
        self._container = container
        self._encoder = encoder
        rate_control = encoder.rate_control(request.options.crf, of_video, request.messages)
        self._sequence = numbered(request.path)
        self._one_picture_error = None
        if container.muxer == "image2" and self._sequence is None:
            stem, suffix = os.path.splitext(request.path)
            self._one_picture_error = UsageError(
                f"{request.path} holds one picture, and there are more; "
                f"name it {stem}_%04d{suffix}, or add --frames 1"
            )
            if isinstance(request.source, FileSource) and request.source.frame_count > 1:
                raise self._one_picture_error

        source, dropped = request.source, []
        self._carried: tuple[DecodedSource, Tracks, Metadata] | None = None
        if isinstance(source, DecodedSource) and container.audio_encoders:
            tracks = Tracks(request, source, container, given)
            metadata = Metadata(request, source, container, tracks.kept, self.written.rate)
            self._carried = source, tracks, metadata
            dropped = tracks.dropped + metadata.dropped
        else:
            dropped = source.extras(audio=request.options.audio != "none")
        unwritten = ALL_TAGS - container.tags - encoder.tags
        if encoder.hides_fields(profile):
            unwritten |= {"field_order"}
        if "hdr" in unwritten:
            dropped += fitting.hdr_metadata(video)
        fitting.warn_of_dropped(dropped, request.name, request.messages)
        fitting.warn_of_unrecorded(video, unwritten, request.name, request.messages)
        is_late = self._has_tracks() and 2 * self._lead() * self.written.rate > 1
        if is_late and self.times == "constant":
            request.messages.warn(
                f"the video starts {float(self._lead()):.2f} s after its audio, so {request.name} "
                "repeats the first frame until then; .mp4 and .mkv keep each frame once"
            )
        if self.times == "constant" and self._has_tracks():
            self.start = "filled"
        own = encoder.settings(video, profile) | rate_control
        if cause := self._reason_for_no_b_frames():
            own["bf"] = "0"
            if of_video.get("bf", "0") != "0":
                request.messages.warn(f"-bf may mistime the frames of {request.name}, as {cause}")
        self._settings = Settings.joined(own, self._muxing(), given)

    @override
    def open_sink(self, time_base: Fraction) -> Sink:
        if self._container.muxer != "gif":
            return self._open_encoder(time_base)
        sink = self._open_encoder(GIF_TICK)
        return Thinned(sink, GIF_TICK / time_base, GIF_LEAST_TICKS, self._warn_of_thinning)

    def _open_encoder(self, time_base: Fraction) -> Sink:
        first_still = self._sequence.path(self._first_number()) if self._sequence else None
        muxer = self._container.muxer
        is_untimed = not self.request.source.timestamped and muxer != "gif"
        encoding = Encoding(
            self.request.name,
            self._encoder.name,
            muxer,
            self.written,
            self.times,
            time_base,
            is_untimed or self.times == "none",
            self._settings,
            self._carried[1].captions if self._carried else (),
        )
        with self.request.pending(first_still) as output, ExitStack() as stack:
            route = open_route(encoding, self.request.messages)
            tracks = self._carried and self._carried[1]
            inputs, descriptors = stack.enter_context(tracks.inputs()) if tracks else ([], [])
            return EncoderSink(
                self._command(output, route, inputs),
                descriptors,
                route.feed,
                output,
                lambda sent, muxed: self._publish(output, sent, muxed),
                self.request.messages,
                self._one_picture_error,
            )

    def _command(self, output: PendingOutput, route: Route, carried: list[str]) -> list[str]:
        # -seek_timestamp stops ffmpeg from moving the first frame to time 0.
        inputs = [*route.input, "-seek_timestamp", "1", "-i", "pipe:0", *carried]
        mapping, filters = ["-map", "0:0"], []
        if self._carried:
            _, tracks, metadata = self._carried
            mapping += [*tracks.mapping, *metadata.arguments]
            filters = tracks.filters
        else:
            mapping += ["-map_metadata:s:0", "-1"]
        return [
            *("-y", *inputs, *route.output, *mapping, *as_words(self._settings.muxer)),
            *(word for option in route.given for word in option.words),
            *filters,
            *("-f", self._container.muxer, f"file:{self._target(output)}"),
        ]

    def _warn_of_thinning(self) -> None:
        self.request.messages.warn(
            f"players slow a GIF of more than {1 / (GIF_LEAST_TICKS * GIF_TICK)} frames/s, so "
            f"{self.request.name} leaves frames out; .apng and .webm keep them all"
        )

    def _has_tracks(self) -> bool:
        return self._carried is not None and bool(self._carried[1].kept)

    def _lead(self) -> Fraction:
        """Seconds from the output's start to its first frame."""
        source = self.request.source
        return source.lead if isinstance(source, DecodedSource) else Fraction(0)

    def _muxing(self) -> dict[str, str]:
        muxer = self._container.muxer
        if muxer == "image2":
            return {"start_number": "0"} if self._sequence else {"update": "1"}
        if muxer in ("gif", "apng") and isinstance(self.request.source, DecodedSource):
            return looping_options(self.request.source.probe, muxer)
        if muxer == "mpegts":
            is_blu_ray = extension(self.request.path) in (".mts", ".m2ts")
            return {"mpegts_m2ts_mode": str(int(is_blu_ray))}
        if muxer not in QUICKTIME:
            return {}
        # Moving the index to the front rewrites the file, and nobody streams an editor's codec.
        flags = "" if self._encoder.codec in ("prores", "dnxhd") else "+faststart"
        if is_stream(self.request.path):
            flags = "+frag_keyframe+delay_moov"
        if self._carried and self._carried[2].needs_free_tags:
            flags += "+use_metadata_tags"
        # Apple's players take HEVC only under this code.
        return ({"movflags": flags} if flags else {}) | (
            {"tag:0": "hvc1"} if self._encoder.codec == "hevc" else {}
        )

    def _reason_for_no_b_frames(self) -> str | None:
        if self._encoder.codec not in ("h264", "hevc"):
            return None
        if self._container.muxer == "avi":
            return "AVI has no times to undo the delay of reordering with"
        if self._container.muxer in QUICKTIME and self._keeps_uneven_times():
            return "their rate varies, and it gives durations in coding order"
        return None

    def _keeps_uneven_times(self) -> bool:
        source = self.request.source
        is_uneven = isinstance(source, DecodedSource) and source.probe.is_uneven
        return is_uneven and source.timestamped and not self.request.options.out_fps

    def _target(self, output: PendingOutput) -> str:
        return self._parts(output).ffmpeg_pattern() if self._sequence else str(output.path)

    def _parts(self, output: PendingOutput) -> Numbered:
        return Numbered(f"{output.parts_folder()}/", 1, extension(self.request.path))

    def _first_number(self) -> int:
        """Stills keep their numbers; frames of video count from 1, as in ffmpeg."""
        source = self.request.source
        if isinstance(source, DecodedSource) and source.first_number is not None:
            return source.first_number + round(source.window.origin * source.probe.format.rate)
        return 1

    def _publish(self, output: PendingOutput, sent: int, muxed: int) -> int:
        if self._carried:
            self._carried[1].check()
        count = muxed
        if not output.is_stream:
            place = output.parts_folder() if self._sequence else output.path
            # ffmpeg has ways to end with status 0 and write nothing, or a part.
            if self._sequence is None and not place.stat().st_size:
                raise ClprocError(f"cannot write {output.name}: the encoder wrote nothing")
            count = frames_in(place, self._container.muxer, muxed, self.written.rate)
        if count < (muxed or 1 if self._settings.may_drop_frames else sent):
            cause = (
                "the muxer left out those that outlast the audio"
                if count < muxed
                else "the encoder stopped before the last frame; check --encoder-args"
            )
            raise ClprocError(
                f"cannot write {self.request.name}: it holds {count} of {frames_text(sent)}, "
                f"as {cause}"
            )
        if self._sequence:
            self._publish_sequence(output, self._sequence, count)
        else:
            output.publish()
        return count

    def _publish_sequence(self, output: PendingOutput, sequence: Numbered, count: int) -> None:
        parts, first = self._parts(output), self._first_number()
        output.publish({Path(parts.path(n)): sequence.path(first + n) for n in range(count)})
        if stale := len(sequence.existing()) - count:
            self.request.messages.warn(
                f"{stale} older files also match {self.request.path}; "
                "remove them, or they will be read as part of the sequence"
            )
