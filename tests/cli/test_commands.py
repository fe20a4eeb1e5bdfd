import json
import os
from pathlib import Path
from threading import Thread

import pytest

from clproc.cli.main import invoke

CLIP = b"YUV4MPEG2 W16 H8 F25:1 Ip A1:1 Cmono\n" + (b"FRAME\n" + bytes(range(16, 144))) * 3


@pytest.fixture
def clproc(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("in.y4m").write_bytes(CLIP)
    return lambda line: (invoke(line.split()), *capsys.readouterr())


def test_run_applies_a_preset_with_an_override_and_reports(clproc):
    Path("mine.toml").write_text('[[effect]]\nname = "procamp"\nbrightness = 0.5')
    status, out, err = clproc(
        "run in.y4m -o out.yuv -p mine.toml --set procamp.brightness=0.1 --frames 2"
        " --report - --profile"
    )
    report = json.loads(out)
    assert (status, report["status"], report["frames"]) == (0, "ok", 2)
    assert Path("out.yuv").read_bytes() == bytes(range(16 + 22, 144 + 22)) * 2
    assert "profile" in report and "upload-y" in err and "out.yuv: 2 frames in" in err


def test_explain_writes_no_file(clproc):
    status, out, _ = clproc("run in.y4m -o out.y4m -e unsharp --explain --report report.json")
    assert status == 0 and "unsharp" in out
    assert os.listdir() == ["in.y4m"]


def test_a_quiet_discard_says_and_writes_nothing(clproc):
    assert clproc("run in.y4m --discard -q") == (0, "", "")
    assert os.listdir() == ["in.y4m"]


def test_the_report_of_a_job_that_fails_at_work_names_the_device(clproc):
    Path("broken.cl").write_text("void pixel(float *y) { *y = undeclared; }")
    _, worked, _ = clproc("run in.y4m --discard --report -")
    status, failed, _ = clproc("run in.y4m --discard -e kernel:broken.cl --report -")
    assert status == 1 and json.loads(failed)["device"] == json.loads(worked)["device"]


@pytest.mark.parametrize(
    ("line", "expected", "cause"),
    [("gone.y4m", 1, "gone.y4m"), ("in.y4m -e unsharp:99", 2, "amount must be")],
)
def test_a_failed_job_replaces_an_earlier_report(clproc, line, expected, cause):
    Path("report.json").write_text('{"status": "ok"}')
    status, _, err = clproc(f"run {line} -o out.y4m --report report.json")
    report = json.loads(Path("report.json").read_text())
    assert (status, report["status"], report["output"]) == (expected, "failed", "out.y4m")
    assert cause in err and err == f"error: {report['error']}\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rn", "did you mean 'run'"),
        ("run", "Missing argument 'INPUT'"),
        ("run in.y4m", "give an output"),
        ("run in.y4m -o out.y4m --discard", "not both"),
        ("run in.y4m --discard --queues 0", "--queues must be a whole number from 1 to 4"),
        ("run in.y4m --discard --depth 65", "--depth must be a whole number from 1 to 64"),
        ("run in.y4m --discard -y --report link.json", "also an input"),
        ("run in.y4m --discard -y --trace ./in.y4m", "also an input"),
        ("run in.y4m -o out.y4m --report ./out.y4m", "also the output"),
        ("run in.y4m -o - --report -", "also the output"),
        ("run in.y4m --discard --report a.json --trace a.json", "also the report"),
        ("run in.y4m -y -o f_%02d.png --report ./f_02.png", "also the output"),
        ("run in.y4m -o a.y4m -o b.y4m", "-o is given 2 times"),
        ("run in.y4m --discard --report a.json --report b.json", "--report is given 2 times"),
        ("preview in.y4m -e unsharp -o a.png --output b.png", "-o is given 2 times"),
        ("bake -e procamp:0.1 -o a.cube -o b.cube", "-o is given 2 times"),
        ("effects unsharpen", "did you mean 'unsharp'"),
    ],
)
def test_wrong_usage_is_status_2_and_touches_nothing(clproc, line, message):
    os.link("in.y4m", "link.json")
    status, out, err = clproc(line)
    assert (status, out) == (2, "") and message in err
    assert sorted(os.listdir()) == ["in.y4m", "link.json"] and Path("in.y4m").read_bytes() == CLIP


@pytest.mark.parametrize(
    "line",
    [
        "run in.y4m --discard -p mine.toml --report mine.toml",
        "run in.y4m --discard -p mine.toml --trace look.cube",
        "run in.y4m --discard -p mine.toml -e unsharp:99 --report look.cube",
        "run f_%d.png --discard --report f_1.png",
        "run in.y4m --frames 1 -e overlay:f_1.png -y -o f_1.png",
        "run in.y4m -e overlay:f_1.png -y -o f_%d.png",
        "batch in.y4m --discard -p mine.toml --report look.cube",
        "batch in.y4m --discard -y -p mine.toml --trace mine.toml",
        "run in.y4m --discard -y -p mine.toml -e unsharp:99 --report look.cube",
    ],
)
def test_no_file_that_a_job_reads_is_replaced(clproc, line):
    Path("look.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n")
    Path("mine.toml").write_text('[[effect]]\nname = "lut3d"\nfile = "look.cube"')
    assert clproc("run in.y4m --frames 1 -o f_1.png")[0] == 0
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert clproc(line)[0] == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("command", ["run in.y4m -o out.y4m", "batch in.y4m --discard"])
@pytest.mark.parametrize("flag", ["--report", "--trace"])
@pytest.mark.parametrize(
    "data",
    [
        CLIP,
        b'{"format": "clproc-journal", "version": 1, "id": "00"}\n',
        b'{"name": "mine", "status": "ok"}',
        b'{"status": "my thesis"}',
        b'{"jobs": []}',
        b'{"schema": 1, "status": "ok", "a": "a.y4m", "b": "b.y4m"}',
    ],
    ids=["video", "journal", "json", "other status", "other jobs", "comparison"],
)
def test_without_y_a_report_replaces_no_other_kind_of_file(clproc, command, flag, data):
    Path("mine").write_bytes(data)
    status, _, err = clproc(f"{command} {flag} mine")
    assert status == 2 and f"is no {flag[2:]}" in err and not Path("out.y4m").exists()
    assert Path("mine").read_bytes() == data
    assert clproc(f"{command} {flag} mine -y")[0] == 0 and Path("mine").read_bytes() != data


def test_reports_replace_reports_and_traces_traces(clproc):
    Path("r").touch()
    for command in ("run", "batch", "run"):
        assert clproc(f"{command} in.y4m --discard --profile --report r --trace t")[0] == 0
    assert clproc("run in.y4m --discard --report t")[0] == 2
    assert clproc("run in.y4m --discard --trace r")[0] == 2


@pytest.mark.parametrize("transfer", ["pq", "hlg"])
def test_untagged_hdr_is_bt2020(clproc, transfer):
    Path("a_16x8.rgb").write_bytes(bytes([64, 160, 64]) * 128)
    wide = "--matrix 2020 --primaries 2020"
    to_hdr = f"-e colorspace:2020,primaries=2020,transfer={transfer}"
    assert clproc(f"run a_16x8.rgb -o hdr.y4m {to_hdr} --out-pix-fmt yuv444p10")[0] == 0
    for name, tags in (("guessed.rgb", ""), ("told.rgb", wide)):
        line = f"run hdr.y4m --transfer {transfer} {tags} -e tonemap --out-pix-fmt rgb24 -o {name}"
        assert clproc(line)[0] == 0
    assert Path("guessed.rgb").read_bytes() == Path("told.rgb").read_bytes()
    if transfer == "pq":
        assert list(Path("guessed.rgb").read_bytes()[:3]) == pytest.approx([64, 156, 62], abs=4)


def test_hdr_that_is_not_bt2020_says_so_in_its_file(clproc):
    assert clproc("run in.y4m -o a.mkv -e colorspace:transfer=pq --out-pix-fmt yuv420p10")[0] == 0
    described = json.loads(clproc("info a.mkv --json")[1])
    assert (described["matrix"], described["primaries"]) == ("smpte170m", "bt709")


@pytest.mark.parametrize("line", [["run", "{}", "--discard"], ["info", "in.y4m", "{}"], ["{}"]])
def test_an_odd_name_in_an_error_is_escaped(line, capsys, clproc):
    assert invoke([word.format("a\nb\x1b]0;c\a") for word in line]) in (1, 2)
    assert r"a\nb\x1b]0;c\x07" in capsys.readouterr().err


def test_a_failed_report_counts_the_frames_that_were_done(clproc):
    frame = b"FRAME\n" + bytes(128)
    os.mkfifo("cut.y4m")
    feeder = Thread(target=Path("cut.y4m").write_bytes, args=[CLIP + frame * 50 + frame[:-1]])
    feeder.start()
    status, out, _ = clproc("run cut.y4m --discard --depth 2 --report -")
    feeder.join()
    assert status == 1 and 40 < json.loads(out)["frames"] <= 53


def test_a_report_that_cannot_be_written_stops_the_job_before_it_starts(clproc):
    status, _, err = clproc("run in.y4m -o out.y4m --report gone/report.json")
    assert status == 1 and "gone/report.json" in err
    assert os.listdir() == ["in.y4m"]


def test_info(clproc):
    described = json.loads(clproc("info in.y4m --json --range full")[1])
    assert (described["width"], described["height"], described["range"]) == (16, 8, "pc")
    assert ["width", "16"] in [line.split() for line in clproc("info in.y4m")[1].splitlines()]


def test_effects(clproc):
    listed = json.loads(clproc("effects --json")[1])["effects"]
    names = [line.split()[0] for line in clproc("effects")[1].splitlines()]
    assert names == [effect["name"] for effect in listed]
    amount = listed[names.index("unsharp")]["parameters"][0]
    assert (amount["name"], amount["default"], amount["required"]) == ("amount", 0.8, False)
    assert f"amount: {amount['type']}; default 0.8" in clproc("effects unsharp")[1]


def test_presets(clproc, monkeypatch):
    text = '# Mine\ndescription = "Crisp"\n[[effect]]\nname = "unsharp"\n'
    Path("crisp.toml").write_text(text)
    Path("bad.toml").write_text(text + "amount = 99")
    monkeypatch.setattr("clproc.effects.presets.data_folder", lambda name: Path())
    assert clproc("presets")[1] == "bad    Crisp\ncrisp  Crisp\n"
    assert clproc("presets crisp") == (0, text, "")
    assert clproc("presets bad.toml")[0] == 2
