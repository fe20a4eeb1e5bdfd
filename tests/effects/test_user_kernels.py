"""The `kernel` effect. Its two examples are tested on every kind of format with the references."""

import pickle

import numpy as np
import pytest

from clproc.effects.chain import parse_effect
from clproc.errors import ClprocError, UsageError
from clproc.plan import foreign
from clproc.video.pixels import pixel_format
from tests.harness import (
    FORMS,
    assert_same,
    prepared,
    process,
    random_frames,
    video_of,
    worst_error,
)
from tests.mutations import mutations
from tests.reference.frames import decode, on_rgb, shifted

VIDEO = video_of(37, 22)
FRAMES = random_frames(VIDEO)
GAIN = """\
void pixel(float *y, float gain = 0.5f /* 0..2: Multiplies luma. */,
           int steps = -3, // Adds codes.
           float needed) {
    *y = *y * gain + steps / 219.0 + needed;
}
"""
# It takes names of clproc's: a macro, a type, functions, an enumerator and a kernel.
CROWDED = """\
#define LANES {number}
typedef struct {{ float x, load; }} Plane;
enum {{ FORWARD = 1, odd }};
__constant float x = 0.25, blend[2] = {{0.5f, 1e0}};
float load(Plane p);
inline float pass0(float SYNC) {{ return SYNC * blend[0]; }}
float load(Plane p) {{ return p.x + p.load * (float2)(x, 0).odd; }}
void pixel(float *y, float clip = 0) {{
    Plane IOTA = {{*y, 7}};
    *y = pass0(load(IOTA)) + x * LANES / (odd + FORWARD + 5) + clip;
}}
"""


@pytest.fixture
def kernel(tmp_path):
    def save(text, name="mine.cl"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return f'kernel:"{str(tmp_path / name).replace(chr(34), 2 * chr(34))}"'

    return save


def luma_error(result, function):
    frame = decode(VIDEO, FRAMES[0])
    return worst_error(result, [frame.changed(y=function(frame.planes["y"]))])


def test_arguments_are_parameters_with_defaults_ranges_and_help(kernel):
    effect = kernel(GAIN)
    step = parse_effect(f"{effect},needed=0.1")
    assert pickle.loads(pickle.dumps(step)).values == step.values
    declared = [(p.name, p.default, p.help) for p in step.effect.more_parameters(step.values)]
    assert declared[:2] == [("gain", 0.5, "Multiplies luma."), ("steps", -3, "Adds codes.")]
    result = process(VIDEO, FRAMES, f"{effect},needed=0.1,gain=0.8")
    assert luma_error(result, lambda y: y * 0.8 - 3 / 219 + 0.1) <= 0.501
    for given, complaint in [
        ("", "needed is required"),
        (",needed=0,gain=3", "gain must be a number from 0 to 2"),
        (",needed=0,steps=1.5", "steps must be a whole number"),
        (",needed=0,gian=1", "did you mean 'gain'"),
    ]:
        with pytest.raises(UsageError, match=complaint):
            parse_effect(effect + given)


def test_it_is_fused_and_new_values_need_no_new_program(kernel):
    effect = kernel(GAIN)
    one, other = (
        prepared(VIDEO, FRAMES, "procamp:0.1", f"{effect},needed={value}", "unsharp").plan
        for value in (0, 1)
    )
    assert (one.files, one.kernels) == (other.files, other.kernels)
    assert any("procamp+kernel" in launch.name for launch in one.segments[0].launches)


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(kernel):
    text = "#define HALF \\\n 0.5\n// caf\u00e9\n" + GAIN
    programs = [
        prepared(VIDEO, FRAMES, kernel(data) + ",needed=0").plan.files
        for data in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"))
    ]
    assert programs[0] == programs[1]


@pytest.mark.parametrize("form", FORMS)
def test_names_collide_neither_with_clprocs_nor_with_each_other(kernel, form):
    one, other = kernel(CROWDED.format(number=1)), kernel(CROWDED.format(number=3), "other.cl")
    result = process(VIDEO, FRAMES, one, other, f"{one},clip=0.1", form=form)
    wanted = lambda y: ((y / 2 + 1 / 32) / 2 + 3 / 32) / 2 + 1 / 32 + 0.1  # noqa: E731
    assert luma_error(result, wanted) <= 0.501


@pytest.mark.parametrize("form", FORMS)
def test_position_and_time_count_through_both_fields(kernel, form):
    given = "int column, int row, int width, int height, int frame, float time"
    value = "(column + 3 * row + width - height + 5 * frame + 50 * time) / 255"
    video = video_of(70, 36, "ya8", field_order="tff", range="pc")
    chain = (
        kernel(f"void pixel({given}, float *a) {{ *a = {value}; }}"),
        kernel(f"float pixel(Area y, {given}) {{ return {value}; }}", "area.cl"),
    )
    result = process(video, random_frames(video, 2), *chain, form=form)
    rows, columns = np.indices((36, 70))
    wanted = [columns + 3 * rows + 34 + 7 * number for number in range(2)]
    assert_same(result.frames, [{"y": plane, "a": plane} for plane in wanted])


@pytest.mark.parametrize("form", FORMS)
def test_reads_beyond_the_radius_stop_at_it(kernel, form):
    effect = kernel("""\
        #define RADIUS 2
        float pixel(Area plane, int far = 2147483647) {
            float sum = 0;
            for (int i = -RADIUS; i <= RADIUS; i++) sum += at(plane, i, -far - 1);
            return (sum + at(plane, far, far) + at(plane, -100000, 0)) / 7;
        }""")
    offsets = [*((i, -2) for i in range(-2, 3)), (2, 2), (-2, 0)]
    frame = decode(VIDEO, FRAMES[0])
    wanted = frame.each(lambda plane, _: sum(shifted(plane, *at) for at in offsets) / 7)
    assert worst_error(process(VIDEO, FRAMES, effect, form=form), [wanted]) <= 0.501


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "gray", "bgra"])
def test_a_function_may_take_only_some_of_the_colours(kernel, pix_fmt):
    video = video_of(37, 22, pix_fmt)
    frames = random_frames(video)
    result = process(video, frames, kernel("void pixel(float *b, float *r) { *r = *b * *b; }"))
    wanted = on_rgb(decode(video, frames[0]), lambda c: np.dstack([c[..., 2] ** 2, c[..., 1:]]))
    assert worst_error(result, [wanted]) <= 0.501


def test_the_fast_maths_is_as_good_as_the_built_in(kernel):
    effect = kernel("""\
        void pixel(float *r, float *g, float *b, float cube = 3) {
            *r = 0.5 + 0.25 * (sin(*r * 256 - 128) + cos(*r * 32));
            *g = 0.3 + pow(*g - 0.5, cube) + pow(*g, 0.4) / 4 + pow(*g, 0) * exp(-*g * 200) / 9;
            *b = (log(*b + 1) + log2(*b + 1) + log10(*b + 1) + exp2((float2)(*b)).y) / 4;
        }""")
    video = video_of(256, 256, "gbrp16le")
    frames = [dict.fromkeys("rgb", np.arange(65536).reshape(256, 256))]
    frame = decode(video, frames[0])
    x = frame.planes["r"]
    wanted = frame.changed(
        r=0.5 + 0.25 * (np.sin(x * 256 - 128) + np.cos(x * 32)),
        g=0.3 + (x - 0.5) ** 3 + x**0.4 / 4 + np.exp(-x * 200) / 9,
        b=(np.log(x + 1) + np.log2(x + 1) + np.log10(x + 1) + 2**x) / 4,
    )
    assert worst_error(process(video, frames, effect), [wanted]) <= 1


def test_the_plain_built_ins_keep_their_meaning(kernel):
    effect = kernel("""\
        void pixel(float *y, int column) {
            const float x = (column - 18) * 0.25;
            const int n = column - 18;
            const float rounded = floor(x) + 2 * ceil(x) + 3 * trunc(x) + 4 * round(x);
            const float limited = min(x, 1.0) + 2 * max(x, -2.0) + fmin(x, NAN) + 3 * fmax(x, 0.5);
            const float shaped = clamp(x, -1.0, 3.0) + sqrt(fabs(x)) + mix(x, 7.0, 0.25);
            const int whole = min(n, 3) + 2 * max(n, -5) + clamp(n, -2, 9) + (int)abs(n);
            *y = 0.5 + (rounded + limited + shaped + whole + 9 * step(0.5, x)) / 400;
        }""")
    n = np.arange(VIDEO.width) - 18
    x = n / 4
    total = np.floor(x) + 2 * np.ceil(x) + 3 * np.trunc(x) + 4 * np.trunc(x + np.sign(x) / 2)
    total += np.minimum(x, 1) + 2 * np.maximum(x, -2) + x + 3 * np.maximum(x, 0.5)
    total += np.clip(x, -1, 3) + np.sqrt(abs(x)) + 0.75 * x + 1.75 + 9 * (x >= 0.5)
    total += np.minimum(n, 3) + 2 * np.maximum(n, -5) + np.clip(n, -2, 9) + abs(n)
    result = process(VIDEO, FRAMES, effect, output={"pixel": pixel_format("yuv420p16le")})
    assert luma_error(result, lambda y: 0 * y + 0.5 + total / 400) <= 0.55


def test_a_compile_error_names_the_users_line_and_nothing_else(kernel, tmp_path, capfd):
    name = 'caf\u00e9 "1"\\??.cl'
    text = "/* two\r\nlines */\r\nfloat half_of(float x) { return x; }\r\n" + GAIN.replace(
        "*y * gain", "half_of(1, 2)"
    )
    with pytest.raises(ClprocError) as failure:
        process(VIDEO, FRAMES, kernel(text, name) + ",needed=0")
    heading, fault = str(failure.value).splitlines()
    assert "does not compile" in heading and fault.startswith(f"{tmp_path / name}:7: ")
    assert "of_user" not in fault
    assert capfd.readouterr() == ("", "")


def test_the_log_of_another_compiler_reads_the_same():
    name = foreign.private_name("tint", "0af")
    log = f"Build on GPU:\n/a b.cl:3:9: error: no {name} here\n  {name}(1);\n  ^\n1 error made."
    assert foreign.faults(log, "") == ["/a b.cl:3: no tint here"]


def test_a_compiler_that_ignores_line_directives_still_names_the_users_line():
    source = "\n".join(["ours", foreign.line_directive("/café.cl"), "first", "second"])
    assert foreign.faults("<kernel>:4:9: error: bad", source) == ["/café.cl:2: bad"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("float other(float y) { return y; }", ":1: there is no function called pixel"),
        ("\nvoid pixel(float *y) {\n if (*y) {\n}", ":2: this { has no }"),
        ("void pixel(float *y) {\n *y = (1;\n}", r":2: this \( has no \)"),
        ("void pixel(float *y) {}\n}", ":2: this } closes nothing"),
        ("void pixel(float *y) {}\n/* and", ":2: this comment never ends"),
        ("void pixel(float *y,\n float3 tint) {}", ":2: an argument of pixel must be"),
        ("void pixel(float *y, float *r) {}", ":1: name the pointers from"),
        ("float pixel(float *y) {}", ":1: write void pixel"),
        ("void pixel(Area y) {}", ":1: a neighbourhood's function is"),
        ("void pixel(float *y, float width = 2) {}", ":1: a parameter cannot be called width"),
        ("void pixel(float *y, int n = 9 /* 0..4 */) {}", ":1: the default of n must be .* 0 to 4"),
        ("\n#define RADIUS 17\nfloat pixel(Area y) {}", ":2: RADIUS must be .* 1 to 16"),
        ("void pixel(float *y) {}".encode("utf-16"), ":1: this is not plain text"),
    ],
)
def test_a_file_of_the_wrong_shape_is_refused_by_line(kernel, text, complaint):
    with pytest.raises(UsageError, match=r"mine\.cl" + complaint):
        parse_effect(kernel(text))


def test_any_bytes_give_a_plan_or_a_clear_error(kernel):
    samples = [GAIN.replace("needed)", "needed = 0)").encode(), CROWDED.format(number=1).encode()]
    outcomes = set()
    for data in mutations(samples, 300, seed=4):
        try:
            outcomes.add(bool(prepared(VIDEO, FRAMES, kernel(data))))
        except UsageError:
            outcomes.add(False)
    assert outcomes == {True, False}
