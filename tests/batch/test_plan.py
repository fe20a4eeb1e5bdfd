"""Which files a batch takes, and what it calls their outputs."""

import os
import shutil
from pathlib import Path

import pytest

from tests.batch.files import ROOT, clip, clips, listing, put
from tests.media.clips import make, pattern


def planned(batch, line, status=0):
    batch(f"{line} -o out --dry-run", status)
    assert not os.path.exists("out")
    return [row.split("\t")[2].removeprefix("out/") for row in batch.out.splitlines()]


def test_a_folder_is_mirrored_without_what_is_not_video(batch):
    for name in (
        *("a.y4m", "day 2/sub/B.Y4M", "notes.txt", "still.png", "._a.y4m", ".trash/c.y4m"),
        *("GL01.LRV", "Proxy/a.mov", "SUB/C0001S03.MP4", "a_Proxy.mov"),
    ):
        clip(f"in/{name}")
    os.symlink("..", "in/day 2/up")
    clip("elsewhere/d.y4m")
    os.symlink("../elsewhere", "in/linked")
    batch("in -o out")
    assert listing() == ["a.y4m", "day 2/sub/B.Y4M", "linked/d.y4m"]
    assert "camera proxies left out: 3" in batch.err
    assert "0 failed, 8 left out (hidden, .mov, " in batch.err.splitlines()[-1]


def test_the_extensions_of_cameras_and_players_are_taken(batch):
    kinds = {"MOD": "mpg", "TOD": "ts", "f4v": "mp4", "3g2": "mp4", "insv": "mp4"}
    kinds |= {"divx": "avi", "qt": "mov", "rmvb": "mkv"}
    os.mkdir("in")
    for own, usual in kinds.items():
        make(Path(f"a.{usual}"), pattern(0.2), "-pix_fmt yuv420p").rename(f"in/{own}.{own}")
    assert batch("in -o out") == {"ok": sorted(kinds)} and "left out" not in batch.err
    assert listing() == sorted(f"{own}.{usual}" for own, usual in kinds.items())


def test_a_cameras_file_beside_its_export_has_an_output_of_its_own(batch):
    for name in ("a.insv", "a.mp4", "b.insv"):
        clip(f"in/{name}")
    assert (
        planned(batch, "in") == planned(batch, "in --ext mp4") == ["a.insv.mp4", "a.mp4", "b.mp4"]
    )


def test_odd_names_break_no_line_and_reach_no_terminal(batch):
    name, shown = "a\tb\nc\x1b[31m\u202e", r"a\tb\nc\x1b[31m\u202e"
    clip(f"in/{name}.y4m")
    put(f"in/{name}.mp4", b"junk")
    os.symlink("nowhere", f"in/{name}.mov")
    batch("in -o out --dry-run", 1)
    assert batch.out.splitlines()[-1].split("\t") == [
        "make",
        f"in/{shown}.y4m",
        f"out/{shown}.y4m",
        "new",
    ]
    assert {line.count("\t") for line in batch.out.splitlines()} == {3}
    batch("in -o out -v", 1)
    assert all(line.isprintable() for line in batch.err.split("\n"))
    assert sum(shown in line for line in batch.err.splitlines()) == 3 and "\nc" not in batch.err


def test_an_output_never_replaces_an_effects_file(batch):
    logo = put("out/logo.png", (ROOT / "samples/logo.png").read_bytes())
    put("in/logo.png", logo.read_bytes())
    batch("in/logo.png -o out -y -e overlay:out/logo.png", 2)
    assert "would replace the input" in batch.err
    assert logo.read_bytes() == Path("in/logo.png").read_bytes()


def test_include_replaces_the_default(batch):
    for name in ("a.y4m", "b.PNG", "Proxy/c.mov", "x/c.mov"):
        clip(f"in/{name}")
    assert planned(batch, "in --include *.png --include proxy/*") == ["Proxy/c.mov", "b.PNG"]


def test_a_glob_mirrors_what_follows_its_plain_folders(batch):
    clips("x/a", "y/z/a", "b", "b[1]")
    assert planned(batch, "in/*/**/a.y4m") == ["x/a.y4m", "y/z/a.y4m"]
    assert planned(batch, "in/b[1].y4m") == ["b[1].y4m"]
    assert planned(batch, "in/**") == ["b.y4m", "b[1].y4m", "x/a.y4m", "y/z/a.y4m"]


def test_a_list_as_people_save_it(batch):
    clips("a b", "é", "c", "d/e")
    clip("#f.y4m")
    text = "\ufeff\"in/a b.y4m\"\r\n\r\n# a comment\r\n  in/é.y4m \t\r\n'in/c.y4m'\rin/d\n#f.y4m"
    put("list.txt", text.encode())
    assert planned(batch, "@list.txt") == ["a b.y4m", "é.y4m", "c.y4m", "e.y4m", "#f.y4m"]
    put("list.txt", text.encode("utf-16"))
    batch("@list.txt -o out", 2)
    assert "list.txt is not UTF-8" in batch.err


def test_a_name_that_is_not_text_is_processed_and_then_skipped(batch):
    name = os.fsdecode(b"caf\xe9")
    clip(f"in/{name}.y4m", seed=1)
    assert batch("in -o out -q") == {"ok": [name]}
    assert batch("in -o out -q") == {"skipped": [name]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("in/x/a.y4m in/y/a.y4m -o out", "in/x/a.y4m and in/y/a.y4m would both become out/a.y4m"),
        ("in/x -o out --ext mkv", "would both become out/a.mkv"),
        ("in -o in", "would replace the input"),
        ("in -o link -y", "would replace the input"),
        ("in -o out --ext doc", "cannot write .doc"),
        ("in -o out -e lut3d:bad.cube", "bad.cube"),
        ("in -o out -e scale", "either a size"),
        ("in -o out -e levels:0.9,white=0.5", "above black"),
        ("in -o out -e vignette:inner=2", "above inner"),
        ("in -o out -e fade:end=1", "length of the fade"),
        ("in -o out -e chromakey:white", "no hue"),
        ("in -o out -e colorspace:ictcp", "matrix must be one of"),
        ("in/b.y4m -o out --ext mp4 --codec h246", "no video encoder"),
        ("in -o bad.cube", "is a file"),
        ("in -o out --include *.avi", "no video"),
        ("@gone.txt -o out", "gone.txt"),
        ("in", "-o DIR"),
        ("in/b.y4m -o out -o other", "-o is given 2 times"),
        ("in/b.y4m -o out --ext mp4 --encoder-args in/b.y4m", "is no option"),
    ],
)
def test_a_bad_plan_starts_nothing(batch, line, message):
    clips("x/a", "y/a", "b")
    put("in/x/a.mov", b"?")
    put("bad.cube", b"LUT_3D_SIZE 2\n0 0 0\n")
    os.symlink("in", "link")
    before = listing(".")
    batch(line, 2)
    assert message in batch.err and listing(".") == before and not os.path.exists("out")


@pytest.mark.parametrize("effect", ["overlay:", "chromakey:background="])
def test_a_bad_still_is_one_error(batch, effect):
    clips("a", "b")
    put("bad.png", b"?")
    batch(f"in -o out -e {effect}bad.png", 1)
    assert batch.err.count("bad.png") == 1 and not os.path.exists("out")


@pytest.mark.parametrize(
    ("options", "words"),
    [("--ext mp4 --audio aax", "no audio encoder"), ("--ext y4m --crf 20", "is uncompressed")],
)
def test_a_bad_encoder_setting_is_one_error(batch, options, words):
    clips("a", "b")
    batch(f"in -o out {options}", 2)
    assert batch.err.count(words) == 1 and not os.path.exists("out")


def test_a_file_that_is_named_twice_is_done_once(batch):
    clips("a")
    assert batch("in in/a.y4m ./in/*.y4m -o out") == {"ok": ["a"]}


@pytest.mark.parametrize("inputs", ["in", "in/**/*.y4m", "in/a.y4m in/out in/out/a.y4m"])
def test_outputs_are_not_inputs(batch, inputs):
    clips("a")
    batch("in -o in/out")
    assert batch(f"{inputs} -o in/out") == {"skipped": ["a"]}


def test_outputs_beside_their_inputs_are_not_inputs(batch):
    clips("a")
    batch("in -o in --ext yuv")
    assert batch("in -o in --ext yuv") == {"skipped": ["a"]}


def test_the_type_of_the_outputs(batch):
    clips("a")
    put("p.toml", b'[output]\next = "mov"\n')
    assert planned(batch, "in -p p.toml") == ["a.mov"]
    assert planned(batch, "in -p p.toml --lossless") == ["a.mkv"]
    assert planned(batch, "in -p p.toml --lossless --ext .avi") == ["a.avi"]


def test_raw_names_are_made_true(batch):
    put("in/a_32x16_50fps_8bit.yuv", bytes(32 * 16 * 3))
    line = "in -o out -e scale:16x8 --out-fps 25 --out-pix-fmt yuv420p10le"
    batch(line)
    assert Path("out/a_16x8_25fps_10bit.yuv").stat().st_size == 16 * 8 * 3
    assert list(batch(line)) == ["skipped"]
    shutil.copy("in/a_32x16_50fps_8bit.yuv", "in/a_16x32_50fps_8bit.yuv")
    batch(line, 2)
    assert "would both become" in batch.err


def test_a_dry_run_says_what_would_happen_and_why(batch):
    clips("a", "b")
    batch("in -o out")
    clips("b", "c", "d", seed=5)
    put("out/d.y4m", b"mine")
    batch("in -o out --dry-run", 1)
    rows = [row.split("\t")[::3] for row in batch.out.splitlines()]
    assert rows == [["skip", "current"], ["make", "changed"], ["make", "new"], ["fail", "foreign"]]
    assert listing() == ["a.y4m", "b.y4m", "d.y4m"]


def test_explain_makes_nothing(batch):
    clips("x/a")
    batch(f"in -o out --explain -e lut3d:{ROOT}/samples/warm.cube")
    assert "in/x/a.y4m" in batch.out and "lut3d" in batch.out and not os.path.exists("out")


def test_a_raw_extension_chooses_the_format_and_an_inputs_name_does_not(batch):
    os.mkdir("in")
    Path("in/a_4x2_10bit_420.yuv").write_bytes(bytes(24))
    assert planned(batch, "in --ext nv12") == ["a_4x2_8bit_420.nv12"]
    assert planned(batch, "in --out-pix-fmt yuv444p") == ["a_4x2_8bit_444.yuv"]
    batch("in -o out --ext rgb")
    assert [path.stat().st_size for path in Path("out").glob("*.rgb")] == [4 * 2 * 3]
