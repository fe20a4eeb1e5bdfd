"""The error bounds that kernels/math.cl and the fitted curves of light.cl state."""

import numpy as np
import pytest

from clproc.device.runtime import cl
from clproc.pipeline.compiling import kernel_text
from tests.harness import FORMS, device, video_of
from tests.reference.light import HLG, PQ, SRGB, displayed, pq_inverse, signalled

COUNT = 1 << 18
CURVES = [f"{c}_{to}" for c in ("video", "srgb", "pq", "hlg") for to in ("light", "signal")]
FUNCTIONS = ["power_of_two", "binary_log", "power", *CURVES]
SOURCE = "".join(map(kernel_text, ["basics.cl", "lanes.cl", "math.cl", "light.cl"])) + "".join(
    f"""__kernel void each_{name}(__global vf *v, float exponent) {{
        v[get_global_id(0)] = {name}(v[get_global_id(0)]{", exponent" * (name == "power")});
    }}\n"""
    for name in FUNCTIONS
)


@pytest.fixture(params=FORMS)
def evaluate(request):
    """Gives the inputs as the device sees them, and its results."""
    chosen = device(request.param)
    program = chosen.program(chosen.target.definitions() + SOURCE)
    queue = cl.CommandQueue(chosen.context)

    def run(name, inputs, exponent=0):
        values = np.array(inputs, np.float32)
        given = values.astype(float)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffer = cl.Buffer(chosen.context, flags, hostbuf=values)
        items = (len(values) // chosen.target.lanes,)
        cl.Kernel(program, f"each_{name}")(queue, items, (1,), buffer, np.float32(exponent))
        cl.enqueue_copy(queue, values, buffer)
        return given, values.astype(float)

    return run


def unit_interval():
    return np.linspace(0, 1, COUNT) ** 3


def test_power_of_two(evaluate):
    for low, high in (-1, 1), (-126, 127), (-1000, 1000):
        x, got = evaluate("power_of_two", np.linspace(low, high, COUNT))
        assert np.abs(got / np.exp2(np.clip(x, -126, 127)) - 1).max() < 3e-7


def test_binary_log(evaluate):
    for low, high in (0.25, 4), (1.2e-38, 3e38):
        x, got = evaluate("binary_log", np.geomspace(low, high, COUNT))
        assert (np.abs(got - np.log2(x)) / np.maximum(np.abs(np.log2(x)), 1)).max() < 2e-7


@pytest.mark.parametrize("exponent", [0.1, 1 / 2.4, 1, 2.4, 10])
def test_power(evaluate, exponent):
    x, got = evaluate("power", unit_interval(), exponent)
    assert np.abs(got - x**exponent).max() < 1e-6
    assert not evaluate("power", -unit_interval(), exponent)[1].any()


@pytest.mark.parametrize(("name", "transfer"), [("video", "bt709"), ("srgb", SRGB)])
def test_the_sdr_curves(evaluate, name, transfer):
    video = video_of(2, 2, transfer=transfer)
    signal, light = evaluate(f"{name}_light", unit_interval())
    assert np.abs(light - displayed(signal, video) / 203).max() < 1.5e-6
    assert np.abs(signalled(light * 203, video) - signal).max() < 2e-4
    light, signal = evaluate(f"{name}_signal", unit_interval())
    assert np.abs(signal - signalled(light * 203, video)).max() < 6e-5


def test_the_pq_curves(evaluate):
    signal, light = evaluate("pq_light", unit_interval())
    assert np.abs(pq_inverse(light * 10000) - signal).max() < 5e-5
    light, signal = evaluate("pq_signal", unit_interval() ** 3)
    assert np.abs(signal - signalled(light * 10000, video_of(2, 2, transfer=PQ))).max() < 1e-5


def test_the_hlg_curves(evaluate):
    def scene(signal):
        """On grey, the display's light is the scene's to the power of 1.2."""
        shown = displayed(np.repeat(signal[:, None], 3, 1), video_of(2, 2, transfer=HLG))
        return (shown[:, 0] / 1000) ** (1 / 1.2)

    signal, light = evaluate("hlg_light", np.linspace(0.001, 1, COUNT))
    assert np.abs(light / scene(signal) - 1).max() < 2e-5
    light, signal = evaluate("hlg_signal", np.linspace(0.001, 1, COUNT))
    assert np.abs(scene(signal) / light - 1).max() < 2e-6
