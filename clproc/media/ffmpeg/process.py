"""Starts ffmpeg, reads its log, and makes sure that it ends."""

import os
import re
import shlex
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from clproc.errors import ClprocError
from clproc.media.supervision import supervisor

_LOG_LINE = re.compile(
    r"(?P<origin>(?:\[[^\]]* @ \w+\] )*)"
    r"\[(?P<level>info|warning|error|fatal|panic)\] (?P<text>.*)",
    re.DOTALL,
)
# What ffmpeg's threads say as they unwind, after the line that gives the cause.
_ECHOES = re.compile(
    "Task finished with|Terminating thread|Nothing was written|Conversion failed|Error sending"
    "|Could not open encoder before|Error opening (in|out)put file |Last message repeated"
)
# Otherwise glibc hands each frame's packet back to the kernel, and faults it in again page by page.
_KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}
# A snapshot has no release number, so every build is judged by its libavformat.
_LEAST_RELEASE, _LEAST_LIBAVFORMAT = "7.1", (61, 7)
_VERSION = re.compile(r"version (\S+).*^libavformat +(\d+)\. *(\d+)", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class LogLine:
    origin: str
    level: str
    """Empty for what an encoder's library prints by itself."""
    text: str

    @property
    def is_error(self) -> bool:
        if self.level:
            return self.level not in ("info", "warning")
        return "[error]" in self.text


def executable() -> str:
    if not os.environ.get("IMAGEIO_FFMPEG_EXE") and (bundled := _bundled()):
        return bundled
    from imageio_ffmpeg import get_ffmpeg_exe

    try:
        path = str(get_ffmpeg_exe())
    except RuntimeError:
        raise ClprocError(
            "ffmpeg was not found; install it, or name it in IMAGEIO_FFMPEG_EXE"
        ) from None
    if release := _release_if_before(path, _LEAST_LIBAVFORMAT):
        raise ClprocError(
            f"{path} is ffmpeg {release}, and clproc needs {_LEAST_RELEASE} or later; "
            "name a newer one in IMAGEIO_FFMPEG_EXE, or unset that to use imageio-ffmpeg's own"
        )
    return path


def is_older(libavformat: tuple[int, int]) -> bool:
    """imageio-ffmpeg's own is new enough for everything, and is not asked."""
    path = executable()
    return path != _bundled() and _release_if_before(path, libavformat) is not None


@cache
def _bundled() -> str | None:
    """imageio-ffmpeg's own search would start it once, just to see that it runs."""
    package = find_spec("imageio_ffmpeg")
    if package is None or package.origin is None:
        return None
    found = list(Path(package.origin).with_name("binaries").glob("ffmpeg-*"))
    return str(found[0]) if len(found) == 1 and os.access(found[0], os.X_OK) else None


def _release_if_before(path: str, libavformat: tuple[int, int]) -> str | None:
    """A program that does not say its version is left to fail, if it does, in its own words."""
    said = _VERSION.search(_version_text(path))
    return said[1] if said and (int(said[2]), int(said[3])) < libavformat else None


@cache
def _version_text(path: str) -> str:
    return run(["-version"], program=path).output.decode(errors="replace")


def _guard(pid: int) -> "subprocess.Popen[bytes] | None":
    """A shell that kills `pid` once this process is gone, which closes the shell's stdin."""
    command = ["/bin/sh", "-c", 'read _; kill -9 "$0"', str(pid)]
    try:
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
    except OSError:
        return None  # ffmpeg then ends by itself, when it has encoded what it holds.


class Ffmpeg:
    """A running ffmpeg. A thread drains its log, which would otherwise fill and stop it."""

    def __init__(
        self,
        arguments: Sequence[str],
        *,
        stdin: int = subprocess.DEVNULL,
        stdout: int = subprocess.DEVNULL,
        pass_fds: Sequence[int] = (),
        watch: Callable[[LogLine], None] = lambda line: None,
        guarded: bool = False,
        program: str | None = None,
    ) -> None:
        """Set `guarded` unless it writes to a pipe of ours, which ends it when we are killed."""
        logging = ["-hide_banner", "-nostats", "-loglevel", "repeat+level+info"]
        command = [program or executable(), "-nostdin", *logging, *arguments]
        self.command = shlex.join(command)
        try:
            self._process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.PIPE,
                pass_fds=pass_fds,
                env={**_KEEP_FREED_MEMORY, **os.environ, "AV_LOG_FORCE_NOCOLOR": "1"},
            )
        except OSError as error:
            raise ClprocError(
                f"cannot start {command[0]}: {error.strerror}; check IMAGEIO_FFMPEG_EXE"
            ) from None
        self._guard = _guard(self._process.pid) if guarded else None
        self.errors: deque[str] = deque(maxlen=12)
        """The latest errors, each once."""
        self._drainer = threading.Thread(target=self._drain, args=(watch,), daemon=True)
        self._drainer.start()
        supervisor.get().on_stop(self.kill)

    def wait(self) -> int:
        status = self._reap()
        self._drainer.join()
        return status

    def kill(self) -> None:
        self._process.kill()
        self._reap()
        self._drainer.join(timeout=1)  # A wrapper script's child may still hold the log open.

    def cause(self) -> str:
        """Why it failed, in ffmpeg's words."""
        status = self.wait()
        if status < 0:
            return f"ffmpeg was killed ({signal.strsignal(-status)})"
        return "; ".join(list(self.errors)[:2]) or f"ffmpeg ended with status {status}"

    def _reap(self) -> int:
        status = self._process.wait()
        if self._guard and self._guard.stdin:
            self._guard.kill()
            self._guard.wait()
            self._guard.stdin.close()
        return status

    def _drain(self, watch: Callable[[LogLine], None]) -> None:
        assert self._process.stderr
        with self._process.stderr as log:
            for data in log:
                text = data.decode(errors="replace").rstrip("\n")
                match = _LOG_LINE.fullmatch(text)
                line = LogLine(**match.groupdict()) if match else LogLine("", "", text)
                error = line.text.strip().rstrip(".")
                if line.is_error and error not in self.errors and not _ECHOES.search(error):
                    self.errors.append(error)
                watch(line)


@dataclass(frozen=True)
class Finished:
    output: bytes
    log: list[LogLine]
    failure: str | None


def run(
    arguments: Sequence[str], pass_fds: Sequence[int] = (), program: str | None = None
) -> Finished:
    """Runs ffmpeg to its end, for what it prints."""
    log: list[LogLine] = []
    reader, writer = os.pipe()
    with open(reader, "rb") as output:
        try:
            ffmpeg = Ffmpeg(
                arguments, stdout=writer, pass_fds=pass_fds, watch=log.append, program=program
            )
        finally:
            os.close(writer)
        try:
            return Finished(output.read(), log, ffmpeg.cause() if ffmpeg.wait() else None)
        finally:
            ffmpeg.kill()


def seconds_text(time: Fraction) -> str:
    return f"{float(time):.6f}"
