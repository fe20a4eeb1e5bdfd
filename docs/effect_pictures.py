"""A before-and-after picture of each effect's example, from the sample clip."""

import subprocess
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from PIL import Image

from clproc.device.context import Device
from clproc.effects.catalog import all_effects
from clproc.effects.chain import parse_effect
from clproc.effects.declare import Effect
from clproc.media.ffmpeg.process import executable
from clproc.media.memory import MemoryDestination, MemorySource
from clproc.messages import Messages
from clproc.pipeline.compiling import apply_chain, plan_for
from clproc.pipeline.display import displayed
from clproc.pipeline.engine import Engine
from clproc.pipeline.run import Prepared, execute
from clproc.plan.picture import Picture
from clproc.video.format import VideoFormat, untagged
from clproc.video.pixels import pixel_format

_CLIP = Path(__file__).parents[1] / "samples" / "clip.mp4"
_VIDEO = untagged(320, 180, pixel_format("yuv420p"), Fraction(25)).tagged(matrix="bt709")
_FRAMES, _SHOWN = 25, 6
_GAP = 4

Frames = tuple[VideoFormat, list[bytes]]


@dataclass(frozen=True)
class Scene:
    """An input that gives an effect something to do."""

    caption: str = ""
    filters: str = "null"
    """For ffmpeg. They keep the clip's size."""
    effects: tuple[str, ...] = ()


_NOISY = Scene("Noise was added to the input.", effects=("grain:10,chroma=6",))
_EYES = "split[a][b];[a]crop=160:180:20:0[l];[b]crop=160:180:26:0[r];[l][r]hstack"
_SCENES = {
    "nlmeans": _NOISY,
    "tdenoise": _NOISY,
    "bilateral": Scene(_NOISY.caption, effects=("grain:6",)),
    "deband": Scene("The input's luma was cut to steps of 5.", "lutyuv=y=round(val/5)*5"),
    "deinterlace": Scene("The input was interlaced.", "tinterlace=interleave_top"),
    "stereo3d": Scene("The input holds two views, side by side.", _EYES),
    "colorspace": Scene("The result is shown as a player that ignores the new tags would show it."),
    "tonemap": Scene(
        "The input was made PQ, and is shown as a player with no HDR would show it.",
        effects=("colorspace:bt2020,primaries=bt2020,transfer=pq",),
    ),
}


def scene_of(effect: Effect) -> Scene:
    return _SCENES.get(effect.name, Scene())


def _decoded(filters: str) -> Frames:
    command = [executable(), "-v", "error", "-i", str(_CLIP), "-vf", filters]
    command += ["-frames:v", str(_FRAMES), "-f", "rawvideo", "-"]
    data, size = subprocess.check_output(command), _VIDEO.frame_bytes
    return _VIDEO, [data[start : start + size] for start in range(0, len(data), size)]


def _processed(frames: Frames, effects: tuple[str, ...], device: Device) -> Frames:
    source, chain = MemorySource(*frames), [parse_effect(text) for text in effects]
    picture = apply_chain(Picture.read(source.format), chain, source.duration, Messages())
    plan = plan_for(source.format, picture, picture.video, True, device.target)
    result = MemoryDestination(picture.video)
    execute(Prepared(source, result, plan, device))
    return result.format, result.data


def _panel(frames: Frames, device: Device) -> Image.Image:
    """Colour tags are ignored: obeying them would hide what a conversion does."""
    video, data = frames
    plain = replace(video, matrix="bt709", primaries="bt709", transfer="bt709")
    box = _VIDEO.width, _VIDEO.height
    return Image.fromarray(displayed(plain, data[_SHOWN], box, device, Messages()))


def write_pictures(folder: Path) -> None:
    device = Engine("auto", Messages()).device
    folder.mkdir(exist_ok=True)
    for stale in folder.glob("*.jpg"):
        stale.unlink()
    for effect in all_effects().values():
        scene = scene_of(effect)
        before = _processed(_decoded(scene.filters), scene.effects, device)
        after = _processed(before, (f"{effect.name}:{effect.example}".removesuffix(":"),), device)
        left, right = _panel(before, device), _panel(after, device)
        sheet = Image.new("RGB", (left.width + _GAP + right.width, left.height), "white")
        sheet.paste(left)
        sheet.paste(right, (left.width + _GAP, (left.height - right.height) // 2))
        sheet.save(folder / f"{effect.name}.jpg", quality=55, optimize=True)
