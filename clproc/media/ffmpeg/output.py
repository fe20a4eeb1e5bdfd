"""Plans an output that ffmpeg encodes, and puts its command together."""

import os
from fractions import Fraction
from pathlib import Path
from typing import override

from clproc.errors import ClprocError, UsageError
from clproc.media import fitting
from clproc.media.atomic import PendingOutput, is_stream
from clproc.media.destination import Request, TimedDestination
from clproc.media.ffmpeg import matroska
from clproc.media.ffmpeg.animations import looping_arguments
from clproc.media.ffmpeg.containers import ALL_TAGS, CONTAINERS, Container
from clproc.media.ffmpeg.decoder import DecodedSource
from clproc.media.ffmpeg.encoder import EncoderSink
from clproc.media.ffmpeg.encoder_args import check_encoder_args
from clproc.media.ffmpeg.encoders import LOSSLESS_STILLS, Encoder, video_encoder
from clproc.media.ffmpeg.metadata import Metadata
from clproc.media.ffmpeg.tracks import Tracks
from clproc.media.names import extension
from clproc.media.sequences import Numbered, numbered
from clproc.media.streams import FileSource, Sink
from clproc.video.format import CHROMA_LOCATIONS, VideoFormat

_TAG_OPTIONS = {
    "matrix": "-colorspace",
    "range": "-color_range",
    "primaries": "-color_primaries",
    "transfer": "-color_trc",
    "chroma_loc": "-chroma_sample_location",
}
_OPTION_SPELLINGS = {("transfer", "bt470m"): "gamma22", ("transfer", "bt470bg"): "gamma28"}
_MATROSKA_SITINGS = ("left", "center", "topleft", "top")


class Encoded(TimedDestination):
    activity = "encode"

    def __init__(self, request: Request) -> None:
        check_encoder_args(request.options.encoder_args)
        container = _container(request)
        encoder = _encoder(request, container)
        video = _fitted(request, container, encoder)
        _check_size(request, video, encoder)
        is_constant = encoder.needs_constant_rate and container.times != "none"
        super().__init__(request, video, "constant" if is_constant else container.times)
        self._container = container
        self._encoder = encoder
        self._encoding = encoder.arguments(video, request.options.crf)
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
            tracks = Tracks(request, source, container)
            metadata = Metadata(request, source, container, tracks.kept, self.written.rate)
            self._carried = source, tracks, metadata
            dropped = tracks.dropped + metadata.dropped
        else:
            dropped = source.extras(audio=request.options.audio != "none")
        unwritten = ALL_TAGS - container.tags - encoder.tags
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

    @override
    def open_sink(self, time_base: Fraction) -> Sink:
        first_still = self._sequence.path(self._first_number()) if self._sequence else None
        with self.request.pending(first_still) as output:
            return EncoderSink(
                self._command(output, time_base),
                self._carried[0].probe.input.descriptors if self._carried else (),
                self.written,
                time_base,
                output,
                lambda count: self._publish(output, count),
                self.request.messages,
                self._one_picture_error,
            )

    def _command(self, output: PendingOutput, time_base: Fraction) -> list[str]:
        rate = str(self.written.rate)
        # -seek_timestamp stops ffmpeg from moving the first frame to time 0.
        inputs = ["-f", "matroska", "-nofind_stream_info", "-seek_timestamp", "1"]
        if self.times == "constant" and not self._has_tracks():
            inputs += ["-itsoffset", f"{-float(self._lead()):.6f}"]  # or it would fill the wait
        if not self.request.source.timestamped or self.times == "none":
            inputs += ["-r", rate]
        # Where input and output are tagged alike, ffmpeg finds nothing to convert.
        tags = _tag_arguments(self.format)
        inputs += [*tags, "-i", "pipe:0"]
        mapping, last = ["-map", "0:0"], []
        if self._carried:
            source, tracks, metadata = self._carried
            inputs += tracks.input_arguments()
            mapping += [*tracks.mapping, *metadata.arguments]
            last = source.probe.clock_arguments(1) if tracks.kept else []
        if self.times == "constant":
            timing = ["-fps_mode:0", "cfr", "-r:0", rate]
        else:
            tick = 1 / self.written.rate if self.times == "none" else time_base
            timing = ["-fps_mode:0", "passthrough", "-enc_time_base:0", _ratio(tick)]
        return [
            *("-y", *inputs, *self._encoding, *tags, *timing, *mapping),
            *self._muxing(),
            *self.request.options.encoder_args,
            *("-f", self._container.muxer, f"file:{self._target(output)}"),
            *last,
        ]

    def _has_tracks(self) -> bool:
        return self._carried is not None and bool(self._carried[1].kept)

    def _lead(self) -> Fraction:
        """Seconds from the output's start to its first frame."""
        source = self.request.source
        if isinstance(source, DecodedSource) and source.timestamped and source.window.first is None:
            return source.probe.first_time
        return Fraction(0)

    def _muxing(self) -> list[str]:
        muxer = self._container.muxer
        if muxer == "avi" and self._encoder.codec in ("h264", "hevc"):
            return ["-bf:0", "0"]  # AVI has no times to undo the delay of reordering with.
        if muxer == "image2":
            return ["-start_number", "0"] if self._sequence else ["-update", "1"]
        if muxer in ("gif", "apng") and isinstance(self.request.source, DecodedSource):
            return looping_arguments(self.request.source.probe, muxer)
        if muxer == "mpegts":
            is_blu_ray = extension(self.request.path) in (".mts", ".m2ts")
            return ["-mpegts_m2ts_mode", str(int(is_blu_ray))]
        if muxer not in ("mp4", "mov", "3gp"):
            return []
        flags = "+frag_keyframe+delay_moov" if is_stream(self.request.path) else "+faststart"
        if self._carried and self._carried[2].needs_free_tags:
            flags += "+use_metadata_tags"
        words = ["-movflags", flags]
        if self._encoder.codec == "hevc":
            words += ["-tag:0", "hvc1"]  # Apple's players take HEVC only under this code.
        if self._keeps_uneven_times() and self._encoder.codec in ("h264", "hevc"):
            # MP4 gives durations in coding order, and reordering would hand them to other frames.
            words += ["-bf:0", "0"]
        return words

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

    def _publish(self, output: PendingOutput, count: int) -> None:
        if self._sequence is None:
            # ffmpeg has ways to end with status 0 and write nothing.
            if not output.is_stream and not output.path.stat().st_size:
                raise ClprocError(f"cannot write {output.name}: the encoder wrote nothing")
            output.publish()
            return
        parts, first = self._parts(output), self._first_number()
        output.publish({Path(parts.path(n)): self._sequence.path(first + n) for n in range(count)})
        if stale := len(self._sequence.existing()) - count:
            self.request.messages.warn(
                f"{stale} older files also match {self.request.path}; "
                "remove them, or they will be read as part of the sequence"
            )


def _ratio(value: Fraction) -> str:
    return f"{value.numerator}/{value.denominator}"


def _container(request: Request) -> Container:
    container = CONTAINERS.get(extension(request.path))
    if container is None:
        raise UsageError(
            f"the name {request.path} does not say what kind of file to write; "
            "end it with .mp4, .mkv, .mov, .webm, .y4m, .yuv, .png or the like"
        )
    return container


def _encoder(request: Request, container: Container) -> Encoder:
    options = request.options
    default = container.encoder
    if fitting.as_requested(request.video, options).pixel.alpha:
        default = container.alpha_encoder or default
    if options.lossless and default not in LOSSLESS_STILLS:
        if "ffv1" not in container.holds:
            raise UsageError(f"--lossless is FFV1, which {request.path} cannot hold; use .mkv")
        default = "ffv1"
    encoder = video_encoder(options.codec or default)
    if options.lossless and (encoder.name != default or options.crf is not None):
        raise UsageError("--lossless chooses the codec and quality; leave out --codec and --crf")
    if container.video and encoder.codec not in container.video:
        raise UsageError(
            f"{request.path} cannot hold {encoder.codec}; "
            f"choose --codec from {', '.join(sorted(container.video))}, or write a .mkv file"
        )
    return encoder


def _fitted(request: Request, container: Container, encoder: Encoder) -> VideoFormat:
    held = list(encoder.pixels)
    is_rgb_picture = encoder.codec in (*LOSSLESS_STILLS, "exr", "gif")
    messages, options = request.messages, request.options
    if is_rgb_picture:
        held = [pixel for pixel in held if pixel.family != "yuv"]  # Few programs read YUV TIFF.
    if encoder.codec in ("vp8", "vp9"):
        # Their alpha rides beside the stream in Matroska; beyond 4:2:0 it is experimental.
        with_alpha = "yuva420p" if container.muxer in ("matroska", "webm") else None
        held = [pixel for pixel in held if not pixel.alpha or pixel.name == with_alpha]
    video = fitting.fitted(request, held, encoder.name)
    if video.pixel.family != "yuv":
        return video.tagged(range="pc") if is_rgb_picture else video
    if encoder.codec == "mjpeg":
        return video.tagged(range="pc", matrix="bt470bg", chroma_loc="center")
    if encoder.codec == "webp":
        return video.tagged(range="tv", matrix="bt470bg", chroma_loc="center")
    can_be_full = "range" in container.tags | encoder.tags and not encoder.is_always_limited
    if video.range == "pc" and not can_be_full and not options.lossless:
        messages.note(f"{request.path} cannot be tagged as full range, so it is made limited")
        video = video.tagged(range="tv")
    sitings = _MATROSKA_SITINGS if "chroma_loc" in container.tags else ()
    recorded = tuple(CHROMA_LOCATIONS) if "chroma_loc" in encoder.tags else sitings
    return fitting.sited(video, request.source.format, recorded)


def _check_size(request: Request, video: VideoFormat, encoder: Encoder) -> None:
    across, down = encoder.size_grid(video)
    width, height = video.width, video.height
    if sizes := encoder.sizes_if_refused(width, height):
        raise UsageError(
            f"{request.path}: {encoder.name} cannot take {width}x{height}; "
            f"use -e scale or -e pad to make it {sizes}"
        )
    if width % across or height % down:
        smaller = f"{width - width % across}x{height - height % down}"
        larger = f"{width + -width % across}x{height + -height % down}"
        kind = f"{'interlaced ' * video.interlaced}{video.pixel.name}"
        raise UsageError(
            f"{request.path}: {encoder.name} cannot take the odd size {width}x{height} in {kind}; "
            f"add -e crop:{smaller} or -e pad:{larger}, or write .mkv with --lossless"
        )
    if video.frame_bytes > matroska.MAX_FRAME_BYTES:
        raise UsageError(
            f"{request.path}: a {width}x{height} {video.pixel.name} frame is more than the "
            "256 MiB that the encoder can be sent; scale it down, or write .y4m"
        )


def _tag_arguments(video: VideoFormat) -> list[str]:
    """The tags that the input stated, and those that a player would guess wrongly."""
    needed = fitting.misguessed(video, _TAG_OPTIONS)
    words = []
    for tag, option in _TAG_OPTIONS.items():
        if tag in ("matrix", "chroma_loc") and video.pixel.family != "yuv":
            continue
        if tag not in video.guessed or tag in needed:
            value = getattr(video, tag)
            words += [f"{option}:0", _OPTION_SPELLINGS.get((tag, value), value)]
    if video.pixel.family == "rgb":
        words += ["-colorspace:0", "rgb", "-color_range:0", video.range]
    return words
