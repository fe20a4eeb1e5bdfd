"""A preset's encoder settings, under more arguments and under another codec."""

import shlex

import pytest

from clproc.cli.main import invoke
from clproc.effects.encoder_settings import added_args
from clproc.effects.output_settings import merge_settings
from clproc.effects.recipe import read_recipe
from clproc.media.options import OutputOptions
from tests.media.clips import listing, make, pattern

PROXY = "-preset veryfast -tune fastdecode -g 12 -bf 0"


def words(text):
    return tuple(shlex.split(text))


@pytest.mark.parametrize(
    ("earlier", "later", "together"),
    [
        ("-preset slow -an", "-g 5", "-preset slow -an -g 5"),
        ("-preset slow -g 12", "-g 5", "-preset slow -g 5"),
        ("-flags -loop -g 1", "-flags +cgop", "-g 1 -flags +cgop"),
        ("-metadata a=1", "-metadata b=2", "-metadata a=1 -metadata b=2"),
        ("-x264-params a=1:b=2", "-x264-params b=3", "-x264-params a=1:b=3"),
        (f"{PROXY} -metadata a=1", f"-metadata a=1 {PROXY}", f"-metadata a=1 {PROXY}"),
        (PROXY, "", ""),
    ],
)
def test_arguments_add_up(earlier, later, together):
    assert added_args(words(earlier), words(later)) == words(together)


@pytest.mark.parametrize(
    ("codec", "crf", "arguments"),
    [
        ("h264", 23, PROXY),
        ("hevc", 23, PROXY),
        ("vp9", 23, "-g 12 -bf 0"),
        ("prores", None, "-g 12 -bf 0"),
    ],
)
def test_another_codec_keeps_what_it_can_take(codec, crf, arguments):
    writing = read_recipe([("preset", "proxy")]).writing({"codec": codec})
    assert writing == OutputOptions("yuv420p", codec=codec, crf=crf, encoder_args=words(arguments))


@pytest.mark.parametrize(
    ("own", "arguments", "codec", "kept"),
    [
        ("x264", "-tune film -profile:v high -b:a 96k -ac 2", "hevc", "-b:a 96k -ac 2"),
        (None, "-preset slow -movflags +faststart", "av1", "-movflags +faststart"),
        (None, "-profile:v 2", "prores", "-profile:v 2"),
        ("not_in_this_ffmpeg", "-speed 9 -g 5", "h264", "-g 5"),
    ],
)
def test_the_arguments_that_outlast_a_presets_codec(own, arguments, codec, kept):
    earlier = {"encoder_args": words(arguments)} | ({"codec": own} if own else {})
    assert merge_settings(earlier, {"codec": codec})["encoder_args"] == words(kept)


@pytest.fixture
def run(tmp_path):
    source = make(tmp_path / "in.y4m", pattern(0.08, size="256x128"), "-pix_fmt yuv422p")

    def run(name, line):
        return invoke(["run", str(source), "-o", str(tmp_path / name), *shlex.split(line)])

    return run


@pytest.mark.parametrize(
    ("codec", "name", "said"),
    [
        ("prores", "a.mov", "yuv422p10le"),
        ("dnxhr", "a.mov", "yuv422p("),
        ("vp9", "a.mkv", "yuv420p("),
        ("hevc", "a.mp4", "yuv420p("),
    ],
)
def test_a_presets_pixel_format_gives_way_to_the_codec(run, codec, name, said, tmp_path):
    assert run(name, f"-p proxy --codec {codec}") == 0
    assert said in listing(tmp_path / name)


@pytest.mark.parametrize("flag", ["--out-pix-fmt yuv420p", "--crf 20"])
def test_a_flag_that_the_codec_cannot_take_is_refused(run, flag):
    assert run("a.mov", f"-p proxy --codec prores {flag}") == 2


def test_repeated_arguments_and_the_presets_all_reach_the_encoder(run, tmp_path):
    assert run("a.mp4", "-p proxy --encoder-args '-refs 2' --encoder-args '-trellis 2'") == 0
    settings = set((tmp_path / "a.mp4").read_bytes().split())
    assert {b"keyint=12", b"ref=2", b"trellis=2"} <= settings
