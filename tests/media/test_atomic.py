import errno
import os
import stat
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from clproc.errors import ClprocError
from clproc.media.atomic import PendingOutput, atomic_output, clear_leftovers


def write(path, text, overwrite=False):
    with atomic_output(str(path), overwrite) as temp:
        temp.write_text(text)


def test_the_name_appears_only_at_the_end_with_normal_permissions(tmp_path):
    with atomic_output(str(tmp_path / "a.png"), False) as temp:
        temp.write_text("new")
        assert temp.suffix == ".png" and not (tmp_path / "a.png").exists()
    (tmp_path / "plain").write_text("")
    assert (tmp_path / "a.png").stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert (tmp_path / "a.png").stat().st_nlink == 1


def test_replacing_needs_permission_and_keeps_the_mode(tmp_path):
    write(path := tmp_path / "a", "old")
    path.chmod(0o600)
    with pytest.raises(ClprocError, match="-y"):
        write(path, "new")
    with pytest.raises(KeyboardInterrupt), atomic_output(str(path), True):
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    write(path, "new", overwrite=True)
    assert path.read_text() == "new" and stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("has_links", [True, False])
def test_the_loser_of_a_race_does_not_clobber_the_winner(has_links, tmp_path, monkeypatch):
    def no_link(*_):
        raise OSError(errno.EPERM, "as on FAT")

    if not has_links:
        monkeypatch.setattr(os, "link", no_link)
    with pytest.raises(ClprocError, match="exists"), atomic_output(str(tmp_path / "a"), False):
        write(tmp_path / "a", "winner")
    assert (tmp_path / "a").read_text() == "winner"


def test_a_symlink_is_followed(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    write(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "target").read_text() == "new"


def test_a_fifo_is_used_as_it_is(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write(fifo, "data")
        assert reader.read() == "data" and fifo.is_fifo()


def test_the_longest_name_works(tmp_path):
    write(tmp_path / ("x" * 255), "new")
    assert (tmp_path / ("x" * 255)).read_text() == "new"


@pytest.mark.parametrize(
    ("name", "words"),
    [(".", "is a folder"), ("no/a", "create its folder"), ("x" * 256, "too long")],
)
def test_impossible_places_are_named(name, words, tmp_path):
    with pytest.raises(ClprocError, match=words):
        write(tmp_path / name, "new")


def test_an_unwritable_folder_is_refused(tmp_path, monkeypatch):
    tmp_path.chmod(0o555)
    if os.geteuid() == 0:
        monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(ClprocError, match="not writable"):
        write(tmp_path / "a", "new")


def test_only_the_leftovers_of_dead_runs_are_cleared(tmp_path):
    code = (
        "import os, sys; from clproc.media.atomic import PendingOutput\n"
        "(PendingOutput(sys.argv[1], False).parts_folder() / '1.png').touch(); os._exit(0)"
    )
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", code, tmp_path / "dead"], check=True, cwd=root)
    assert len(list(tmp_path.iterdir())) == 3
    live = PendingOutput(str(tmp_path / "live"), False)
    busy, stale = (tmp_path / f".clproc-00000000-{digit * 12}.mp4" for digit in "12")
    for path in (busy, stale, tmp_path / ".clproc-journal"):
        path.touch()
    os.utime(stale, (0, 0))
    clear_leftovers(tmp_path)
    assert live.path.exists()
    live.discard()
    assert set(tmp_path.iterdir()) == {busy, tmp_path / ".clproc-journal"}
    for path in tmp_path.iterdir():
        path.unlink()


@pytest.mark.parametrize("overwrite", [False, True])
def test_the_data_is_on_the_disk_before_the_name_and_the_name_before_the_end(
    overwrite, tmp_path, monkeypatch
):
    flushed, path = [], tmp_path / "a"
    if overwrite:
        path.write_text("old")

    def fsync(descriptor):
        flushed.append((os.fstat(descriptor).st_ino, path.exists() and path.read_text() == "new"))

    monkeypatch.setattr(os, "fsync", fsync)
    write(path, "new", overwrite)
    assert flushed == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


@pytest.mark.parametrize(("code", "text"), [(errno.EIO, "old"), (errno.EINVAL, "new")])
def test_a_failed_flush_keeps_the_old_file_unless_the_mount_has_none(
    code, text, tmp_path, monkeypatch
):
    def fsync(_):
        raise OSError(code, os.strerror(code))

    write(path := tmp_path / "a", "old")
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(ClprocError, match="cannot write") if text == "old" else nullcontext():
        write(path, "new", overwrite=True)
    assert path.read_text() == text


def test_what_replaces_a_private_file_is_private_while_it_is_written(tmp_path):
    write(path := tmp_path / "a", "old")
    path.chmod(0o400)
    with atomic_output(str(path), True) as temp:
        assert stat.S_IMODE(temp.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == 0o400


def test_a_sequence_that_cannot_be_completed_leaves_the_earlier_one_whole(tmp_path):
    (tmp_path / "1").write_text("old")
    (tmp_path / "3").mkdir()
    output = PendingOutput(str(tmp_path / "1"), True)
    parts = {output.parts_folder() / name: str(tmp_path / name) for name in "123"}
    for part in parts:
        part.write_text("new")
    with pytest.raises(ClprocError, match="directory"):
        output.publish(parts)
    assert sorted(os.listdir(tmp_path)) == ["1", "3"] and (tmp_path / "1").read_text() == "old"
