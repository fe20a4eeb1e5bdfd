"""What a device keeps from job to job, and what happens when it is full."""

import itertools
import os
from pathlib import Path

import numpy as np
import pytest

from clproc.cli.main import invoke
from clproc.device.runtime import cl
from clproc.plan.calls import Cube
from tests.harness import (
    FORMS,
    SAMPLES,
    device,
    expected,
    process,
    random_frames,
    video_of,
    worst_error,
)

READ_CUBE = """
__constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
__kernel void read_cube(__read_only image3d_t cube, __global float4 *entries) {
    const int r = get_global_id(0), g = get_global_id(1), b = get_global_id(2);
    const int points = get_global_size(0);
    entries[(b * points + g) * points + r] = read_imagef(cube, exact, (int4)(r, g, b, 0));
}
"""


@pytest.mark.parametrize("form", FORMS)
def test_new_values_tables_and_sizes_take_effect_with_no_rebuild(form, monkeypatch, tmp_path):
    def check(size, contrast, lut, amount, sigma):
        chain = [f"procamp:contrast={contrast},saturation=1.2", f'lut3d:"{lut}"']
        chain += [f"unsharp:{amount},sigma={sigma}"]
        frames = random_frames(video := video_of(*size))
        result = process(video, frames, *chain, form=form)
        assert worst_error(result, expected(video, frames, *chain)) <= 0.6

    other = tmp_path / "other.cube"
    rows = np.random.default_rng(0).random((27, 3))
    np.savetxt(other, rows, "%.5f", header="LUT_3D_SIZE 3", comments="")
    first = (67, 45), 1.1, SAMPLES / "warm.cube", 0.8, 1
    check(*first)
    monkeypatch.setattr(cl.Program, "build", lambda *_: pytest.fail("a program was built"))
    check((67, 45), 0.7, other, 1.5, 0.9)
    check((150, 31), 1.4, other, 0.3, 0.8)
    check(*first)


@pytest.mark.parametrize("points", [2, 17, 33])
def test_all_four_channels_of_the_3d_image_round_trip(points):
    gpu = device("gpu")
    if not gpu.target.images:
        pytest.skip("the device has no images")
    values = np.random.default_rng(points).normal(size=(points,) * 3 + (4,)).astype(np.float32)
    queue, read = cl.CommandQueue(gpu.context), np.empty_like(values)
    entries = cl.Buffer(gpu.context, cl.mem_flags.WRITE_ONLY, values.nbytes)
    kernel = cl.Kernel(gpu.program(READ_CUBE), "read_cube")
    kernel(queue, (points,) * 3, (1, 1, 1), gpu.table(Cube(values)), entries)
    cl.enqueue_copy(queue, read, entries)
    np.testing.assert_array_equal(read, values)


@pytest.mark.parametrize("slots", ["copy", "map"])
def test_running_out_of_memory_at_any_allocation_ends_cleanly(slots, monkeypatch, tmp_path, capsys):
    allocate, allowed = cl.Buffer, iter(())

    def scarce(context, flags, *size, **options):
        if next(allowed, None) is None:
            return allocate(context, cl.mem_flags.READ_WRITE, 1 << 60)
        return allocate(context, flags, *size, **options)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cl, "Buffer", scarce)
    Path("out.y4m").write_text("earlier")
    command = ["run", str(SAMPLES / "clip.y4m"), "-o", "out.y4m", "-y", "-q", "--depth", "2"]
    command += ["--slots", slots, "-e", "procamp:contrast=1.1,saturation=1.2"]
    command += ["-e", f'lut3d:"{SAMPLES}/warm.cube"', "-e", "unsharp"]
    for count in itertools.count():
        allowed = iter(range(count))
        if (status := invoke(command)) == 0:
            break
        [line] = capsys.readouterr().err.splitlines()
        assert status == 1 and "ran out of memory" in line and "--depth" in line
        assert os.listdir() == ["out.y4m"] and Path("out.y4m").read_text() == "earlier"
    # A temp buffer, a table, and three planes in each of four slots.
    assert count >= 14
