"""`--decoder` changes no pixel, and the profile says which one ran."""

import json
import subprocess
import sys

import pytest

from clproc.cli.main import invoke
from clproc.media.streams import DecoderChoice
from clproc.pipeline import run as run_module
from tests.harness import SAMPLES
from tests.media.clips import checksums, make, pattern
from tests.media.test_stretches import SIZE, X264, X265, decoder, gpu  # noqa: F401
from tests.media.test_whole_runs import ENVIRONMENT

TURNS = [
    "",
    "-display_rotation 90",
    "-display_rotation 180",
    "-display_rotation 270",
    "-display_hflip",
    "-display_rotation 90 -display_hflip",
]


def run(source, output, *arguments):
    report = output.with_suffix(".json")
    words = ["run", "-q", source, "-o", output, "--profile", "--report", report, *arguments]
    assert invoke(list(map(str, words))) == 0
    return output.read_bytes(), json.loads(report.read_text())["profile"]["decoder"]


@pytest.mark.parametrize(
    ("codec", "turn", "chain"),
    [
        *((X264, turn, []) for turn in TURNS),
        (f"{X265} -pix_fmt yuv420p10le", TURNS[1], ["-e", "scale:100x120", "-e", "unsharp"]),
        (X264, "", ["-e", f"lut3d:{SAMPLES / 'warm.cube'}", "-e", "tdenoise"]),
    ],
)
@pytest.mark.usefixtures("decoder")
def test_both_decoders_give_the_same_output(codec, turn, chain, tmp_path, monkeypatch):
    # Any device turns the pictures itself if it is taken for an NVIDIA card.
    monkeypatch.setattr(run_module, "DecoderChoice", lambda *a: DecoderChoice(*a[:2], int, a[3]))
    plain = make(tmp_path / "plain.mp4", pattern(1.6, size=SIZE), codec)
    source = make(tmp_path / "a.mp4", turn, "-i", plain, "-c copy")
    wanted, software = run(source, tmp_path / "a.y4m", "--decoder", "software", *chain)
    assert software == "software"
    if not chain:
        assert checksums(tmp_path / "a.y4m") == checksums(source)
    got, hardware = run(source, tmp_path / "b.y4m", "--decoder", "hardware", *chain)
    assert got == wanted and hardware.startswith("NVDEC") and "software" not in hardware


@pytest.mark.parametrize(
    "command", ["run {} -o a.yuv", "batch {} -o out", "preview {} -o a.png -e flip"]
)
def test_raw_jobs_do_not_import_pyav(command, tmp_path):
    script = "import sys, clproc.cli.main as m; print(m.invoke(sys.argv[1:]), 'av' in sys.modules)"
    words = [sys.executable, "-c", script, *command.format(SAMPLES / "clip.y4m").split()]
    done = subprocess.run(words, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, check=True)
    assert done.stdout.split()[-2:] == [b"0", b"False"]
