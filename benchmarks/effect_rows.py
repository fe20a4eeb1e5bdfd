"""A row for each effect, and rows for their small and large parameters."""

from dataclasses import replace
from math import ceil

from benchmarks.row import Peer, Row, cpu, gpu, in_rgb, opencv, placebo

EQ = "eq=contrast=1.1:saturation=1.2"
UNSHARP = "unsharp=5:5:0.8"
TONEMAP = (
    "zscale=t=linear:p=709:npl=100,format=gbrpf32le,tonemap=hable:desat=0,zscale=t=709:m=709:r=tv"
)
PLACEBO_SDR = "colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv:peak_detect=0"
_PROCAMP = "-e procamp:contrast=1.1,saturation=1.2"
_PLACEBO_PROCAMP = "contrast=1.1:saturation=1.2"
_LUTYUV = "lutyuv=" + ":".join(
    f"{plane}=(val-(minval+maxval)/2)*{gain}+(minval+maxval)/2"
    for plane, gain in (("y", 1.1), ("u", 1.2), ("v", 1.2))
)
# A GPU peer that lacks a colour effect can apply it baked into a table, at any table's cost.
_BAKED = placebo("lut={lut33}:lut_type=native")
_POSTERIZE = ":".join(f"{channel}=round(val*4/maxval)*maxval/4" for channel in "rgb")
_LEVELS = ":".join(f"{channel}imin=0.1:{channel}imax=0.8" for channel in "rgb")
_LEVELS_CURVE = ":".join(f"{channel}=(val/maxval-0.1)/0.7*maxval" for channel in "rgb")
_SHARPEN = "0 -1 0 -1 5 -1 0 -1 0"
_EMBOSS = "-1 0 0 0 1 0 0 0 1"
_LUMA_ONLY = "threshold1=0:threshold2=0"
_LOGO = "null[video];movie=samples/logo.png,format=yuva420p{}[logo];[video][logo]{}=x=64:y=64"

GRADE = Row(
    "grade",
    f"{_PROCAMP} -e lut3d:{{lut33}} -e unsharp:0.8",
    in_rgb("lut3d={lut33}", EQ, UNSHARP)
    + placebo(f"{_PLACEBO_PROCAMP}:lut={{lut33}}:lut_type=native"),
)
"""libplacebo has no unsharp mask, so there the peer does less than clproc."""


def _gblur(sigma: int) -> Row:
    taps = 2 * ceil(3 * sigma) + 1
    vulkan = gpu(f"gblur_vulkan=sigma={sigma}:size={min(taps, 127)}")
    peers = cpu(f"gblur={sigma}") + opencv(f"gblur {sigma}") + vulkan
    return Row(f"gblur-{sigma}", f"-e gblur:{sigma}", peers)


def _lut3d(points: int) -> Row:
    file = f"{{lut{points}}}"
    peers = in_rgb(f"lut3d={file}") + placebo(f"lut={file}:lut_type=native")
    return Row(f"lut3d-{points}", f"-e lut3d:{file}", peers)


def scalers(size: str, kind: str = "lanczos") -> tuple[Peer, ...]:
    sides = f"w={{{size}.w}}:h={{{size}.h}}"
    scaler = "catmull_rom" if kind == "bicubic" else kind
    return (
        cpu(f"zscale={sides}:f={kind}", f"scale={sides}:flags={kind}")
        + gpu(f"scale_cuda={sides}:interp_algo={kind}")
        + placebo(f"{sides}:upscaler={scaler}:downscaler={scaler}:disable_linear=1:sigmoid=0")
    )


def _scale(name: str, size: str, kind: str = "lanczos") -> Row:
    return Row(name, f"-e scale:{{{size}}},filter={kind}", scalers(size, kind))


def _boxblur(radius: int) -> Row:
    peers = cpu(f"avgblur={radius}", f"boxblur={radius}:1") + opencv(f"boxblur {radius}")
    peers += gpu(f"avgblur_opencl={radius}", f"avgblur_vulkan=sizeX={radius}:sizeY={radius}")
    return Row(f"boxblur-{radius}", f"-e boxblur:{radius}", peers)


def _median(radius: int) -> Row:
    graphs = [f"median={radius}"] + ["removegrain=4"] * (radius == 1)
    return Row(f"median-{radius}", f"-e median:{radius}", cpu(*graphs) + opencv(f"median {radius}"))


def _morphology(effect: str, peer: str) -> Row:
    peers = cpu(f"{peer}={_LUMA_ONLY}") + opencv(effect) + gpu(f"{peer}_opencl={_LUMA_ONLY}")
    return Row(effect, f"-e {effect}", peers)


def _deinterlace(name: str, rate: str) -> Row:
    mode = f"mode=send_{rate}:parity=tff"
    peers = cpu(f"bwdif={mode}") + gpu(f"bwdif_cuda={mode}", f"bwdif_vulkan={mode}")
    return Row(name, f"-e deinterlace:{rate}", peers, interlaced=True)


def _convolution(*matrices: str) -> tuple[Peer, ...]:
    options = ":".join(f"{plane}m={matrix}" for plane, matrix in enumerate(matrices))
    return cpu(f"convolution={options}") + gpu(f"convolution_opencl={options}")


EFFECTS = (
    Row(
        "bilateral",
        "-e bilateral:2",
        cpu("bilateral=2:0.05:7")
        + opencv("bilateral 2")
        + gpu("bilateral_cuda=sigmaS=2:sigmaR=12:window_size=9"),
    ),
    replace(_boxblur(2), name="boxblur"),
    Row(
        "chromakey",
        "-e chromakey:lime",
        cpu("chromakey=lime:0.2:0.1") + gpu("chromakey_cuda=lime:0.2:0.1"),
        out_pix_fmt="yuva420p",
    ),
    Row("chromashift", "-e chromashift:x=2,y=2", cpu("chromashift=cbh=1:cbv=1:crh=1:crv=1")),
    Row(
        "colorspace",
        "-e colorspace:bt2020nc,primaries=bt2020",
        cpu("zscale=m=2020_ncl:p=2020", "colorspace=space=bt2020nc:primaries=bt2020:trc=bt709")
        + placebo("colorspace=bt2020nc:color_primaries=bt2020"),
    ),
    Row(
        "convolve",
        f"-e 'convolve:{_SHARPEN}'",
        _convolution(*[_SHARPEN] * 3) + opencv(f"convolve {_SHARPEN}"),
    ),
    Row("crop", "-e crop:{small}", cpu("crop={small.w}:{small.h}")),
    Row(
        "curves",
        "-e 'curves:0.25/0.17 0.75/0.85'",
        in_rgb("curves=all=0/0 0.25/0.17 0.75/0.85 1/1:interp=pchip")[1:] + _BAKED,
    ),
    Row("deband", "-e deband", cpu("deband") + placebo("deband=1")),
    _deinterlace("deinterlace", "frame"),
    _morphology("dilate", "dilation"),
    Row("edges", "-e edges", cpu("sobel=planes=1") + opencv("edges") + gpu("sobel_opencl=1")),
    _morphology("erode", "erosion"),
    # So long that every frame is part of it.
    Row("fade", "-e fade:3600", cpu("fade=in:d=3600")),
    Row("flip", "-e flip:h", cpu("hflip") + opencv("flip") + gpu("hflip_vulkan")),
    replace(_gblur(3), name="gblur"),
    Row(
        "grain",
        "-e grain:4",
        cpu("noise=c0s=8:c0f=t") + placebo("deband=1:deband_iterations=0:deband_grain=16"),
    ),
    Row("kernel", "-e kernel:samples/posterize.cl", in_rgb(f"lutrgb={_POSTERIZE}")[1:] + _BAKED),
    Row(
        "levels",
        "-e levels:0.1,white=0.8",
        in_rgb(f"colorlevels={_LEVELS}")[:2] + in_rgb(f"lutrgb={_LEVELS_CURVE}")[1:] + _BAKED,
    ),
    replace(_lut3d(33), name="lut3d"),
    replace(_median(1), name="median"),
    Row(
        "nlmeans",
        "-e nlmeans:4,patch=5,search=9",
        cpu("nlmeans=4:p=5:r=9")
        + opencv("nlmeans 4")
        + gpu("nlmeans_vulkan=4:p=5:r=9", "nlmeans_opencl=4:p=5:r=9"),
    ),
    Row(
        "overlay",
        "-e overlay:samples/logo.png,x=64,y=64",
        cpu(_LOGO.format("", "overlay")) + gpu(_LOGO.format(",hwupload", "overlay_cuda")),
    ),
    Row(
        "pad",
        "-e pad:{padded}",
        cpu("pad={padded.w}:{padded.h}:64:64")
        + opencv("pad 64")
        + gpu("pad_cuda={padded.w}:{padded.h}:64:64"),
    ),
    Row("procamp", _PROCAMP, cpu(EQ, _LUTYUV) + placebo(_PLACEBO_PROCAMP)),
    Row(
        "rotate",
        "-e rotate:90",
        cpu("transpose=clock")
        + opencv("rotate")
        + gpu("transpose_cuda=clock", "transpose_vulkan=clock"),
    ),
    _scale("scale", "small"),
    Row("stereo3d", "-e stereo3d:anaglyph", cpu("stereo3d=sbsl:arcd")),
    Row("tdenoise", "-e tdenoise:4", cpu("hqdn3d", "atadenoise=s=5")),
    Row(
        "tonemap",
        "-e tonemap:hable",
        cpu(TONEMAP) + placebo(f"tonemapping=hable:{PLACEBO_SDR}"),
        pix_fmt="yuv420p10le",
        out_pix_fmt="yuv420p",
        hdr=True,
    ),
    Row(
        "unsharp",
        "-e unsharp:0.8",
        cpu(UNSHARP) + opencv("unsharp 0.8") + gpu("unsharp_opencl=5:5:0.8"),
    ),
    Row("vignette", "-e vignette", cpu("vignette=dither=0")),
)

PARAMETERS = (
    *map(_gblur, (1, 2, 4, 5, 10, 30)),
    *map(_lut3d, (17, 33, 65)),
    _scale("scale-third", "third"),
    _scale("scale-up", "large"),
    _scale("scale-bicubic", "small", "bicubic"),
    _scale("scale-up-bilinear", "large", "bilinear"),
    _boxblur(20),
    _median(2),
    _deinterlace("deinterlace-field", "field"),
    Row("flip-v", "-e flip:v", cpu("vflip")),
    Row(
        "procamp-gamma",
        "-e procamp:gamma=1.2",
        cpu("eq=gamma=1.2") + opencv("gamma 1.2") + placebo("gamma=1.2"),
    ),
    Row("kernel-area", "-e kernel:samples/emboss.cl", _convolution(_EMBOSS)),
)


def effect_row(name: str) -> Row:
    return next(row for row in EFFECTS if row.name == name)
