"""Sound stays in step with its picture: each flash has its beep, whatever is done to the clip."""

import random
from fractions import Fraction

import numpy as np
import pytest

from tests.media.clips import copy, decoded, ffmpeg, make, times

RATE, SAMPLES = 25, 48000
# The video codec and the audio codecs that each kind of input is made with.
INPUTS = {
    "mp4": ("libx264", ["aac", "ac3"]),
    "mov": ("libx264", ["aac", "pcm_s16le"]),
    "mkv": ("libx264", ["aac", "ac3", "flac", "libopus", "pcm_s16le"]),
    "ts": ("libx264", ["aac", "ac3", "mp2"]),
    "vob": ("mpeg2video -bf 2", ["ac3"]),
}
OUTPUTS = ["mp4", "mov", "mkv", "webm", "ts", "avi", "mxf", "nut"]
# Players take these straight through, whatever times ffmpeg finds in them.
PLAYED_STRAIGHT = ("mp4", "mov", "avi", "mxf")


def flashing(path, codec, sound, marks, seconds, late_video=0, late_audio=0, gap=None, clock=0):
    """A clip that flashes and beeps at each of `marks`, in frames."""
    white = "+".join(f"between(N,{mark},{mark + 2})" for mark in marks)
    loud = "+".join(f"between(t,{mark / RATE},{mark / RATE + 0.1})" for mark in marks)
    video = f"color=s=32x32:r={RATE}:d={seconds},geq='16+200*({white})':128:128"
    audio = f"aevalsrc='0.5*sin(6000*t)*({loud})':s={SAMPLES}:n=480:d={seconds}"
    video += f",select='gte(t,{late_video})'"
    audio += f",aselect='gte(t,{late_audio})'"
    if gap and gap[0] == "audio":
        audio += f",aselect='not(between(t,{gap[1]},{gap[2]}))'"
    elif gap:
        video += f",select='not(between(t,{gap[1]},{gap[2]}))'"
    sources = f"-copyts -f lavfi -i {video} -f lavfi -i {audio}"
    coding = f"-fps_mode passthrough -c:v {codec} -g 12 -c:a {sound} -output_ts_offset {clock}"
    return make(path, sources, coding)


def flashes(path):
    grey = ffmpeg("-i", path, "-fps_mode passthrough -s 1x1 -pix_fmt gray -f rawvideo -").stdout
    is_white = [False, *(value > 128 for value in grey)]
    return [float(t) for n, t in enumerate(times(path)) if is_white[n + 1] and not is_white[n]]


def beeps(path):
    frames = decoded(path, stream="a:0", after="-ac 1")
    samples = np.frombuffer(ffmpeg("-i", path, "-map 0:a:0 -ac 1 -f f32le -").stdout, np.float32)
    loud = np.flatnonzero(np.abs(samples) > 0.1)
    starts = loud[np.diff(loud, prepend=-SAMPLES) > SAMPLES // 8] / SAMPLES
    played = np.cumsum([0, *(float(frame.duration) for frame in frames[:-1])])
    stated = np.array([float(frame.time) for frame in frames])
    if path.suffix[1:] in PLAYED_STRAIGHT:
        return list(starts + stated[0])
    within = np.searchsorted(played, starts, "right") - 1
    return list(starts - played[within] + stated[within])


def assert_in_step(path, count, slack=0.0):
    seen, heard = flashes(path), beeps(path)
    assert len(seen) == len(heard) == count, (seen, heard)
    assert np.abs(np.subtract(seen, heard)).max() <= 0.015 + slack, (seen, heard)


@pytest.mark.parametrize("seed", range(64))
def test_each_flash_has_its_beep(seed, tmp_path):
    chance = random.Random(seed)
    kind, out = chance.choice(sorted(INPUTS)), OUTPUTS[seed % len(OUTPUTS)]
    codec, sounds = INPUTS[kind]
    sound = chance.choice(sounds)
    marks, faults = [chance.randint(32, 38), chance.randint(75, 85)], {}
    if late := chance.choice([None, "late_video", "late_audio"]):
        faults[late] = round(chance.uniform(0.1, 0.9), 2)
    # MP4 and MOV cannot state a gap in the sound, and a VOB dates too few frames for one in those.
    gaps = ["video"] * (kind != "vob") + ["audio"] * 2 * (kind not in PLAYED_STRAIGHT)
    if gap := chance.choice([None, *gaps]):
        faults["gap"] = gap, 1.9, round(chance.uniform(2.0, 2.8), 2)
    if kind in ("ts", "mkv") and chance.random() < 0.5:
        faults["clock"] = chance.randint(1, 20000)
    source = flashing(tmp_path / f"in.{kind}", codec, sound, marks, 4, **faults)
    assert_in_step(source, 2)

    count = 2
    if kind == "ts" and chance.random() < 0.6:
        part = flashing(tmp_path / "b.ts", codec, sound, marks, 4, clock=chance.choice([0, 30000]))
        source.write_bytes(source.read_bytes() + part.read_bytes())
        count = 4
    options = chance.choice([{}, {}, {"fps": Fraction(chance.choice([24, 50]))}])
    start = Fraction(chance.randint(1, 12 if options else 90), 100)
    options |= chance.choice([{}, {"start": start}, {"start_frame": 5}])
    copy(source, output := tmp_path / f"out.{out}", **options)
    # At one constant rate a frame moves to the nearest beat, and atempo moves sound by its window.
    assert_in_step(output, count, 0.02 * (out in ("avi", "mxf")) + 0.02 * ("fps" in options))


@pytest.mark.parametrize("out", ["mp4", "mkv", "avi"])
def test_video_that_decodes_from_a_negative_time(out, tmp_path):
    whole = flashing(tmp_path / "whole.mp4", "libx264", "aac", [40], 3)
    source = make(tmp_path / "in.mp4", "-ss 0.8 -i", whole, "-c copy")
    with_all = make(tmp_path / "in.mkv", "-copyts -i", source, "-c copy -avoid_negative_ts 0")
    for path in (source, with_all):
        copy(path, output := tmp_path / f"{path.suffix[1:]}.{out}")
        assert_in_step(output, 1, 0.02 * (out == "avi"))


def test_b_frames_in_avi_do_not_delay_the_picture(tmp_path):
    source = flashing(tmp_path / "in.avi", "mpeg4 -bf 2", "pcm_s16le", [20], 2)
    copy(source, output := tmp_path / "out.mp4")
    assert flashes(output) == [0.8]
    assert_in_step(output, 1)


def test_a_picture_that_drops_out_for_long_is_no_splice(tmp_path):
    source = flashing(tmp_path / "in.ts", "libx264", "aac", [10, 400], 17, gap=("video", 1, 15))
    copy(source, output := tmp_path / "out.mkv")
    assert_in_step(output, 2)


@pytest.mark.parametrize("kind", ["mp4", "ts", "mkv"])
def test_a_start_far_into_a_clip(kind, tmp_path):
    source = flashing(tmp_path / f"in.{kind}", "libx264", "aac", [300, 1100], 46, clock=7)
    copy(source, output := tmp_path / "out.mov", start=Fraction(43))
    assert_in_step(output, 1)
