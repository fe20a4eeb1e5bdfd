"""Whole processes on a machine that has never run clproc, with its real drivers."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pytest

from clproc.device.listing import list_devices

ROOT = Path(__file__).parents[2]
CLIP = ROOT / "samples" / "clip.y4m"
BRIGHTEN = ["run", CLIP, "-o", "-", "-q", "-e", "procamp:0.1"]
BROKEN_COMPILER = {"PYOPENCL_BUILD_OPTIONS": "-Dvalues=1"}
SAY_LOADING = """if event == "ctypes.dlsym" and arguments[1] == "clGetPlatformIDs":
        print("loading", file=sys.stderr)"""

needs_pocl = pytest.mark.skipif(
    not any("PoCL" in listed.driver for listed in list_devices()), reason="needs PoCL"
)


@pytest.fixture
def clproc(tmp_path):
    """Runs clproc with a new home, and without what importing it here put in the environment."""
    ours = ("CLPROC_", "POCL_", "PYOPENCL_", "CUDA_CACHE_", "XDG_")
    fresh = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    fresh |= {"HOME": tmp_path / "a home", "TMPDIR": tmp_path}

    def run(*arguments, under=(), **environment):
        command = [*under, sys.executable, "-m", "clproc", *arguments]
        return subprocess.run(command, env=fresh | environment, cwd=ROOT, capture_output=True)

    return run


@pytest.fixture
def hook(tmp_path):
    """Gives the environment in which Python runs these statements at every audit event."""

    def install(statements):
        (tmp_path / "sitecustomize.py").write_text(
            "import atexit, os, signal, sys, time\n"
            f"def watch(event, arguments):\n    {statements}\n"
            "sys.addaudithook(watch)\n"
        )
        return {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}

    return install


def assert_brightened(result):
    assert (result.returncode, result.stderr) == (0, b"")
    before, after = (data.partition(b"FRAME")[2] for data in (CLIP.read_bytes(), result.stdout))
    assert len(after) == len(before) and sum(after) > 1.05 * sum(before)


def test_parallel_first_runs_share_a_cache(clproc):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: clproc(*BRIGHTEN), range(4)))
    for result in results:
        assert_brightened(result)
    assert len({result.stdout for result in results}) == 1


def test_an_unwritable_home_gets_a_cache_in_the_temporary_folder(clproc, tmp_path):
    (tmp_path / "a home").touch()  # not even root can make a folder inside a file
    assert_brightened(clproc(*BRIGHTEN))
    assert list(tmp_path.glob("clproc-*/works-*"))


def test_a_temporary_cache_that_others_can_write_to_is_not_used(clproc, tmp_path):
    (tmp_path / "a home").touch()
    planted = tmp_path / f"clproc-{os.getuid()}"
    planted.mkdir()
    planted.chmod(0o777)
    assert_brightened(clproc(*BRIGHTEN))
    assert list(tmp_path.glob("clproc-*")) == [planted] and not list(planted.iterdir())


def test_success_is_remembered_and_failure_is_not(clproc):
    failed = clproc("devices", **BROKEN_COMPILER)
    assert failed.returncode == 3
    assert b"cannot run a kernel" in failed.stderr and b"Traceback" not in failed.stderr
    working = clproc("devices")
    assert working.returncode == 0
    assert clproc("devices", **BROKEN_COMPILER).stdout == working.stdout


def test_a_runtime_that_aborts_is_an_error_and_no_crash(clproc, hook):
    aborting = hook(
        """if event == "open" and str(arguments[0]).endswith("trial.cl"):
        print("error: the runtime gives up", file=sys.stderr, flush=True)
        os.abort()"""
    )
    result = clproc(*BRIGHTEN, **aborting)
    assert (result.returncode, result.stdout) == (3, b"")
    assert b"the runtime gives up" in result.stderr


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
def test_under_oclgrind_the_simulator_is_the_device(clproc):
    [only] = json.loads(clproc("devices", "--json", under=["oclgrind"]).stdout)["devices"]
    assert "Oclgrind" in only["name"] and only["default"]


@pytest.mark.skipif(not find_spec("pocl_binary_distribution"), reason="needs the PoCL from pip")
def test_the_driver_from_pip_needs_no_other_and_no_program(clproc, tmp_path):
    (nothing := tmp_path / "nothing").mkdir()
    assert_brightened(clproc(*BRIGHTEN, OCL_ICD_VENDORS=nothing, PATH=nothing))


@needs_pocl
def test_runs_leave_no_growing_pile_in_the_cache(clproc, tmp_path):
    def run_and_age():
        assert_brightened(clproc(*BRIGHTEN, CLPROC_CACHE=tmp_path / "cache", CLPROC_DEVICE="pocl"))
        files = list((tmp_path / "cache").rglob("*"))
        for file in files:
            os.utime(file, (0, 0))
        return len(files)

    run_and_age()
    assert run_and_age() == run_and_age()


DAMAGE = {
    "emptied": lambda data: b"",
    "halved": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "with zeros for its end": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    "with one bit flipped": lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:],
}


@needs_pocl
def test_a_damaged_cache_mends_itself(clproc, tmp_path):
    def run():
        result = clproc(*BRIGHTEN, CLPROC_CACHE=tmp_path / "cache", CLPROC_DEVICE="pocl")
        assert_brightened(result)
        return result.stdout

    whole = run()
    libraries = {path: path.read_bytes() for path in tmp_path.rglob("*.so")}
    cases = [*(("*.so", how) for how in DAMAGE), ("*.bc", "halved"), ("*", "emptied")]
    for pattern, how in cases:
        files = [path for path in (tmp_path / "cache").rglob(pattern) if path.is_file()]
        assert files
        for path in files:
            path.write_bytes(DAMAGE[how](path.read_bytes()))
        assert run() == whole, (pattern, how)
        assert {path: path.read_bytes() for path in tmp_path.rglob("*.so")} == libraries
    for how in ("emptied", "halved"):
        shutil.rmtree(tmp_path / "cache/pocl/notes")
        [bitcode] = tmp_path.rglob("*.bc")
        bitcode.write_bytes(DAMAGE[how](bitcode.read_bytes()))
        assert run() == whole, how
    compiled = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.so")}
    run()
    assert compiled == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.so")}


def mounted(folder, options):
    """A command's prefix that gives it a file system of its own there."""
    script = f'mount -t tmpfs -o {options} none "$0" && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    return prefix


@pytest.mark.parametrize("options", ["noexec", "size=64k", "nr_inodes=4", "ro"])
def test_a_cache_that_cannot_hold_kernels_gives_way_to_the_next(clproc, tmp_path, options):
    (cache := tmp_path / "cache").mkdir()
    assert_brightened(clproc(*BRIGHTEN, under=mounted(cache, options), CLPROC_CACHE=cache))
    assert list(tmp_path.glob("clproc-*/works-*"))


def test_a_cold_cache_is_as_quiet_as_a_warm_one(clproc, tmp_path):
    (tmp_path / "loose.cl").write_text("void pixel(float *y) { char c = 300; *y = tan(*y); c; }")
    for effect in ("median", f"kernel:{tmp_path}/loose.cl"):
        result = clproc("run", CLIP, "--discard", "-q", "-e", effect)
        assert (result.returncode, result.stderr) == (0, b"")


def test_no_variable_is_added_while_the_drivers_load(clproc, hook):
    """Adding one may move the table that a driver's thread is reading."""
    watching = hook(
        f"""{SAY_LOADING}
    elif event == "os.putenv" and arguments[0] not in os.environb:
        print(arguments[0].decode(), file=sys.stderr)"""
    )
    result = clproc(*BRIGHTEN, under=("env", "-u", "OPENBLAS_MAIN_FREE"), **watching)
    before, loading, after = result.stderr.decode().partition("loading")
    assert (result.returncode, loading) == (0, "loading")
    assert "POCL_CACHE_DIR" in before
    assert not after.split()


def test_a_dry_run_loads_no_driver(clproc, hook):
    result = clproc("batch", CLIP, "--discard", "--dry-run", **hook(SAY_LOADING))
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_signal_while_pyopencl_loads_waits_until_it_has(clproc, hook):
    signalling = hook(
        """if event == "import" and arguments[0] == "pyopencl._cl":
        signal.raise_signal(signal.SIGTERM)
        atexit.register(lambda: print("pyopencl" in sys.modules))"""
    )
    result = clproc("run", CLIP, "--discard", **signalling)
    assert (result.returncode, result.stdout.split()[0]) == (130, b"True")


def test_a_signal_that_lands_in_a_finaliser_is_not_lost(clproc, hook):
    signalling = hook(
        """if event == "import" and arguments[0] == "clproc.pipeline.run":
        type("Doomed", (), {"__del__": lambda _: signal.raise_signal(signal.SIGTERM)})()"""
    )
    result = clproc("run", CLIP, "--discard", **signalling)
    assert (result.returncode, result.stderr) == (130, b"error: interrupted\n")


def test_an_early_error_leaves_no_trial_running(clproc, hook, tmp_path):
    stalling = hook(
        f"""mark = {str(tmp_path / "pid")!r}
    if event == "import" and "clproc.device.trial" in sys.orig_argv:
        os.symlink(str(os.getpid()), mark)
        time.sleep(60)
    while event == "import" and arguments[0] == "clproc.pipeline.run" and not os.path.islink(mark):
        time.sleep(0.01)"""
    )
    assert clproc(*BRIGHTEN, "-e", "nosuch", **stalling).returncode == 2
    with pytest.raises(ProcessLookupError):
        os.kill(int(os.readlink(tmp_path / "pid")), 0)
