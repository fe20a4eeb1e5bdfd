"""`clproc run` as a process: pipes, names, signals and failures."""

import os
import resource
import signal
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.media.clips import checksums, make, pattern, times

ENVIRONMENT = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
COMMAND = [sys.executable, "-m", "clproc", "run"]


def run(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([*COMMAND, *arguments], env=ENVIRONMENT, timeout=120, **options)


@contextmanager
def started(*arguments, **options):
    """In a session of its own, so that all that it starts can be found."""
    with subprocess.Popen(
        [*COMMAND, *arguments],
        env=ENVIRONMENT,
        stderr=subprocess.PIPE,
        start_new_session=True,
        **options,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def members(process):
    """The command line of each live process in its session, by pid."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, _, _, session = (folder / "stat").read_text().rpartition(")")[2].split()[:4]
            if int(session) == process.pid and state != "Z":
                found[int(folder.name)] = (folder / "cmdline").read_bytes()
    return found


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def encoder_of(process):
    return wait_for(lambda: [pid for pid, line in members(process).items() if b"pipe:0" in line])[0]


@pytest.fixture(scope="module")
def long_clip(clip, tmp_path_factory):
    return make(tmp_path_factory.mktemp("long") / "a.mp4", "-stream_loop 200 -i", clip, "-c copy")


needs_proc = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs /proc")


@needs_proc
@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGTERM", "encoder"])
def test_a_run_that_is_ended_leaves_nothing_and_spares_the_old_output(ending, long_clip, tmp_path):
    (output := tmp_path / "out.mp4").write_bytes(b"earlier")
    with started(long_clip, "-o", output, "-y") as process:
        encoder = encoder_of(process)
        if ending == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
        elif ending == "SIGTERM":
            process.terminate()
        else:
            os.kill(encoder, signal.SIGKILL)
        message = process.communicate(timeout=10)[1].decode()
        assert members(process) == {}
    assert "Traceback" not in message
    if ending == "encoder":
        assert process.returncode == 1 and "ffmpeg was killed" in message
    else:
        assert process.returncode in (130, 143)
    assert list(tmp_path.iterdir()) == [output] and output.read_bytes() == b"earlier"


@needs_proc
def test_sigkill_leaves_no_output_and_no_ffmpeg_and_the_next_run_clears_up(
    long_clip, clip, tmp_path
):
    with started(long_clip, "-o", tmp_path / "out.mp4") as process:
        os.kill(encoder_of(process), signal.SIGSTOP)  # So that it cannot end by itself.
        wait_for(lambda: len(members(process)) == 3)
        process.kill()
        wait_for(lambda: not members(process), seconds=5)
    assert {path.name[:8] for path in tmp_path.iterdir()} == {".clproc-"}
    assert run(clip, "-o", tmp_path / "out.mp4", "--frames", "2").returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["out.mp4"]


@pytest.mark.parametrize("name", ["full.y4m", "full.mkv"])
def test_a_full_device_is_named(name, clip, tmp_path):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    (output := tmp_path / name).symlink_to("/dev/full")
    done = run(clip, "-o", output)
    assert done.returncode == 1 and b"No space left" in done.stderr and output.is_char_device()


@pytest.mark.parametrize("name", ["out.y4m", "out.mkv"])
def test_a_file_that_cannot_grow_is_removed(name, long_clip, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))

    done = run(long_clip, "-o", tmp_path / name, "--lossless", preexec_fn=limit)
    assert done.returncode == 1 and f"cannot write {tmp_path / name}".encode() in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "words"), [("-preset nope", b"preset"), ("-frames:v 2", b"before the last frame")]
)
def test_an_encoder_that_gives_up_is_quoted(arguments, words, long_clip, tmp_path):
    done = run(long_clip, "-o", tmp_path / "a.mp4", "--audio=none", f"--encoder-args={arguments}")
    assert done.returncode == 1 and words in done.stderr and len(done.stderr.splitlines()) <= 2
    assert not list(tmp_path.iterdir())


def test_a_closed_stdout_ends_the_run_quietly(long_clip):
    with started(long_clip, "-o", "-", "-q", "--audio", "none", stdout=subprocess.PIPE) as process:
        assert process.stdout.read(9) == b"YUV4MPEG2"
        process.stdout.close()
        process.wait(timeout=10)
        assert process.stderr.read() == b""


def test_y4m_goes_from_stdin_to_stdout(tmp_path):
    data = make(tmp_path / "a.y4m", pattern(0.2)).read_bytes()
    done = run("-", "-o", "-", input=data)
    assert done.stdout.partition(b"\n")[2] == data.partition(b"\n")[2]


@pytest.mark.parametrize("stdin", ["pipe", "file"])
def test_a_container_on_stdin_keeps_its_audio(stdin, clip, tmp_path):
    with clip.open("rb") as file:
        feed = {"input": file.read()} if stdin == "pipe" else {"stdin": file}
        assert run("-", "-o", tmp_path / "a.mkv", "--lossless", **feed).returncode == 0
    assert checksums(tmp_path / "a.mkv") == checksums(clip)
    assert checksums(tmp_path / "a.mkv", stream="a")[:200] == checksums(clip, stream="a")[:200]


def test_mp4_goes_into_a_fifo(clip, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo.mp4")
    with (tmp_path / "got.mp4").open("wb") as got:
        reader = subprocess.Popen(["cat", fifo], stdout=got)
    try:
        assert run(clip, "-o", fifo).returncode == 0
        reader.wait(timeout=10)
    finally:
        reader.kill()
        reader.wait()
    assert times(tmp_path / "got.mp4") == times(clip) and fifo.is_fifo()


@pytest.mark.parametrize(
    "stem", ["-i 12:30 'q' 50%d,;[видео]", "concat:a|b", os.fsdecode(b"latin\xe9\nline")]
)
def test_names_are_just_names(stem, clip, tmp_path):
    (tmp_path / f"{stem}.mp4").symlink_to(clip)
    done = run(f"--output={stem}.mkv", "--frames=3", "--", f"{stem}.mp4", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert len(times(tmp_path / f"{stem}.mkv")) == 3


def test_an_apng_whose_first_frame_is_damaged_does_not_hang(tmp_path):
    source = make(tmp_path / "in.apng", pattern(0.2))
    data, chunk, after_header = source.read_bytes(), b"eXIfjunkjunk", 33
    junk = (8).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    source.write_bytes(data[:after_header] + junk + data[after_header:])
    done = run(source, "--discard")
    assert done.returncode == 0 and b"is damaged" in done.stderr
