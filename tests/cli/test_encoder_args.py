"""`--encoder-args` can neither name a second output nor replace a file."""

import re
import shlex

import pytest
from imageio_ffmpeg import get_ffmpeg_exe

from clproc.cli.main import invoke
from clproc.media.ffmpeg import encoder_args
from clproc.media.ffmpeg.encoder_args import check_encoder_args
from tests.media.clips import ffmpeg, listing, make, pattern, sweep


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make(tmp_path / "a.mp4", pattern(0.2), sweep(0.2), "-pix_fmt yuv420p")


@pytest.mark.parametrize(
    "words",
    [
        "-preset slow a.mp4",
        "a.mp4",
        "-an a.mp4",
        "-noshortest a.mp4",
        "-noan a.mp4",
        "-noy a.mp4",
        "-flags 512",
        "-benchmark a.mp4",
        "-nobenchmark a.mp4",
        "-hide_banner a.mp4",
        "-- a.mp4",
        "-f mp4 -",
        "-metadata title=my a.mp4",
        "-tune",
        "-progress a.mp4",
        "-vstats_file a.mp4",
        "-stats_enc_pre:v a.mp4",
        "-print_graphs_file a.mp4",
        "-report",
        "-pass 1",
        "-flags:v +pass1 -stats:v a.mp4",
        "-flags:v +pass1",
        "-i a.mp4",
        "-/vf graph.txt",
        "-fpre options.txt",
        "-x264-params pass=1:stats=a.mp4",
        "-x264opts dump_yuv=a.mp4",
        "-x264-params:v \"ref=1:'dump'-yuv=a.mp4\"",
        "-x265-params csv=a.mp4",
        "-vf metadata=print:file=a.mp4",
        "-vf 'split[a][b];[a][b] psnr@x = a.mp4'",
        "-vf vidstabdetect",
        "-vf curves=plot=a.mp4",
        "-af loudnorm=print_format=json:stats_file=a.mp4",
    ],
)
@pytest.mark.parametrize("from_a_preset", [False, True])
def test_nothing_but_the_output_is_written(words, from_a_preset, source, tmp_path, capsys):
    (tmp_path / "p.toml").write_text(f"[output]\nencoder-args = '''{words} '''")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    given = ["-p", "p.toml"] if from_a_preset else [f"--encoder-args={words}"]
    assert invoke(["run", "a.mp4", "-o", "out.mp4", "-y", *given]) == 2
    assert "--encoder-args: " in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "words",
    [
        "-preset veryfast -tune fastdecode -g 12 -bf 0 -qcomp -1",
        "-b:v 2M -maxrate 3M -bufsize 6M -profile:v high -level 4.1 -movflags +faststart",
        "-an -sn -shortest -map_metadata -1 -metadata:s:v:0 'title=a.mp4 -y'",
        "-stats -stats_period 5",
        "-x264-params keyint=12:no-scenecut:cqmfile=flat.cfg -flags +cgop",
        "-x265-params log-level=none:hdr10=1:master-display=G(1,2)",
        "-af loudnorm=I=-16:TP=-1.5:LRA=11,volume=2 -vf curves=vintage,scale=32:24",
    ],
)
def test_the_usual_options_pass(words):
    assert check_encoder_args(shlex.split(words)) is None


def test_an_option_reaches_the_encoder(source):
    words = "-an -profile:v baseline -metadata 'title=a b'"
    assert invoke(["run", "a.mp4", "-o", "out.mp4", "--encoder-args", words]) == 0
    said = listing(source.with_name("out.mp4"))
    assert "Baseline" in said and ": a b" in said and "Audio" not in said


def test_ffmpeg_agrees_on_which_options_take_a_value():
    """It reads its whole command line before it acts, and stops at an option that it lacks."""
    names = set(re.findall(r"^-(\w+)", ffmpeg("-h long").stdout.decode(), re.MULTILINE))
    names |= {f"no{name}" for name in names}
    is_refused, is_switch = encoder_args._REFUSED.fullmatch, encoder_args._SWITCHES.fullmatch
    passed = [name for name in names if is_switch(name) or not is_refused(name)]
    assert len(passed) > 80
    for name in sorted(set(passed) - {"v", "loglevel"}):  # Those two are read first.
        log = ffmpeg(f"-{name} -first -second", check=False).stderr
        unknown = re.search(r"Unrecognized option '(\w+)'", log.decode())[1]
        assert unknown in (name, "first" if is_switch(name) else "second"), name


def test_an_ffmpeg_that_writes_nothing_replaces_nothing(source, tmp_path, monkeypatch, capsys):
    script = f'#!/bin/sh\ncase "$*" in *pipe:0*) exec cat;; esac\nexec "{get_ffmpeg_exe()}" "$@"\n'
    (idle := tmp_path / "idle").write_text(script)
    idle.chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(idle))
    (output := tmp_path / "out.mp4").write_text("earlier")
    assert invoke(["run", "a.mp4", "-o", "out.mp4", "-y"]) == 1
    assert "wrote nothing" in capsys.readouterr().err and output.read_text() == "earlier"
