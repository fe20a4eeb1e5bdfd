"""Decides whether a GPU's decoders take an input, and hands back to software where they fail."""

import math
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial

from clproc.cores import usable_cores
from clproc.media.decoding import cuda, nvdec
from clproc.media.decoding.cuda import Gpu, HardwareFailure
from clproc.media.decoding.demuxer import Faults, video_packets
from clproc.media.decoding.probe import Probe
from clproc.media.decoding.software import Frame, frames_from
from clproc.media.decoding.stretches import cut, decode_in_stretches
from clproc.media.streams import DecoderChoice
from clproc.video.format import VideoFormat
from clproc.video.pixels import PIXEL_FORMATS
from clproc.video.storage import Storage

_STORED_AS = {"yuv420p": "nv12", "yuvj420p": "nv12", "yuv420p10le": "p010le"}
# Pixels a second for one of an H200's engines, and for one core of its host.
_ENGINE_RATES = {"h264": 1.5e9, "hevc": 2.8e9}
_CORE_RATE = 0.12e9
# To open the driver and close it again, and to make and destroy each decoder.
_START_SECONDS, _DECODER_SECONDS = 0.3, 0.11
# Below this, handing a frame over costs about as much as decoding it.
_LEAST_PIXELS = 1280 * 720
_MOST_BYTES_AHEAD = 8 << 30
_LEAST_FRAMES_AHEAD = 8
_WORTH_REGISTERING_BYTES = 1 << 30


@dataclass(frozen=True)
class Hardware:
    gpu: Gpu
    shape: nvdec.Shape
    storage: Storage
    width: int
    """Stretches that are decoded at once."""
    ahead: int
    registers_slots: bool


def plan_hardware(probe: Probe, frames: int, choice: DecoderChoice) -> Hardware:
    """Raises with the reason if software is to decode."""
    shape, storage = _shape(probe)
    pixels = shape.width * shape.height * frames
    # Among many jobs the start is paid once, and each core that is saved serves another job.
    in_software = math.inf if choice.is_shared else pixels / _CORE_RATE / usable_cores()
    is_auto = choice.decoder == "auto"
    if is_auto and (shape.width * shape.height < _LEAST_PIXELS or in_software < _START_SECONDS):
        raise HardwareFailure("the clip is too small to gain from a GPU's decoder")
    cuda.check_installed()
    pci_bus = choice.nvidia_bus()
    if is_auto and pci_bus is None:
        raise HardwareFailure("the device is no NVIDIA GPU")
    gpu = cuda.open_gpu(pci_bus)
    engines = nvdec.count_engines(gpu, shape)
    alone = pixels / _ENGINE_RATES[shape.codec]
    fastest = round(math.sqrt(alone / _DECODER_SECONDS) / (2 if choice.is_shared else 1))
    width = max(min(engines, fastest), 1)
    if is_auto and _START_SECONDS + width * _DECODER_SECONDS + alone / width > in_software:
        raise HardwareFailure("the CPU is faster")
    room = min(gpu.free_bytes() // 4, _MOST_BYTES_AHEAD) // (8 if choice.is_shared else 1)
    ahead = max(room // (width * shape.frame_bytes) * (width > 1), _LEAST_FRAMES_AHEAD)
    registers = choice.has_pinned_slots() and frames * shape.frame_bytes > _WORTH_REGISTERING_BYTES
    return Hardware(gpu, shape, storage, width, ahead, registers)


def is_turned_by_gpu(probe: Probe, video: VideoFormat, choice: DecoderChoice) -> bool:
    """A GPU turns all that it could have decoded, so a chain rounds alike with each decoder."""
    with suppress(HardwareFailure):
        is_even = video.width % 2 == video.height % 2 == 0
        _, storage = _shape(replace(probe, format=video))
        return any(storage.turn) and is_even and choice.nvidia_bus() is not None
    return False


def _shape(probe: Probe) -> tuple[nvdec.Shape, Storage]:
    track, framing = probe.track, probe.framing
    if track.codec not in nvdec.CODECS or probe.decoded_as not in _STORED_AS:
        raise HardwareFailure(f"a GPU is not used for {track.codec} in {probe.decoded_as}")
    if not track.is_timed or track.container == "avi":
        raise HardwareFailure("its frames have no times to be put in order by")
    if probe.format.interlaced or probe.has_pulldown or any(framing.crop) or framing.tilt:
        raise HardwareFailure("a GPU is not used for interlaced, cropped or tilted video")
    storage = Storage(PIXEL_FORMATS[_STORED_AS[probe.decoded_as]], framing.turn)
    stored = storage.of(probe.format)
    return nvdec.Shape(track.codec, stored.width, stored.height, stored.pixel.depth), storage


def hardware_frames(
    probe: Probe,
    hardware: Hardware,
    start: int | None,
    faults: Faults,
    gave_up: Callable[[str], None],
) -> Generator[Frame]:
    """The same frames as `frames_from` gives."""
    track, decode = probe.track, partial(nvdec.decode_stretch, hardware.gpu, hardware.shape)
    try:
        with closing(video_packets(track, start, faults)) as packets:
            stretches = cut(packets, track.codec, probe.first if start is None else start)
            sizes = hardware.width, hardware.ahead
            with closing(
                decode_in_stretches(stretches, decode, track.input.name, *sizes)
            ) as frames:
                for unit, surface in frames:
                    start = unit.time + 1
                    yield Frame(surface, unit.time, track.shown_for(unit.duration))
        return
    except HardwareFailure as failure:
        gave_up(str(failure))
    finally:
        hardware.gpu.trim()
    yield from frames_from(track, start, faults)
