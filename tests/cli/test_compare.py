import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from clproc.cli.main import invoke
from clproc.pipeline.compare import compare_sources
from clproc.pipeline.job import Tuning
from tests.harness import FORMS, SAMPLES, Frames, device, ffmpeg, pack, random_frames, video_of


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line: (invoke(["compare", "-q", *line.split()]), *capsys.readouterr())


def scores_of(video, a, b, form=None):
    return compare_sources(Frames(video, a), Frames(video, b), ("a", "b"), device(form), Tuning())


def ssim(a, b, peak):
    """From the definition, with the sample variance, and C1 scaled as x264 scales it."""
    p, q = (sliding_window_view(x, (8, 8))[::4, ::4].reshape(-1, 64) for x in (a, b))
    mp, mq = p.mean(1), q.mean(1)
    covariance = ((p - mp[:, None]) * (q - mq[:, None])).sum(1) / 63
    c1, c2 = (0.01 * peak) ** 2 / 64, (0.03 * peak) ** 2
    structure = (2 * covariance + c2) / (p.var(1, ddof=1) + q.var(1, ddof=1) + c2)
    return np.mean((2 * mp * mq + c1) / (mp**2 + mq**2 + c1) * structure)


def save(name, video, frames):
    Path(name).write_bytes(b"".join(pack(video, frame) for frame in frames))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv420p16le"])
@pytest.mark.parametrize("size", [(16, 16), (67, 45), (2044, 92), (2115, 199)])
def test_against_the_definitions_across_tiles_and_odd_edges(size, pix_fmt, form):
    video = video_of(*size, pix_fmt)
    peak = 2**video.pixel.depth - 1
    noise, other = random_frames(video, 2)
    # Bright and nearly flat, where a variance is a small difference of large sums.
    flat = [{c: peak - plane % 9 for c, plane in frame.items()} for frame in (noise, other)]
    a, b = [noise, flat[0]], [{c: (2 * noise[c] + other[c]) // 3 for c in noise}, flat[1]]
    scores = scores_of(video, a, b, form)
    for plane in "yuv":
        for score, p, q in zip(scores.each(plane), a, b, strict=True):
            error = np.mean((p[plane] - q[plane]) ** 2)
            assert score.psnr == pytest.approx(10 * math.log10(peak**2 / error), abs=1e-10)
            assert score.ssim == pytest.approx(ssim(p[plane], q[plane], peak), abs=2e-6)


@pytest.mark.parametrize("form", FORMS)
def test_the_largest_error_at_8k_and_16_bits_is_exact(form):
    video = video_of(7680, 4320, "gray16le")
    black, white = (np.full((4320, 7680), code, np.uint16) for code in (0, 65535))
    white[-1, -1] -= 1
    error = 65535**2 * (black.size - 1) + 65534**2
    psnr = scores_of(video, [{"y": black}], [{"y": white}], form).pooled("y").psnr
    assert psnr == 10 * math.log10(65535**2 * black.size / error) > 0


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv422p10le"])
def test_against_ffmpegs_psnr_and_ssim(compare, pix_fmt):
    ffmpeg("-i", SAMPLES / "clip.mp4", "-frames:v", 5, "-pix_fmt", pix_fmt, "-strict", -1, "a.y4m")
    ffmpeg("-i", "a.y4m", "-crf", 32, "b.mp4")
    graph = "[0][1]psnr[p];[p][1]ssim,metadata=print:file=-"
    log = ffmpeg("-i", "a.y4m", "-i", "b.mp4", "-lavfi", graph, "-f", "null", "-").decode().lower()
    status, out, _ = compare("a.y4m b.mp4 --json")
    result = json.loads(out)
    assert (status, result["status"], result["frames"]) == (0, "ok", 5)

    def theirs(key):
        return np.array(re.findall(rf"lavfi\.{key}=(.*)", log), float)

    for plane in ("y", "u", "v", "all"):
        psnr = theirs("psnr.psnr" + ("_avg" if plane == "all" else f".{plane}"))
        ours = {m: [frame[m][plane] for frame in result["per_frame"]] for m in ("psnr", "ssim")}
        assert ours["psnr"] == pytest.approx(psnr, abs=1e-5)
        assert ours["ssim"] == pytest.approx(theirs(f"ssim.{plane}"), abs=5e-6)
        assert result["mean_psnr"][plane] == pytest.approx(psnr.mean(), abs=1e-5)
        pooled = -10 * np.log10(np.mean(10 ** (-psnr / 10)))
        assert result["psnr"][plane] == pytest.approx(pooled, abs=1e-5)
        assert result["ssim"][plane] == pytest.approx(theirs(f"ssim.{plane}").mean(), abs=5e-6)
    assert result["worst"]["psnr"]["frame"] == theirs("psnr.psnr.y").argmin()
    assert result["worst"]["ssim"]["frame"] == theirs("ssim.y").argmin()


@pytest.mark.parametrize(
    "layouts", ["yuv420p nv12", "p010le yuv420p10le", "yuyv422 yuv422p", "rgb24 bgra"]
)
def test_layouts_of_the_same_samples_are_equal(compare, layouts):
    a, b = (video_of(70, 38, name) for name in layouts.split())
    frames = random_frames(b, 2)
    save("a.yuv", a, frames)
    save("b.yuv", b, frames)
    status, out, _ = compare(
        f"a.yuv b.yuv --size 70x38 --pix-fmt {a.pixel.name} --b-pix-fmt {b.pixel.name}"
        " --json --min-psnr 1000 --min-ssim 1"
    )
    result, planes = json.loads(out), [*a.pixel.channels, "all"]
    assert status == 0
    assert (result["psnr"], result["ssim"]) == (dict.fromkeys(planes), dict.fromkeys(planes, 1))
    assert any("alpha" in warning for warning in result["warnings"]) == b.pixel.alpha


def test_frames_so_large_that_threads_share_them(compare):
    video = video_of(2600, 1400)
    a = random_frames(video)
    save("a.yuv", video, a)
    save("b.yuv", video, [a[0] | {"v": a[0]["v"] ^ 1}])
    psnr = json.loads(compare("a.yuv b.yuv --size 2600x1400 --json")[1])["psnr"]
    assert (psnr["y"], psnr["u"], psnr["v"]) == (None, None, pytest.approx(20 * math.log10(255)))


def test_thresholds_test_luma_pooled_over_the_clip(compare):
    video = video_of(32, 16)
    a = random_frames(video, 4)
    b = [frame | {"u": frame["u"] ^ 128} for frame in a]
    b[2]["y"] = b[2]["y"] ^ 2  # a mean squared error of 1 over the clip: 48.13 dB
    save("a_32x16.yuv", video, a)
    save("b_32x16.yuv", video, b)
    status, out, err = compare("a_32x16.yuv b_32x16.yuv --min-psnr 48.1 --min-ssim 0.999")
    assert (status, err) == (0, "") and "48.131" in out and "2 (y 42.110)" in out
    status, out, err = compare("a_32x16.yuv b_32x16.yuv --min-psnr 48.2 --json")
    assert (status, json.loads(out)["status"], json.loads(out)["frames"]) == (1, "failed", 4)
    assert "PSNR is 48.131, below --min-psnr 48.2" in err
    assert compare("a_32x16.yuv b_32x16.yuv --min-ssim 1")[0] == 1


def test_a_plane_too_small_for_a_window_has_no_ssim_and_meets_no_threshold(compare):
    Path("a_6x6.yuv").write_bytes(bytes(54))
    status, out, err = compare("a_6x6.yuv a_6x6.yuv --json --min-ssim 0")
    assert (status, json.loads(out)["ssim"]["y"]) == (1, None) and "at least 8x8" in err


@pytest.mark.parametrize(
    ("other", "options", "complaint"),
    [
        ("b.y4m", "-s 32x18", "differ in size: a.y4m is 32x16"),
        ("b.y4m", "-pix_fmt yuv420p10le", "differ in depth"),
        ("b.y4m", "-pix_fmt yuv444p", "differ in colour planes"),
        ("b.y4m", "-frames:v 2", "frame count: b.y4m has 2 and a.y4m has 3"),
        ("b.mkv", "-frames:v 2", "frame count: b.mkv has 2 and a.y4m has more"),
        ("b.mkv", "-vf tpad=stop=1", "frame count: a.y4m has 3 and b.mkv has more"),
    ],
)
def test_inputs_that_do_not_correspond_fail(compare, other, options, complaint):
    ffmpeg("-i", SAMPLES / "clip.y4m", "-s", "32x16", "a.y4m")
    ffmpeg("-i", "a.y4m", *options.split(), "-strict", -1, other)
    status, out, err = compare(f"a.y4m {other} --json")
    assert status == 1 and complaint in err and complaint in json.loads(out)["error"]


def test_stdin_cannot_be_both(compare):
    assert compare("- -")[0] == 2
