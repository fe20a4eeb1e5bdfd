"""Every scalar maths built-in of OpenCL C 1.2, in a user's kernel, against Python's."""

import math
from math import pi

import numpy as np
import pytest

from tests.harness import FORMS, process, video_of


def rounded(x):
    return math.copysign(math.floor(abs(x) + 0.5), x)


def ramp(x):
    return min(max((x - 0.25) / 0.5, 0), 1)


def wrapped(n):
    return (n + 2**31) % 2**32 - 2**31


# `x` lies between 0 and 1, `s` is 8x - 4, and `n` is a whole number from -32 to 31.
_AS_IN_PYTHON = """acos asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 fabs lgamma log
    log10 log1p log2 sin sinh sqrt tan tanh degrees radians"""
EXACT = {
    **{f"{f}(x)": f"math.{f}(x)" for f in _AS_IN_PYTHON.split()},
    **{f"{f}pi(x)": f"math.{f}(x) / pi" for f in ("acos", "asin", "atan")},
    **{f"{f}pi(x / 3)": f"math.{f}(x / 3 * pi)" for f in ("cos", "sin", "tan")},
    **{f"{f}(s)": f"math.{f}(s)" for f in ("ceil", "floor", "trunc", "sin", "cos", "tanh")},
    **{f"{f}(s, 0.7)": f"math.{f}(s, 0.7)" for f in ("atan2", "fmod", "hypot", "remainder")},
    **{f"{p}{f}(s, x)": f"{f}(s, x)" for f in ("min", "max") for p in ("", "f")},
    **{f"{f}mag(s, x)": f"{f}(s, x, key=abs)" for f in ("min", "max")},
    **{f"{f}(s, x, 2.0)": "s * x + 2" for f in ("fma", "mad")},
    **{f"{f}(x, s / 4)": "x ** (s / 4)" for f in ("pow", "powr")},
    "acosh(1 + x)": "math.acosh(1 + x)",
    "atan2pi(s, x)": "math.atan2(s, x) / pi",
    "copysign(x, s)": "math.copysign(x, s)",
    "exp10(x)": "10**x",
    "fdim(s, x)": "max(s - x, 0)",
    "fract(s, &f)": "s % 1",
    "(fract(s, &f), f)": "s // 1",
    "frexp(s, &i)": "math.frexp(s)[0]",
    "(frexp(s, &i), i)": "math.frexp(s)[1]",
    "ilogb(s)": "math.frexp(s)[1] - 1",
    "logb(s)": "math.frexp(s)[1] - 1",
    "ldexp(x, 3)": "x * 8",
    "lgamma_r(x, &i)": "math.lgamma(x)",
    "modf(s, &f)": "math.modf(s)[0]",
    "isnan(nan((uint)n))": "1",
    "nextafter(x, 2.0) > x": "1",
    "pown(s / 2, 3)": "(s / 2) ** 3",
    "remquo(s, 0.7, &i)": "math.remainder(s, 0.7)",
    "rint(s)": "round(s)",
    "rootn(x, 3)": "x ** (1 / 3)",
    "round(s)": "rounded(s)",
    "rsqrt(x)": "x**-0.5",
    "sincos(s, &f)": "math.sin(s)",
    "(sincos(s, &f), f)": "math.cos(s)",
    "tgamma(1 + x)": "math.gamma(1 + x)",
    "sin(n * 3001.0) + cos(n * 3001.0)": "math.sin(n * 3001) + math.cos(n * 3001)",
    # Common and geometric.
    "clamp(x, 0.25, 0.75)": "min(max(x, 0.25), 0.75)",
    "mix(s, 2.0, x)": "s + (2 - s) * x",
    "step(0.5, x)": "x >= 0.5",
    "smoothstep(0.25, 0.75, x)": "ramp(x) ** 2 * (3 - 2 * ramp(x))",
    "sign(s)": "math.copysign(1, s)",
    "dot(s, x)": "s * x",
    "distance(s, x)": "abs(s - x)",
    "length(s)": "abs(s)",
    "normalize(s)": "math.copysign(1, s)",
    # Relational.
    "isequal(x, x) + 2 * isnotequal(s, x) + 4 * islessgreater(s, x)": "7",
    "isgreater(s, x) + 2 * isgreaterequal(s, x)": "3 * (s > x)",
    "isless(s, x) + 2 * islessequal(s, x)": "3 * (s < x)",
    "isfinite(s) + 2 * isinf(s * INFINITY) + 4 * isnormal(s) + 8 * signbit(s)": "7 + 8 * (s < 0)",
    "isordered(s, x) + 2 * isunordered(s, NAN)": "3",
    "any(n) + 2 * all(n)": "3 * (n < 0)",
    "bitselect(n, 5, 3)": "n & ~3 | 1",
    "select(s, x, n)": "x if n else s",
    # Integer.
    "abs(n)": "abs(n)",
    "abs_diff(n, 3)": "abs(n - 3)",
    "add_sat(n, INT_MAX) - INT_MAX": "min(n, 0)",
    "sub_sat(n, INT_MAX) + INT_MAX": "max(n, -1)",
    "mad_sat(n, 2, -3)": "2 * n - 3",
    "hadd(n, 4)": "(n + 4) >> 1",
    "rhadd(n, 4)": "(n + 5) >> 1",
    "clamp(n, -2, 9) + min(n, 3) - max(n, -5)": "min(max(n, -2), 9) + min(n, 3) - max(n, -5)",
    "clz(n)": "32 - (n % 2**32).bit_length()",
    "popcount(n)": "(n % 2**32).bit_count()",
    "mul_hi(n, 1 << 30)": "n >> 2",
    "mad_hi(n, 1 << 30, 3)": "(n >> 2) + 3",
    "mul24(n, 2)": "2 * n",
    "mad24(n, 2, 3)": "2 * n + 3",
    "rotate(n, 1)": "wrapped(n << 1) + (n < 0)",
    "upsample((short)0, (ushort)(n + 32))": "n + 32",
}
# The standard asks 10 bits of half_ and fast_, and leaves native_ to the device.
_REDUCED = {f"{f}(x)": f"math.{f}(x)" for f in "cos exp exp2 log log2 log10 sin sqrt tan".split()}  # noqa: SIM905
_REDUCED |= {"divide(x, 3.0)": "x / 3", "exp10(x)": "10**x", "powr(x, 1.5)": "x**1.5"}
_REDUCED |= {"recip(1 + x)": "1 / (1 + x)", "rsqrt(x)": "x**-0.5"}
ROUGH = {f"{kind}_{call}": value for kind in ("half", "native") for call, value in _REDUCED.items()}
ROUGH |= {f"fast_{call}": EXACT[call] for call in ("distance(s, x)", "length(s)", "normalize(s)")}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("cases", "tolerance"), [(EXACT, 0), (ROUGH, 2**-10)], ids=["exact", "rough"]
)
def test_each_built_in_gives_its_value(cases, tolerance, form, tmp_path):
    """A row for each. The kernel squeezes its value into 0..1."""
    rows = "".join(f"if (row == {row}) v = {call};\n" for row, call in enumerate(cases))
    (tmp_path / "all.cl").write_text(
        f"""void pixel(float *y, int column, int row) {{
            const float x = (column + 0.5) / 64, s = 8 * x - 4;
            const int n = column - 32;
            float v = 0, f;
            int i;
            {rows}
            *y = 0.5 + 0.5 * v / (8 + (v < 0 ? -v : v));
        }}"""
    )
    video = video_of(64, len(cases), "gray16le", range="pc")
    frame = {"y": np.zeros((len(cases), 64), int)}
    result = process(video, [frame], f'kernel:"{tmp_path}/all.cl"', form=form)
    names = {"math": math, "pi": pi, "rounded": rounded, "ramp": ramp, "wrapped": wrapped}
    places = [{"x": (c + 0.5) / 64, "s": (c + 0.5) / 8 - 4, "n": c - 32} for c in range(64)]
    for got, (call, formula) in zip(result.frames[0]["y"], cases.items(), strict=True):
        values = np.array([eval(formula, names | place) for place in places], float)
        wanted = (0.5 + 0.5 * values / (8 + abs(values))) * 65535
        assert np.abs(got - wanted).max() <= 0.55 + tolerance * 65535 / 8, call


@pytest.mark.parametrize("call", ["tan(x)", "tanh(x)", "fmod(x, 0.37)", "cosh(x)", "lgamma(x + 1)"])
def test_one_that_pocl_builds_on_a_replaced_one_works_alone(call, tmp_path):
    (tmp_path / "one.cl").write_text(f"void pixel(float *y) {{ float x = *y; *y = {call} / 2; }}")
    video, ramp = video_of(256, 1, "gray", range="pc"), np.arange(256)[None]
    result = process(video, [{"y": ramp}], f'kernel:"{tmp_path}/one.cl"', form="cpu")
    wanted = [max(eval(call, vars(math) | {"x": code / 255}), 0) * 127.5 for code in range(256)]
    assert np.abs(result.frames[0]["y"] - wanted).max() <= 0.501


def test_the_fast_ones_keep_infinity_and_nan(tmp_path):
    """In the device's own form: PoCL 7.2's own exp gives no value for a constant NaN."""
    flags = "isinf(exp(200 + *y)) + 2 * isnan(exp(*y * NAN)) + 4 * isinf(log(*y * INFINITY))"
    (tmp_path / "far.cl").write_text(f"void pixel(float *y) {{ *y = ({flags}) / 255.0; }}")
    video, frame = video_of(16, 1, "gray", range="pc"), {"y": np.full((1, 16), 9)}
    assert (process(video, [frame], f'kernel:"{tmp_path}/far.cl"').frames[0]["y"] == 7).all()
