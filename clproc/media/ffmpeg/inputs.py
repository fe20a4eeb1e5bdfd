"""Opens a file, a pipe or a sequence of stills for ffmpeg to decode."""

import os
import stat
import tempfile
from contextlib import closing
from dataclasses import replace

from clproc.errors import ClprocError, UsageError
from clproc.media.descriptors import Descriptor, Pipe
from clproc.media.ffmpeg import process
from clproc.media.ffmpeg.contents import parse_contents
from clproc.media.ffmpeg.decoder import DecodedSource, Files
from clproc.media.ffmpeg.probe import Input, probe
from clproc.media.ffmpeg.truncation import cut_short, may_be_cut
from clproc.media.names import STILL_EXTENSIONS, extension
from clproc.media.options import InputOptions
from clproc.media.playlists import files_behind
from clproc.media.sequences import Numbered
from clproc.media.streams import Source
from clproc.messages import Messages
from clproc.video.format import VideoFormat
from clproc.video.pixels import PIXEL_FORMATS

_SPOOL_CHUNK = 1 << 20


def open_file(
    path: str, name: str, file: Descriptor, options: InputOptions, messages: Messages
) -> Source:
    """Takes `file` over."""
    if isinstance(file, Pipe):
        with closing(file):
            held = _spool(name, file, messages)
    else:
        held = file
    try:
        if held is file and _can_be_named(path):
            source = Input(name, path, _literal_name(path))
        else:
            source = _inherited(name, held.number)
        cut = cut_short(held.number)
        try:
            probed = probe(source)
        except ClprocError:
            if cut:
                raise ClprocError(f"{name} is truncated ({cut}), and none of it decodes") from None
            raise
        paths: list[str | int] = [held.number, *files_behind(source.path)]
        files = Files(paths, held, cut, may_be_cut(held.number, probed.stream))
        return DecodedSource(probed, files, options, messages)
    except BaseException:
        held.close()
        raise


def open_sequence(
    name: str, sequence: Numbered, options: InputOptions, messages: Messages
) -> Source:
    numbers = sequence.existing()
    if not numbers:
        raise ClprocError(f"cannot read {name}: no file has a name of that pattern")
    # ffmpeg would stop at a gap as if at the end.
    gap = next((n for n, found in enumerate(numbers, numbers[0]) if n != found), None)
    cut = None if gap is None else f"{sequence.path(gap)} is missing"
    reading = ("-f", "image2", "-pattern_type", "sequence", "-start_number", str(numbers[0]))
    files = Files([sequence.path(number) for number in numbers], cut=cut, first_number=numbers[0])
    probed = probe(Input(name, sequence.ffmpeg_pattern(), reading))
    return DecodedSource(probed, files, options, messages)


def read_picture(path: str) -> tuple[VideoFormat, bytearray]:
    """A still's samples, in one plane of grey or RGB with or without alpha."""
    probed = probe(Input(path, path, _literal_name(path)))
    video = probed.format
    if len(video.pixel.planes) > 1 or video.pixel.family == "yuv":
        video = replace(video, pixel=PIXEL_FORMATS["rgba64le"])
    data = bytearray(video.frame_bytes)
    probed = replace(probed, format=video, decoded_as=video.pixel.name)
    with closing(DecodedSource(probed, Files([path]), InputOptions(), Messages())) as source:
        source.read([memoryview(data)])
    return video, data


def _can_be_named(path: str) -> bool:
    """Some names mean another file to ffmpeg, and one of several lines could pass for its log."""
    is_ours = path in ("-", "/dev/stdin") or path.startswith(("/dev/fd/", "/proc/self/"))
    return not is_ours and "\n" not in path


def _inherited(name: str, descriptor: int) -> Input:
    """Each ffmpeg opens it anew by this path, and so has its own position in it."""
    return Input(name, f"/proc/self/fd/{descriptor}", descriptors=(descriptor,))


def _literal_name(path: str) -> tuple[str, ...]:
    """Stops ffmpeg from taking a still's name for a pattern."""
    if extension(path) in STILL_EXTENSIONS and any(sign in path for sign in "%*?{"):
        return ("-f", "image2", "-pattern_type", "none")
    return ()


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
    source = _inherited(name, spool)
    finished = process.run(source.arguments(), source.descriptors)
    if not parse_contents(finished.log).container and cut_short(spool) is None:
        raise UsageError(f"{name} is not Y4M or a known container; for raw video, give --size WxH")
