"""Makes tiny clips, passes them through the media layer, and asks ffmpeg what a file holds."""

import dataclasses
import os
import re
import subprocess
from collections import namedtuple
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from imageio_ffmpeg import get_ffmpeg_exe

from clproc.media.opening import open_source, plan_output
from clproc.media.options import InputOptions, OutputOptions
from clproc.messages import Messages

Frame = namedtuple("Frame", "time duration checksum")
Copied = namedtuple("Copied", "frames warnings")

_INPUT_OPTIONS = {field.name for field in dataclasses.fields(InputOptions)}


def ffmpeg(*arguments, check=True):
    """Strings are split into words; paths are not."""
    words = [
        word
        for argument in arguments
        for word in (argument.split() if isinstance(argument, str) else [f"file:{argument}"])
    ]
    done = subprocess.run(
        [get_ffmpeg_exe(), "-hide_banner", "-nostdin", "-y", *words], capture_output=True
    )
    assert not (check and done.returncode), done.stderr.decode(errors="replace")
    return done


def pattern(seconds=1, rate=25, size="64x48"):
    return f"-f lavfi -i testsrc2=s={size}:r={rate}:d={seconds}"


def sweep(seconds=1):
    """Sound in which no two moments are alike."""
    return f"-f lavfi -i aevalsrc=0.5*sin(900*t+400*t*t):s=48000:d={seconds}"


def make(path, *arguments):
    ffmpeg(*arguments, path)
    return path


def decoded(path, stream="V:0", before="", after=""):
    """Every frame once, with its time as the file states it."""
    every_frame = "-fps_mode passthrough -enc_time_base filter" if "V" in stream else ""
    done = ffmpeg(
        before, "-copyts -i", path, f"-map 0:{stream}", every_frame, after, "-f framecrc -"
    )
    text = done.stdout.decode()
    tick = Fraction(re.search(r"#tb 0: (\S+)", text)[1])
    rows = [line.split(",") for line in text.splitlines() if not line.startswith("#")]
    return [Frame(int(row[2]) * tick, int(row[3]) * tick, row[5].strip()) for row in rows]


def checksums(path, **options):
    return [frame.checksum for frame in decoded(path, **options)]


def times(path, **options):
    return [frame.time for frame in decoded(path, **options)]


def listing(path):
    """ffmpeg's account of the file, and of its first frame."""
    log = ffmpeg("-i", path, "-map 0:V:0 -vf showinfo -frames:v 1 -f null -").stderr
    before, _, after = log.decode(errors="replace").partition("Stream mapping:")
    return before + "\n".join(re.findall(r"\[Parsed_showinfo.*", after))


def length(path):
    hours, minutes, seconds = re.search(r"Duration: (\d+):(\d+):([\d.]+)", listing(path)).groups()
    return (int(hours) * 60 + int(minutes)) * 60 + float(seconds)


def opened(path, messages=None, **options):
    return closing(open_source(str(path), InputOptions(**options), messages or Messages()))


def planes_for(video):
    return [memoryview(bytearray(size)) for size in video.plane_bytes]


def read_all(source):
    """The time and the bytes of each frame."""
    stored = source.storage.of(source.format) if source.storage else source.format
    planes, frames = planes_for(stored), []
    while (time := source.read(planes)) is not None:
        frames.append((time, b"".join(planes)))
    return frames


def plan(source_path, path, overwrite=False, **options):
    """The format that the output wants, and the warnings."""
    messages = Messages()
    with opened(source_path, messages) as source:
        destination = plan_output(
            str(path), source.format, source, OutputOptions(**options), overwrite, messages
        )
    return destination.format, messages.warnings


def copy(source_path, path, overwrite=False, **options):
    """A job with no device in it, for outputs that take the input's pixel format."""
    reading = {name: options.pop(name) for name in _INPUT_OPTIONS & options.keys()}
    messages = Messages()
    with opened(source_path, messages, **reading) as source:
        destination = plan_output(
            path and str(path), source.format, source, OutputOptions(**options), overwrite, messages
        )
        assert destination.format.pixel == source.format.pixel
        sink = destination.open(source.time_base)
        try:
            planes, index = planes_for(source.format), 0
            while (time := source.read(planes)) is not None:
                sink.write(index, time, planes)
                index += 1
            return Copied(sink.finish(source.end_time()), messages.warnings)
        except BaseException:
            sink.abort()
            raise


def corpus(folder):
    """A parameter for each public file in this folder of the corpus."""
    root = os.environ.get("CLPROC_CORPUS")
    if not root:
        return [pytest.param(None, marks=pytest.mark.skip(reason="CLPROC_CORPUS is not set"))]
    return [pytest.param(path, id=path.name) for path in sorted(Path(root, folder).iterdir())]


def joined(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def sound(path, track=0):
    return np.frombuffer(ffmpeg("-i", path, f"-map 0:a:{track} -ac 1 -f f32le -").stdout, "<f4")
