"""Runs chains on frames in memory. A frame here is a dict of code arrays by channel letter."""

import os
import subprocess
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
import pytest

from clproc.device.choice import choose_device
from clproc.device.context import Device
from clproc.effects.chain import parse_effect
from clproc.media.memory import MemoryDestination, MemorySource
from clproc.messages import Messages
from clproc.pipeline.compiling import apply_chain, plan_for
from clproc.pipeline.job import Tuning
from clproc.pipeline.run import Prepared, execute
from clproc.plan.picture import Picture
from clproc.video.format import untagged
from clproc.video.pixels import pixel_format
from tests.reference.catalog import references
from tests.reference.frames import decode, unrounded

SAMPLES = Path(__file__).resolve().parents[1] / "samples"
FORMS = ("cpu", "gpu")


@cache
def device(form=None):
    """The chosen device, running the CPU or the GPU form of the kernels, or else its own."""
    return Device(choose_device(os.environ.get("CLPROC_DEVICE", "auto"), Messages()), form)


def video_of(width, height, pix_fmt="yuv420p", **tags):
    return untagged(width, height, pixel_format(pix_fmt), Fraction(25)).tagged(**tags)


def random_frames(video, count=1, seed=0):
    """Every code is as likely, those outside the nominal range too."""
    random = np.random.default_rng(seed)
    sizes = {letter: video.channel_size(letter)[::-1] for letter in video.pixel.channels}
    if video.pixel.is_float:
        values = partial(random.standard_normal, dtype=np.float32)
        return [{c: values(size) for c, size in sizes.items()} for _ in range(count)]
    top = 2**video.pixel.depth
    return [{c: random.integers(0, top, size) for c, size in sizes.items()} for _ in range(count)]


def _channels(video, data):
    """Views of a frame's bytes, one for each channel."""
    pixel, views = video.pixel, {}
    words = data.view("<f4" if pixel.is_float else f"<u{pixel.sample_bytes}")
    for plane in pixel.planes:
        row, rows = pixel.plane_shape(plane, video.width, video.height)
        grid, words = np.split(words, [row * rows // pixel.sample_bytes])
        for letter in set(plane):
            columns = grid.reshape(rows, -1)[
                :, plane.index(letter) :: len(plane) // plane.count(letter)
            ]
            views[letter] = columns[:, : video.channel_size(letter)[0]]
    return views


def pack(video, frame):
    data = np.zeros(video.frame_bytes, np.uint8)
    for letter, view in _channels(video, data).items():
        view[:] = frame[letter] * 2**video.pixel.shift
    return data.tobytes()


def unpack(video, data):
    frames = np.frombuffer(data, np.uint8).reshape(-1, video.frame_bytes)
    if video.pixel.is_float:
        return [_channels(video, frame) for frame in frames]
    shift = video.pixel.shift
    return [{c: v.astype(int) >> shift for c, v in _channels(video, f).items()} for f in frames]


def corpus_file(name):
    if "CLPROC_CORPUS" not in os.environ:
        pytest.skip("CLPROC_CORPUS is not set")
    return Path(os.environ["CLPROC_CORPUS"], name)


def opencolorio():
    reason = "needs OpenColorIO, which has no build for Python 3.15; 3.14 runs this test"
    return pytest.importorskip("PyOpenColorIO", reason=reason)


def ffmpeg(*arguments, input=None):
    from imageio_ffmpeg import get_ffmpeg_exe

    command = [get_ffmpeg_exe(), "-v", "error", *map(str, arguments)]
    return subprocess.run(command, input=input, stdout=subprocess.PIPE, check=True).stdout


@cache
def real_frames(video, count=1, path=SAMPLES / "clip.mp4"):
    """The start of a clip, scaled to this format."""
    options = ["-s", f"{video.width}x{video.height}", "-pix_fmt", video.pixel.name]
    return unpack(video, ffmpeg("-i", path, "-frames:v", count, *options, "-f", "rawvideo", "-"))


class Frames(MemorySource):
    def __init__(self, video, frames, times=None):
        super().__init__(video, [pack(video, frame) for frame in frames], times)


class Result(MemoryDestination):
    def __init__(self, video, warnings):
        super().__init__(video)
        self.warnings = warnings

    @cached_property
    def frames(self):
        return unpack(self.format, b"".join(self.data))


def prepared(video, frames, *effects, form=None, output=None, dither=False, times=None):
    """`output` holds the fields in which the output's format differs from the chain's.

    `times` has one for each frame and one for the end, in frames at the video's rate.
    """
    source, messages = Frames(video, frames, times), Messages()
    chain = [parse_effect(text) for text in effects]
    picture = apply_chain(Picture.read(video), chain, source.duration, messages)
    result = Result(replace(picture.video, **output or {}), messages.warnings)
    plan = plan_for(video, picture, result.format, dither, device(form).target)
    return Prepared(source, result, plan, device(form))


def process(video, frames, *effects, tuning=None, **options):
    job = prepared(video, frames, *effects, **options)
    execute(job, tuning or Tuning())
    return job.destination


def expected(video, frames, *effects):
    """The references composed, as float frames."""
    clip = [decode(video, frame) for frame in frames]
    for step in map(parse_effect, effects):
        clip = references()[step.effect.name].apply(clip, step.values)
    return clip


def worst_error(result, clip):
    """In codes, from the float frames before they are rounded: 0.5 is perfect."""
    errors = [0.0]
    for got, frame in zip(result.frames, clip, strict=True):
        wanted = unrounded(frame, result.format)
        assert {c: p.shape for c, p in got.items()} == {c: p.shape for c, p in wanted.items()}
        errors += [np.abs(got[letter] - wanted[letter]).max() for letter in got]
    return np.max(errors)


def assert_same(frames, others):
    for frame, other in zip(frames, others, strict=True):
        assert frame.keys() == other.keys()
        for letter in frame:
            np.testing.assert_array_equal(frame[letter], other[letter], err_msg=letter)
