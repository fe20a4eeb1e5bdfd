"""A row for each shipped preset: its chain on raw input, without the encoder."""

from benchmarks.clips import UHD
from benchmarks.effect_rows import PLACEBO_SDR, TONEMAP, effect_row, scalers
from benchmarks.row import Row, cpu, in_rgb, placebo

_WEB_SIDES = "w={web.w}:h={web.h}"
_FILM_CURVES = "curves=all=0/0.03 0.25/0.21 0.75/0.79 1/0.97:blue=0/0.03 1/0.94:interp=pchip"

PRESETS = (
    Row("anaglyph", "-p anaglyph", effect_row("stereo3d").peers),
    Row("denoise", "-p denoise", effect_row("tdenoise").peers),
    Row(
        "film",
        "-p film",
        in_rgb(_FILM_CURVES, after="eq=saturation=0.88,vignette=dither=0,noise=c0s=6:c0f=t")[1:],
    ),
    Row("proxy", "-p proxy", scalers("proxy", "bicubic"), out_pix_fmt="yuv420p"),
    Row(
        "restore",
        "-p restore",
        cpu(
            *(f"bwdif=1:0,{denoiser},unsharp=7:7:0.4" for denoiser in ("hqdn3d", "atadenoise=s=5"))
        ),
        interlaced=True,
    ),
    Row("sharpen", "-p sharpen", effect_row("unsharp").peers),
    # A phone's 4K HDR, since 1080p SDR would pass through unchanged.
    Row(
        "web",
        "-p web",
        cpu(f"zscale={_WEB_SIDES}:f=lanczos,{TONEMAP}")
        + placebo(f"{_WEB_SIDES}:downscaler=lanczos:tonemapping=bt.2390:{PLACEBO_SDR}"),
        pix_fmt="yuv420p10le",
        out_pix_fmt="yuv420p",
        hdr=True,
        size=UHD,
    ),
)
