"""The targets of docs/quality.md, on one small clip."""

from functools import cache

import pytest

from benchmarks import quality
from benchmarks.quality_clips import Clip, panned
from tests.harness import pack, process, unpack, video_of


@cache
def clip():
    return panned("chelsea.png", (384, 216), 10, (2.5, 1.25))


def in_memory(source, effect, size):
    video = video_of(*source.size)
    result = process(video, unpack(video, source.data), effect)
    return Clip.of(b"".join(pack(result.format, frame) for frame in result.frames), size)


@pytest.mark.parametrize("sigma", [5, 10])
@pytest.mark.parametrize("score", [quality.nlmeans_score, quality.tdenoise_score])
def test_denoisers_match_ffmpeg_at_its_best_strength(score, sigma):
    assert score(clip(), sigma, in_memory).met


@pytest.mark.parametrize(("patch", "search"), [(3, 5), (5, 5), (7, 15), (9, 21)])
def test_nlmeans_keeps_its_strength_at_other_sizes(patch, search):
    def luma_psnr(effect):
        return clean.psnr(in_memory(clean.noisy(10), effect, clean.size))[0]

    clean = Clip(tuple(plane[:1] for plane in clip().planes))
    assert luma_psnr(f"nlmeans:10,patch={patch},search={search}") > luma_psnr("nlmeans:10") - 0.6


def test_deinterlace_is_as_good_as_bwdif():
    assert quality.deinterlace_score(clip(), in_memory).met


@pytest.mark.parametrize("size", [(640, 360), (256, 144)])
def test_scale_agrees_with_zscale(size):
    assert quality.scale_score(clip(), "lanczos", size, in_memory).met
