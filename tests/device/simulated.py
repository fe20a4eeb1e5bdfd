"""Runs small jobs for Oclgrind to watch: `python -m tests.device.simulated FORM PART`."""

import math
import sys
from dataclasses import replace

from clproc.device.runtime import cl
from clproc.media.fitting import with_pixel
from clproc.pipeline import run
from clproc.video.pixels import pixel_format
from tests.harness import device, prepared, process, random_frames, video_of
from tests.reference.catalog import references

# Odd, and wider than a vector and than a work-group.
SIZE = (43, 25)
CONVERSIONS = [
    ("yuv420p", "rgb24"),
    ("bgra", "yuva420p10le"),
    ("p010le", "nv21"),
    ("uyvy422", "yuv411p"),
    ("yuv444p16le", "yuyv422"),
    ("ya8", "rgba64le"),
    ("rgb48le", "gray"),
    ("yuv420p", "yuv420p"),
]


def announce(case):
    """Oclgrind's diagnostics follow on the same stream."""
    print(f"case {case}", file=sys.stderr, flush=True)


def keep_every_buffer():
    """Oclgrind gives a freed buffer's address to the next, and then misjudges what is set in it."""
    allocate, kept = cl.Buffer, []

    def keeping(*arguments, **options):
        kept.append(allocate(*arguments, **options))
        return kept[-1]

    cl.Buffer = keeping


def effects(form):
    for name, known in references().items():
        announce(name)
        video = video_of(*known.fitting(*SIZE), **known.tags)
        process(video, random_frames(video, 1 + known.whole_clip), known.effect(), form=form)


def formats(form):
    for before, after in CONVERSIONS:
        announce(f"{before} to {after}")
        video, output = video_of(*SIZE, before), video_of(*SIZE, after)
        wanted = {"pixel": output.pixel, "range": output.range}
        process(video, random_frames(video), form=form, output=wanted, dither=True)
    for size, order in [((1, 1), "progressive"), (SIZE, "tff")]:
        announce(f"{size} {order}")
        video = video_of(*size, field_order=order)
        process(video, random_frames(video), "unsharp", "gblur:9", "scale:19x13", form=form)
    # Whole blocks, where a CPU's kernels test no edge, and a last tile that is too narrow for that.
    for size in [(44, 36), (260, 4)]:
        announce(size)
        video = video_of(*size)
        process(video, random_frames(video), "rotate:270", form=form)
        process(video, random_frames(video), "levels:0.1", "unsharp", "scale:50x6", form=form)


def floats(form):
    for pix_fmt in ("gbrapf32le", "rgbf32le"):
        video = replace(video_of(*SIZE, pix_fmt), peak=8.0)
        frames = random_frames(video)
        frames[0]["g"][0, :2] = math.nan, math.inf
        for chain in ["tonemap", "scale:19x13", "boxblur:9", "colorspace:transfer=srgb"]:
            announce(f"{pix_fmt} {chain}")
            process(video, frames, chain, form=form)
    announce("to floats")
    video = video_of(*SIZE, "yuva420p")
    output = vars(with_pixel(video, pixel_format("gbrapf32le")))
    process(video, random_frames(video), form=form, output=output)


def on_codes(form):
    """Oclgrind's compiler is Clang too, and so can stand in for PoCL's."""
    device(form).target = replace(device(form).target, native_clang=True)
    for size, pix_fmt in [((150, 134), "yuv420p"), ((43, 37), "gray10le"), ((9, 7), "gray")]:
        video = video_of(*size, pix_fmt, chroma_loc="center")
        for chain in ["rotate:90", "rotate:270", "rotate:180 median", "pad:280x140,x=6 dilate:2"]:
            announce(f"{size} {chain}")
            job = prepared(video, random_frames(video), *chain.split(), form=form)
            assert job.plan.target.on_codes
            run.execute(job)


def short_buffer(form):
    video = video_of(*SIZE)
    job = prepared(video, random_frames(video), "unsharp", "unsharp", form=form)
    job.plan.temps[0].size -= 4
    run.execute(job)


def skipped_pass(form):
    video = video_of(*SIZE)
    job = prepared(video, random_frames(video), "unsharp", "unsharp", form=form)
    launches = job.plan.segments[0].launches
    launches[:] = [launch for launch in launches if launch.name != "unsharp"]
    run.execute(job)


def no_barriers(form):
    program_text, video = run.program_text, video_of(*SIZE)
    run.program_text = lambda *arguments: "#define barrier(fence)\n" + program_text(*arguments)
    process(video, random_frames(video), "unsharp", form=form)


if __name__ == "__main__":
    form, part = sys.argv[1:]
    assert "Oclgrind" in device(form).name
    keep_every_buffer()
    globals()[part](form)
