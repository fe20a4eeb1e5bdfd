"""Chooses the source for an input and the destination for an output.

PyAV and the ffmpeg modules are imported only where needed, to keep raw jobs quick to start.
"""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress

from clproc.errors import ClprocError, UsageError
from clproc.media import y4m
from clproc.media.atomic import check_output, is_stream
from clproc.media.describing import check_input_options, check_rate, check_size
from clproc.media.descriptors import Descriptor, Pipe
from clproc.media.destination import STANDARD, Request
from clproc.media.file_source import open_raw, open_y4m
from clproc.media.names import RAW_EXTENSIONS, extension, is_known_kind
from clproc.media.options import InputOptions, OutputOptions
from clproc.media.pipe_source import UncompressedPipe
from clproc.media.sequences import numbered
from clproc.media.streams import Destination, Source
from clproc.media.uncompressed import Discarded, plan_raw, plan_y4m
from clproc.messages import Messages
from clproc.video.format import VideoFormat


def open_source(path: str, options: InputOptions, messages: Messages) -> Source:
    """Reads no more than the input's header. "-" is stdin."""
    check_input_options(options)
    name = "stdin" if path == STANDARD else path
    if not os.path.lexists(path) and (sequence := numbered(path)):
        from clproc.media.decoding.inputs import open_sequence

        return open_sequence(name, sequence, options, messages)
    try:
        number = os.dup(0) if path == STANDARD else os.open(path, os.O_RDONLY)
        file = Descriptor(number) if _is_whole_file(number) else Pipe(number)
        try:
            return _open(path, name, file, options, messages)
        except BaseException:
            file.close()
            raise
    except OSError as error:
        raise ClprocError(f"cannot read {name}: {error.strerror}") from None


def plan_output(
    path: str | None,
    video: VideoFormat,
    source: Source,
    options: OutputOptions,
    overwrite: bool,
    messages: Messages,
) -> Destination:
    """Makes every refusal, and no file. None discards the frames, and "-" is stdout."""
    path = STANDARD if path == "/dev/stdout" else path
    request = Request(path or "", video, source, options, overwrite, messages)
    check_size(video.width, video.height, "the output", UsageError)
    if options.out_fps is not None:
        check_rate(options.out_fps, "--out-fps", UsageError)
    if path is None:
        return Discarded(request)
    _check_place(request)
    kind = extension(path)
    if kind in RAW_EXTENSIONS:
        return plan_raw(request)
    if kind == ".y4m" or path == STANDARD or (not kind and is_stream(path)):
        return plan_y4m(request)
    from clproc.media.ffmpeg.output import Encoded

    return Encoded(request)


def _is_whole_file(number: int) -> bool:
    return stat.S_ISREG(os.fstat(number).st_mode) and os.lseek(number, 0, os.SEEK_CUR) == 0


def _open(
    path: str, name: str, file: Descriptor, options: InputOptions, messages: Messages
) -> Source:
    if os.isatty(file.number):
        raise UsageError(f"{name} is a terminal; pipe video into it, or name a file")
    size = len(y4m.MAGIC)
    start = file.peek(size) if isinstance(file, Pipe) else os.pread(file.number, size, 0)
    if not start:
        raise ClprocError(f"{name} is empty")
    kind = extension(path)
    is_y4m = start == y4m.MAGIC or kind == ".y4m"
    if is_y4m or kind in RAW_EXTENSIONS or (options.size and not is_known_kind(path)):
        if isinstance(file, Pipe):
            return UncompressedPipe(name, file, is_y4m, options, messages)
        return (open_y4m if is_y4m else open_raw)(name, file, options, messages)
    from clproc.media.decoding.inputs import open_file

    return open_file(path, name, file, options, messages)


def _check_place(request: Request) -> None:
    refuse_inputs(request.path, request.source.files)
    if request.path == STANDARD:
        if os.isatty(1):
            raise UsageError("stdout is a terminal; pipe it into a program, or name a file")
    elif sequence := numbered(request.path):
        taken = sequence.existing_paths()
        check_output(taken[0] if taken else sequence.path(1), request.overwrite)
    else:
        check_output(request.path, request.overwrite)


def refuse_inputs(output: str, inputs: Sequence[str | int]) -> None:
    """`output` may be "-", or a sequence of stills."""
    written: dict[str, str | int] = {"stdout": 1} if output == STANDARD else {output: output}
    if sequence := numbered(output):
        written = {path: path for path in sequence.existing_paths()}
    names = {identity: name for name, file in written.items() if (identity := identity_of(file))}
    for identity in map(identity_of, inputs if names else ()):
        if identity in names:
            raise UsageError(
                f"{names[identity]} is the input itself, or another file that the job reads; "
                "give the output another name"
            )


def identity_of(file: str | int) -> tuple[int, int] | None:
    """One socket or device may well serve as both stdin and stdout, so those have none."""
    with suppress(OSError):
        status = os.stat(file)
        if not (stat.S_ISSOCK(status.st_mode) or stat.S_ISCHR(status.st_mode)):
            return status.st_dev, status.st_ino
    return None
