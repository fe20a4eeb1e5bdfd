"""Opens a file, a pipe or a sequence of stills for decoding."""

import os
import stat
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

import av

from clproc.errors import ClprocError, UsageError
from clproc.media.decoding import concatenated
from clproc.media.decoding.demuxer import Input
from clproc.media.decoding.probe import Probe, Unsupported, probe
from clproc.media.decoding.source import DecodedSource, Files
from clproc.media.decoding.truncation import cut_short, doubtful_end, is_iso_media
from clproc.media.decoding.unchanged import Snapshot
from clproc.media.decoding.watchdog import watched
from clproc.media.descriptors import Descriptor, Pipe
from clproc.media.names import STILL_EXTENSIONS, extension, is_known_kind
from clproc.media.options import InputOptions
from clproc.media.playlists import files_behind
from clproc.media.sequences import Numbered
from clproc.media.streams import Source
from clproc.messages import Messages
from clproc.video.format import VideoFormat
from clproc.video.pixels import PIXEL_FORMATS

_SPOOL_CHUNK = 1 << 20
_COPIED = ("-map", "0:V:0", "-map", "0:a?", "-map", "0:s?", "-c", "copy")
_LOSSLESS = ("-c", "copy", "-c:v", "ffv1", "-fps_mode", "passthrough")


def open_file(
    path: str, name: str, file: Descriptor, options: InputOptions, messages: Messages
) -> Source:
    """Takes `file` over."""
    with ExitStack() as undo:
        if isinstance(file, Pipe):
            with closing(file):
                held = _spool(name, file, messages)
        else:
            held = file
        undo.callback(held.close)
        is_named = held is file and _can_be_named(path)
        source = _named(name, path) if is_named else _inherited(name, held.number)
        source = replace(source, is_indexed=is_iso_media(held.number))
        if os.pread(held.number, len(concatenated.MAGIC), 0) == concatenated.MAGIC:
            source = replace(source, options=concatenated.OPTIONS)
        paths = files_behind(source.path)
        snapshot, cut = Snapshot(paths), cut_short(held.number)
        try:
            probed, copies = _probe(source, undo, messages)
        except ClprocError:
            if cut:
                raise ClprocError(f"{name} is truncated ({cut}), and none of it decodes") from None
            raise
        if probed.track.container == "hls":  # It would pass over such a hole.
            missing = (path for path in paths if "://" not in path and not os.path.exists(path))
            cut = cut or next((f"{path} is missing" for path in missing), None)
        doubt = doubtful_end(held.number, probed.stream)
        files = Files([held.number, *paths], snapshot, [held, *copies], cut, doubt)
        decoded = DecodedSource(probed, files, options, messages)
        undo.pop_all()
        return decoded


def open_sequence(
    name: str, sequence: Numbered, options: InputOptions, messages: Messages
) -> Source:
    numbers = sequence.existing()
    if not numbers:
        raise ClprocError(f"cannot read {name}: no file has a name of that pattern")
    # FFmpeg would stop at a gap as if at the end.
    gap = next((n for n, found in enumerate(numbers, numbers[0]) if n != found), None)
    cut = None if gap is None else f"{sequence.path(gap)} is missing"
    reading = {"pattern_type": "sequence", "start_number": str(numbers[0])}
    source = Input(name, sequence.ffmpeg_pattern(), "image2", reading)
    paths = [sequence.path(number) for number in numbers]
    with ExitStack() as undo:
        probed, copies = _probe(source, undo, messages)
        files = Files(paths, Snapshot(()), copies, cut, first_number=numbers[0])
        decoded = DecodedSource(probed, files, options, messages)
        undo.pop_all()
        return decoded


def read_picture(path: str) -> tuple[VideoFormat, bytearray]:
    """A still's samples, in one plane of grey or RGB with or without alpha."""
    with ExitStack() as stack:
        probed, _ = _probe(_named(path, path), stack, Messages())
        video = probed.format
        if len(video.pixel.planes) > 1 or video.pixel.family == "yuv" or video.pixel.is_float:
            video = replace(video, pixel=PIXEL_FORMATS["rgba64le"], range="pc")
        data = bytearray(video.frame_bytes)
        files, probed = Files([path], Snapshot(())), replace(probed, format=video)
        with closing(DecodedSource(probed, files, InputOptions(), Messages())) as source:
            source.read([memoryview(data)])
    return video, data


def _probe(source: Input, undo: ExitStack, messages: Messages) -> tuple[Probe, list[Descriptor]]:
    """Also gives the copies that the probe stands on, which `undo` closes."""
    try:
        return watched(lambda: probe(source), source.name), []
    except Unsupported as error:
        unsupported = error
    name, is_copied = source.name, unsupported.options is None
    options = _COPIED if unsupported.options is None else (*_LOSSLESS, *unsupported.options)
    copy, failure = _converted(source, options)
    undo.callback(copy.close)
    if not failure:
        with suppress(Unsupported):
            probed = watched(lambda: probe(_inherited(name, copy.number)), name)
            messages.detail(f"{name} is read from a copy that ffmpeg made: {unsupported}")
            return replace(probed, format=probed.format.tagged(**unsupported.tags)), [copy]
    what = f"{name} is not a readable video" if is_copied else f"cannot decode the video in {name}"
    remedy = "" if is_known_kind(name) else "; for raw video, give --size WxH"
    raise ClprocError(f"{what}: {failure or unsupported}{remedy}")


def _converted(source: Input, options: Sequence[str]) -> tuple[Descriptor, str | None]:
    """The ffmpeg program reads more than PyAV does: DASH, IMF, JPEG XL and tiled pictures."""
    from clproc.media.ffmpeg import process

    with tempfile.TemporaryFile() as file:
        copy = Descriptor(os.dup(file.fileno()))
    try:
        target = _inherited(source.name, copy.number)
        arguments = ["-y", *source.arguments(), *options, "-f", "matroska", f"file:{target.path}"]
        return copy, process.run(arguments, (*source.descriptors, copy.number)).failure
    except BaseException:
        copy.close()
        raise


def _can_be_named(path: str) -> bool:
    """Some names mean another file to ffmpeg, and one of several lines could pass for its log."""
    is_ours = path in ("-", "/dev/stdin") or path.startswith(("/dev/fd/", "/proc/self/"))
    return not is_ours and "\n" not in path


def _inherited(name: str, descriptor: int) -> Input:
    """Each reader opens it anew by this path, and so has its own position in it."""
    return Input(name, f"/proc/self/fd/{descriptor}", descriptors=(descriptor,))


def _named(name: str, path: str) -> Input:
    """Stops FFmpeg from taking a still's name for a pattern."""
    if extension(path) in STILL_EXTENSIONS and any(sign in path for sign in "%*?{"):
        return Input(name, path, "image2", {"pattern_type": "none"})
    return Input(name, path)


def _spool(name: str, pipe: Pipe, messages: Messages) -> Descriptor:
    """A container is read more than once, for its format, its video and its audio."""
    if stat.S_ISCHR(os.fstat(pipe.number).st_mode):
        raise UsageError(f"{name} is a device that gives no Y4M; for raw video, give --size WxH")
    chunk = memoryview(bytearray(_SPOOL_CHUNK))
    try:
        with tempfile.TemporaryFile() as spool:
            while count := pipe.read_into([chunk]):
                spool.write(chunk[:count])
                if spool.tell() == _SPOOL_CHUNK:
                    spool.flush()
                    _check_start(name, spool.fileno())
                    messages.note(f"{name} is not Y4M, so it is read to its end before work starts")
            spool.flush()
            return Descriptor(os.dup(spool.fileno()))
    except OSError as error:
        raise ClprocError(
            f"cannot keep a copy of {name} in {tempfile.gettempdir()}: {error.strerror}; "
            "set TMPDIR, or pipe Y4M"
        ) from None


def _check_start(name: str, spool: int) -> None:
    """Refuses raw video that lacks its --size now, and not when it has filled the disk."""
    try:
        watched(_inherited(name, spool).open, name).close()
    except av.FFmpegError:
        if cut_short(spool) is None:
            raise UsageError(
                f"{name} is not Y4M or a known container; for raw video, give --size WxH"
            ) from None
