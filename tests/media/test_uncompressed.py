"""Raw and Y4M, in files and pipes."""

import itertools
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import pytest

from clproc.errors import ClprocError, OutputClosed, UsageError
from clproc.media import y4m
from clproc.media.descriptors import Stopped
from clproc.media.opening import plan_output
from clproc.media.options import OutputOptions
from clproc.messages import Messages
from clproc.video.format import untagged
from tests.media.clips import copy, ffmpeg, listing, opened, plan, planes_for, read_all
from tests.mutations import mutations

HEADER = b"YUV4MPEG2 W4 H2 F25:1 Ip A1:1 C420mpeg2\n"
FRAMES = [bytes([n]) * 12 for n in range(3)]
SMALL = HEADER + b"".join(b"FRAME\n" + frame for frame in FRAMES)


def file_with(path, data):
    path.write_bytes(data)
    return path


@contextmanager
def fifo_with(path, data):
    def feed():
        with suppress(BrokenPipeError):
            path.write_bytes(data)

    os.mkfifo(path)
    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    yield path
    feeder.join()
    path.unlink()


@pytest.fixture(params=["file", "fifo"])
def read(request, tmp_path):
    """The frames of these bytes, by both readers."""

    def read_path(path, messages, options):
        with opened(path, messages, **options) as source:
            return [data for _, data in read_all(source)]

    def read_bytes(data, name="in.y4m", messages=None, **options):
        if request.param == "file":
            return read_path(file_with(tmp_path / name, data), messages, options)
        with fifo_with(tmp_path / name, data) as path:
            try:
                return read_path(path, messages, options)
            except ClprocError as error:
                failure = error
        raise failure

    return read_bytes


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("H2 W4", {"width": 4, "rate": 25, "chroma_loc": "center", "range": "tv"}),
        ("W4 H2 F0:0 A0:0 I?", {"rate": 25, "sar": 1, "field_order": "progressive"}),
        ("W4  H2 F30000:1001 Ib A10:11 ", {"rate": Fraction(30000, 1001), "field_order": "bff"}),
        ("W4 H2 C420paldv XLENGTH=99 Zunknown", {"chroma_loc": "topleft"}),
        ("W4 H2 C420jpeg XYSCSS=422", {"pixel": "yuv420p", "range": "tv"}),
        ("W4 H2 XYSCSS=422P10", {"pixel": "yuv422p10le"}),
        ("W4 H2 C420p10 XCOLORRANGE=FULL", {"pixel": "yuv420p10le", "range": "pc"}),
        ("W4 H2 C444alpha", {"pixel": "yuva444p"}),
        ("W4 H2 Cmono10", {"pixel": "gray10le"}),
    ],
)
def test_headers(tags, expected):
    video = y4m.parse_header(f"YUV4MPEG2 {tags}\n".encode(), "a", Messages())
    got = {**vars(video), "pixel": video.pixel.name}
    assert {name: got[name] for name in expected} == expected


@pytest.mark.parametrize("pixel", y4m.PIXELS, ids=lambda pixel: pixel.name)
def test_ffmpeg_reads_what_is_written(pixel, tmp_path):
    data = bytes(random.Random(1).choices([0, 1], k=2 * sum(pixel.plane_bytes(8, 5))))
    source = file_with(tmp_path / "in.yuv", data)
    tags = {"sar": Fraction(10, 11), "field_order": "tff", "range": "pc"}
    copy(source, output := tmp_path / "out.y4m", size=(8, 5), pix_fmt=pixel.name, **tags)
    assert ffmpeg("-i", output, "-f rawvideo -").stdout == data
    assert f"{pixel.name}(pc, top first), 8x5, SAR 10:11" in listing(output)


def test_the_longest_usual_header_suits_older_x264():
    video = untagged(3840, 2160, y4m.PIXELS[0], Fraction(60000, 1001))
    assert len(y4m.header(video.tagged(range="tv", sar=Fraction(128, 117)))) <= 80


def test_any_bytes_give_frames_or_a_clear_error(tmp_path):
    tagged = b"YUV4MPEG2 C444p10 H1 W1 F1:2 A0:0 Im XCOLORRANGE=FULL\nFRAME Ip\n012345"
    outcomes = set()
    for data in mutations([SMALL, tagged], 3000, seed=3):
        try:
            with opened(file_with(tmp_path / "in.y4m", data)) as source:
                assert all(frame in data for _, frame in read_all(source))
                y4m.header(source.format)
            outcomes.add("frames")
        except ClprocError as error:
            outcomes.add(str(error))
    outcomes.remove("frames")
    assert len(outcomes) > 10
    assert all("in.y4m" in text and "\n" not in text and len(text) < 400 for text in outcomes)


def test_frame_lines_may_carry_tags(read):
    assert read(SMALL.replace(b"FRAME\n\1", b"FRAME Ip Xnote\n\1")) == FRAMES


def test_trims(read):
    assert read(SMALL, start_frame=1, frames=1) == FRAMES[1:2]
    assert read(b"".join(FRAMES), "a_4x2_30.yuv", start=Fraction("0.067")) == FRAMES[2:]
    assert read(SMALL[:-1], frames=2) == FRAMES[:2]


@pytest.mark.parametrize("missing", [1, 12, 14])
def test_a_cut_is_refused_or_salvaged(missing, read):
    with pytest.raises(ClprocError, match=r"truncated.*--salvage"):
        read(SMALL[:-missing])
    assert read(SMALL[:-missing], messages=(said := Messages()), salvage=True) == FRAMES[:2]
    assert "truncated" in said.warnings[0]


def test_a_lost_frame_line_is_refused_or_salvaged(read):
    data = SMALL.replace(b"FRAME\n\2", b"FRAMF\n\2")
    with pytest.raises(ClprocError, match="frame 2 does not start with FRAME"):
        read(data)
    assert read(data, salvage=True) == FRAMES[:2]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (HEADER, "empty"),
        (b"YUV4MPEG2 W16385 H2\nFRAME\n", "16384"),
        (b"YUV4MPEG2 W4 H2 C420p11\n", "C420p11"),
        (b"YUV4MPEG2 W4 H2 F999999999:1\n", "out of range"),
        (b"YUV4MPEG2 W4\n", "no height"),
        (b"RIFF....", "does not start with YUV4MPEG2"),
    ],
)
def test_bad_y4m(data, words, read):
    with pytest.raises(ClprocError, match=words):
        read(data)


def test_damage_among_large_frames_is_found_when_it_is_read(tmp_path):
    lines = (b"FRAME\n", b"frame\n", b"FRAME\n")
    data = b"YUV4MPEG2 W64 H64 Cmono\n" + b"".join(line + bytes(4096) for line in lines)
    with opened(file_with(tmp_path / "a.y4m", data)) as source, pytest.raises(ClprocError):
        read_all(source)


def test_raw_of_a_wrong_size_gets_suggestions(tmp_path):
    source = file_with(tmp_path / "a.yuv", bytes(352 * 288 * 3))
    with pytest.raises(ClprocError, match=r"not a whole number.*352x288"):
        opened(source, size=(320, 240))
    with pytest.raises(UsageError, match=r"--size.*352x288"):
        opened(source)
    with opened(source, size=(320, 240), salvage=True) as salvaged:
        assert salvaged.frame_count == 2


def test_flags_beat_the_name_and_the_rest_is_printed(tmp_path):
    notes = []
    source = file_with(tmp_path / "a_4x2_50_444.yuv", bytes(48))
    with opened(source, Messages(lambda _, text: notes.append(text)), size=(2, 2)) as raw:
        assert (raw.format.width, raw.format.rate, raw.frame_count) == (2, 50, 4)
    assert notes == [f"{source}: 50 frames/s, yuv444p, from its name"]


def test_p010_is_not_taken_for_planar_ten_bit(tmp_path):
    source = file_with(tmp_path / "a_4x2_10bit.yuv", (512 << 6).to_bytes(2, "little") * 12)
    with pytest.raises(UsageError, match="p010le"):
        opened(source)
    with opened(source, messages := Messages(), pix_fmt="p010"):
        assert messages.warnings == []


@pytest.mark.parametrize("name", ["b_8x2.yuv", "b_4x2_50.yuv", "b_10bit.nv12"])
def test_a_raw_name_that_lies_is_refused(name, tmp_path):
    with pytest.raises(UsageError, match="name it"):
        plan(file_with(tmp_path / "a.y4m", SMALL), tmp_path / name)


@pytest.mark.parametrize(
    ("own", "name", "pixel", "lost"),
    [
        ("yuv420p", "b.rgb", "rgb24", None),
        ("yuv420p", "b_16bit.rgb", "rgb48le", None),
        ("yuv420p", "b_10bit.yuv", "yuv420p10le", None),
        ("yuv420p", "b_4x2_444.yuv", "yuv444p", None),
        ("yuv420p", "b_uyvy422.yuv", "uyvy422", None),
        ("yuv422p10le", "b.nv12", "nv12", None),
        ("yuv422p10le", "b_10bit.yuv", "yuv422p10le", None),
        ("yuv422p10le", "b.yuv", "yuv422p10le", None),
        ("yuv422p", "b_10bit.yuv", "yuv420p10le", "chroma resolution"),
        ("yuv420p10le", "b_4x2_422.yuv", "yuv422p", "bit depth"),
    ],
)
def test_a_raw_name_chooses_the_pixel_format(own, name, pixel, lost, tmp_path):
    video, warnings = plan(file_with(tmp_path / f"a_4x2_{own}.yuv", bytes(96)), tmp_path / name)
    assert video.pixel.name == pixel
    assert [text.partition("which loses ")[2] for text in warnings] == [lost] * bool(lost)


def test_a_raw_name_beats_a_presets_pixel_format_and_not_a_flag(tmp_path):
    source, output = file_with(tmp_path / "a.y4m", SMALL), tmp_path / "b.rgb"
    assert plan(source, output, out_pix_fmt="nv12", pixel_is_preset=True)[0].pixel.name == "rgb24"
    with pytest.raises(UsageError, match="or leave out --out-pix-fmt"):
        plan(source, output, out_pix_fmt="nv12")


@pytest.mark.parametrize("name", ["b.y4m", "b.yuv"])
def test_a_matrix_that_would_be_misguessed_is_named(name, tmp_path):
    source = file_with(tmp_path / "a.y4m", SMALL)
    assert copy(source, tmp_path / name, matrix="bt470bg").warnings == []
    assert "--matrix bt709" in copy(source, tmp_path / name, True, matrix="bt709").warnings[0]


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_the_input_is_never_the_output(link, tmp_path):
    source = output = file_with(tmp_path / "a.y4m", SMALL)
    if link:
        link(source, output := tmp_path / "b.y4m")
    with pytest.raises(UsageError, match="the input itself"):
        plan(source, output, overwrite=True)


def sink_for(source, path):
    return plan_output(str(path), source.format, source, OutputOptions(), False, Messages()).open(
        source.time_base
    )


def test_frames_are_read_in_any_order_from_many_threads(tmp_path):
    rng = random.Random(4)
    frames = [rng.randbytes(12) for _ in range(200)]
    data = HEADER + b"".join(b"FRAME\n" + frame for frame in frames)
    with opened(file_with(tmp_path / "a.y4m", data)) as source:

        def read(index):
            source.read_at(index, planes := planes_for(source.format))
            return index, b"".join(planes)

        with ThreadPoolExecutor(4) as pool:
            assert dict(pool.map(read, rng.sample(range(200), 200))) == dict(enumerate(frames))


def write_for_ever(sink, frames):
    for index, (_, data) in enumerate(itertools.cycle(frames)):
        sink.write(index, index, [memoryview(data)])


def test_closing_ends_a_blocked_read(tmp_path):
    os.mkfifo(fifo := tmp_path / "a.y4m")
    with open(os.open(fifo, os.O_RDWR), "wb", buffering=0) as writer:
        writer.write(HEADER)
        with opened(fifo) as source:
            (closer := threading.Timer(0.05, source.close)).start()
            with pytest.raises(Stopped):
                read_all(source)
    closer.join()


@pytest.mark.parametrize("name", ["b.y4m", "b.mkv"])
@pytest.mark.parametrize("ending", [Stopped, OutputClosed])
def test_a_blocked_write_ends_on_abort_or_when_the_reader_goes(name, ending, tmp_path):
    os.mkfifo(fifo := tmp_path / name)
    noise = random.Random(5).randbytes(64 * 64 * 3 // 2 * 8)
    with (
        open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader,
        opened(file_with(tmp_path / "a_64x64.yuv", noise)) as source,
    ):
        sink, frames = sink_for(source, fifo), read_all(source)
        (timer := threading.Timer(0.5, sink.abort if ending is Stopped else reader.close)).start()
        with pytest.raises(ending):
            write_for_ever(sink, frames)
        timer.join()
        sink.abort()
    assert fifo.is_fifo()


def test_a_raw_job_imports_nothing_heavy(tmp_path):
    code = """
import sys
from clproc.media.opening import *
source = open_source(sys.argv[1], InputOptions(), Messages())
plan_output(sys.argv[2], source.format, source, OutputOptions(), False, Messages())
print({"numpy", "imageio", "imageio_ffmpeg", "subprocess"} & sys.modules.keys())
"""
    command = [sys.executable, "-c", code, file_with(tmp_path / "a.y4m", SMALL), tmp_path / "b.yuv"]
    assert subprocess.check_output(command, cwd=Path(__file__).parents[2]) == b"set()\n"
