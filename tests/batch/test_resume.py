"""A second run does exactly what the first left undone, and keeps what is not its own."""

import json
import os
import pkgutil
import shutil
import signal
from pathlib import Path

import pytest

from tests.batch.files import ROOT, clip, clips, contents, listing, put, start

JOURNAL = Path("out/.clproc-journal")
LARGE = {"frames": 12, "size": (640, 480)}  # too large to be read whole


def flip_a_byte(path, at):
    with open(path, "r+b") as file:
        byte = os.pread(file.fileno(), 1, at)[0]
        os.pwrite(file.fileno(), bytes([byte ^ 1]), at)


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ("-e procamp:0.1", "ok"),
        ("--out-pix-fmt yuv444p", "ok"),
        ("--frames 2", "ok"),
        ("--range pc", "ok"),
        ("--set unsharp.amount=1", "ok"),
        ("--redo", "ok"),
        ("--set unsharp.sigma=1.0", "skipped"),
        ("--queues 1 --depth 2 --slots copy --jobs 3 --device auto --profile -y", "skipped"),
    ],
)
def test_only_what_changes_the_output_counts(batch, change, status):
    clips("a")
    batch("in -o out -e unsharp")
    assert batch(f"in -o out -e unsharp {change}") == {status: ["a"]}


def test_presets_and_luts_count_by_their_content(batch):
    clips("a")
    lut = put("look.cube", (ROOT / "samples/warm.cube").read_bytes())
    preset = put("p.toml", b'[[effect]]\nname = "lut3d"\nfile = "look.cube"\n')
    batch("in -o out -p p.toml")
    first = contents()
    shutil.copy(lut, "copy.cube")
    assert batch("in -o out -e lut3d:copy.cube") == {"skipped": ["a"]}
    lut.write_text("LUT_3D_SIZE 2\n" + "0.5 0.5 0.5\n" * 8)
    assert batch("in -o out -p p.toml") == {"ok": ["a"]} and contents() != first
    preset.write_text(preset.read_text() + "strength = 0.5\n")
    assert batch("in -o out -p p.toml") == {"ok": ["a"]}


def test_a_changed_input_or_a_missing_output_is_redone(batch):
    _, rewritten, disguised, _ = clips("a", "b", "c", "d")
    batch("in -o out")
    clip(rewritten, seed=1)
    times = disguised.stat()
    flip_a_byte(disguised, 2000)
    os.utime(disguised, ns=(times.st_atime_ns, times.st_mtime_ns))
    os.remove("out/d.y4m")
    assert batch("in -o out") == {"skipped": ["a"], "ok": ["b", "c", "d"]}


@pytest.mark.parametrize("length", [0, 10, 100, 3_000_000, -1])
def test_a_cut_output_is_redone(batch, length):
    clips("a", **LARGE)
    batch("in -o out")
    whole = contents()
    put("out/a.y4m", whole["a.y4m"][:length])
    assert batch("in -o out") == {"ok": ["a"]} and contents() == whole


@pytest.mark.parametrize(
    "change",
    [
        lambda path: put(path, b"my own"),
        lambda path: clip(path, frames=2, size=LARGE["size"], seed=9),
        lambda path: put(path, path.read_bytes() + b"more"),
        lambda path: flip_a_byte(path, 3_000_000),
    ],
    ids=["replaced", "replaced by a shorter clip", "extended", "edited"],
)
def test_an_output_that_the_user_changed_is_theirs(batch, change):
    clips("a", **LARGE)
    batch("in -o out")
    ours = contents()
    change(Path("out/a.y4m"))
    theirs = contents()
    assert batch("in -o out -e unsharp", 1) == {"failed": ["a"]} and contents() == theirs
    assert "out/a.y4m has been replaced or edited" in batch.err and "-y" in batch.err
    assert batch("in -o out -y") == {"ok": ["a"]} and contents() == ours


def test_a_foreign_file_stays_while_the_rest_finish(batch):
    clips("a", "b")
    put("out/a.y4m", b"mine")
    assert batch("in -o out", 1) == {"failed": ["a"], "ok": ["b"]}
    assert contents()["a.y4m"] == b"mine"


def test_a_file_that_appears_during_the_job_stays(batch, monkeypatch):
    from clproc.media.file_sink import FileSink

    clips("a")
    finish = FileSink.finish
    monkeypatch.setattr(FileSink, "finish", lambda *a: put("out/a.y4m", b"mine") and finish(*a))
    assert batch("in -o out", 1) == {"failed": ["a"]} and contents() == {"a.y4m": b"mine"}


def test_another_card_does_not_replace_the_first_ones_outputs(batch):
    clip("one/C0001.y4m")
    clip("two/C0001.y4m")
    batch("one -o out")
    first = contents()
    batch("two -o out", 1)
    assert "another input of the same name" in batch.err and contents() == first
    assert batch("two -o out -y") == {"ok": ["C0001"]}


@pytest.mark.parametrize("options", [{}, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("more", ["", "--redo", "-e unsharp"])
def test_a_second_card_at_the_same_path_keeps_the_first_ones_outputs(batch, options, more):
    cards = []
    for number in range(3):
        clip("card/a.y4m", seed=number + 1, **options)
        assert batch(f"card -o out -q {more}") == {"ok": ["a"]}
        cards.append(contents()["a.y4m"])
        assert (f"kept as out/a~{number}.y4m" in batch.err) == (number > 0)
    assert contents() == dict(zip(["a~1.y4m", "a~2.y4m", "a.y4m"], cards, strict=True))
    clip("card/a.y4m", seed=9, **options)
    batch("card -o out -y")
    assert len(listing()) == 3 and cards[2] not in contents().values()


def test_a_kept_output_is_neither_an_input_nor_free_to_be_replaced(batch):
    for seed in (1, 2):
        clip("in/a.y4m", seed=seed)
        batch("in -o in --ext yuv")
    kept = Path("in/a~1.yuv").read_bytes()
    assert batch("in -o in --ext yuv") == {"skipped": ["a"]}
    clip("in/a~1.y4m")
    assert batch("in -o in --ext yuv", 1) == {"skipped": ["a"], "failed": ["a~1"]}
    assert Path("in/a~1.yuv").read_bytes() == kept


def test_what_is_left_of_a_cut_output_is_kept_from_a_second_card(batch):
    clips("a")
    batch("in -o out")
    os.truncate("out/a.y4m", 1000)
    clips("a", seed=2)
    batch("in -o out")
    assert len(contents()["a~1.y4m"]) == 1000


@pytest.mark.parametrize(("options", "more"), [({}, "-e unsharp"), (LARGE, "")])
def test_the_same_footage_with_a_new_time_leaves_no_second_output(batch, options, more):
    [path] = clips("a", **options)
    batch("in -o out")
    os.utime(path, (0, 5))
    assert batch(f"in -o out {more}") == {"ok": ["a"]} and listing() == ["a.y4m"]


def test_an_encoded_output_is_read_whole_before_it_is_replaced(batch):
    clips("a", **LARGE)
    batch("in -o out --lossless")
    times = os.stat("out/a.mkv")
    flip_a_byte("out/a.mkv", 3_000_000)
    os.utime("out/a.mkv", ns=(times.st_atime_ns, times.st_mtime_ns))
    edited = contents()
    batch("in -o out --lossless --frames 1", 1)
    assert "replaced or edited" in batch.err and contents() == edited


def test_no_file_with_data_is_locked(batch, in_workers):
    """SMB's locks are mandatory, and would close it to ffmpeg and to clproc's other descriptors."""
    in_workers("""
import atexit, fcntl
locked, flock = [], fcntl.flock

def noted(file, operation):
    locked.append(os.dup(file if isinstance(file, int) else file.fileno()))
    flock(file, operation)
    flock(file, fcntl.LOCK_UN)  # The copy would hold it for ever.

fcntl.flock = noted
atexit.register(lambda: print([os.fstat(one).st_size for one in locked], flush=True))""")
    clips("a")
    batch("in -o out --ext mkv")
    assert batch.out == "[0, 0]\n"  # the output's and the journal's


def test_a_record_is_on_the_disk_before_its_output_has_its_name(batch, monkeypatch):
    flushed = []
    monkeypatch.setattr(
        os,
        "fsync",
        lambda file: os.path.exists("out/a.y4m") or flushed.append(os.fstat(file).st_ino),
    )
    clips("a")
    batch("in -o out")
    assert flushed == [os.stat(name).st_ino for name in ("out/a.y4m", JOURNAL)]


def test_folders_may_move(batch, monkeypatch, tmp_path):
    clip("old/in/a.y4m", **LARGE)
    clip("old/in/b.y4m")
    batch("old/in -o old/out")
    shutil.copytree("old", "new")
    shutil.rmtree("old")
    for path in Path("new").rglob("*.y4m"):  # as tar keeps times
        os.utime(path, (0, int(path.stat().st_mtime)))
    os.utime("new/out/b.y4m", (0, 5))  # as a plain copy does
    monkeypatch.chdir("new/out")
    assert batch(f"{tmp_path}/new/in -o .") == {"skipped": ["a", "b"]}
    clip("../in/b.y4m", seed=2)
    assert batch("../in -o .") == {"skipped": ["a"], "ok": ["b"]}


@pytest.mark.parametrize("earlier", [False, True], ids=["new", "replacing"])
@pytest.mark.parametrize("renamed", [False, True], ids=["before", "after"])
def test_a_kill_at_the_renaming_loses_nothing(batch, earlier, renamed):
    clips("a")
    batch("in -o wanted -e unsharp")
    if earlier:
        batch("in -o out")
    setup = f"""import os; from clproc.media import atomic; rename = atomic._rename
atomic._rename = lambda *a: ({renamed} and rename(*a), os.kill(os.getpid(), 9))"""
    with start("in -o out -e unsharp", setup) as process:
        assert process.wait() == -signal.SIGKILL
    assert any(name.startswith(".") and name.endswith(".y4m") for name in listing()) != renamed
    assert batch("in -o out -e unsharp") == {"skipped" if renamed else "ok": ["a"]}
    assert contents() == contents("wanted")


def test_a_cut_write_costs_nothing(batch):
    clips("a", "b")
    batch("in -o out")
    os.truncate(JOURNAL, JOURNAL.stat().st_size - 20)
    clips("c")
    assert batch("in -o out") == {"skipped": ["a", "b"], "ok": ["c"]}
    os.truncate(JOURNAL, JOURNAL.stat().st_size - 20)
    assert batch("in -o out") == {"skipped": ["a", "b", "c"]}


@pytest.mark.parametrize("length", [0, 9, 45])
def test_a_cut_first_line_is_written_again(batch, length):
    clips("a")
    put(JOURNAL, b'{"format": "clproc-journal", "version": 1, "id": "00"}\n'[:length])
    assert batch("in -o out") == {"ok": ["a"]}
    assert batch("in -o out") == {"skipped": ["a"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b'{"format": "clproc-journal", "version": 12, "id": "0"}\n{}\n', "upgrade clproc"),
        (b"a shopping list\n", "not a journal"),
    ],
)
def test_a_journal_that_cannot_be_read_is_left_alone(batch, text, message):
    clips("a")
    put(JOURNAL, text)
    batch("in -o out -y", 1)
    assert message in batch.err and JOURNAL.read_bytes() == text and not listing()


def test_the_journal_does_not_grow_without_bound(batch):
    clips("kept")
    batch("in/kept.y4m -o out")
    for turn in range(12):
        names = [f"{turn}/{number}" for number in range(8)]
        clips(*names, "again", seed=turn + 1)
        batch("in -o out")
        for folder in ("in", "out"):
            shutil.rmtree(f"{folder}/{turn}")
    assert len(JOURNAL.read_bytes().splitlines()) < 100
    assert batch("in -o out") == {"skipped": ["again", "kept"]}


def test_two_batches_at_once(batch):
    stems = [f"{number:02}" for number in range(60)]
    clips(*stems)
    batch("in -o out -e procamp:0.1")
    shutil.move(JOURNAL, "journal")
    shutil.rmtree("out")
    put(JOURNAL, Path("journal").read_bytes())  # so that each of them sets out to tidy it
    put("backwards.txt", "\n".join(f"in/{stem}.y4m" for stem in reversed(stems)).encode())
    processes = [start(f"{inputs} -o out -q") for inputs in ("in", "in", "@backwards.txt")]
    assert [(*one.communicate(), one.returncode) for one in processes] == [("", "", 0)] * 3
    assert batch("in -o out") == {"skipped": stems} and len(listing()) == len(stems)


@pytest.mark.parametrize(
    ("moment", "line"),
    [("planning.Planner.plan", "in -o out"), ("inputs.Finder.find", "in -o in --ext mkv")],
)
def test_what_another_batch_writes_during_the_plan_is_known(batch, monkeypatch, moment, line):
    clips("a", "b")
    method = pkgutil.resolve_name(f"clproc.batch.{moment}")

    def overtaken(*arguments):
        other = start(f"{line} -q")
        assert (*other.communicate(), other.returncode) == ("", "", 0)
        return method(*arguments)

    monkeypatch.setattr(f"clproc.batch.{moment}", overtaken)
    assert batch(line) == {"skipped": ["a", "b"]}


def test_a_version_1_journal_opens(batch):
    """Never make this fixture again: it stands for the journals that users have."""
    shutil.copytree(Path(__file__).with_name("journal-v1"), ".", dirs_exist_ok=True)
    shutil.move("graded", "out")
    shutil.move("out/journal", JOURNAL)
    for line in JOURNAL.read_text().splitlines()[1:]:
        record = json.loads(line)
        os.utime(f"in/{record['place']}", ns=(0, record["input"]["mtime_ns"]))
    line = "in -o out -e procamp:contrast=1.1 -e lut3d:look.cube --range tv --dither none"
    assert batch(line) == {"skipped": ["a", "b"]}
    assert batch(f"{line} -e unsharp") == {"ok": ["a", "b"]}
