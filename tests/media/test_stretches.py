"""A clip that is decoded in stretches, or by a GPU, gives every frame once and in order."""

import random
from contextlib import closing, suppress
from fractions import Fraction
from functools import partial

import av
import numpy as np
import pytest

from clproc.media.decoding import cuda, hardware, nvdec, stretches
from clproc.media.decoding.cuda import HardwareFailure
from clproc.media.decoding.stretches import Output
from clproc.media.streams import DecoderChoice
from clproc.messages import Messages
from tests.media.clips import ffmpeg, make, opened, pattern, read_all

X264 = "-c:v libx264 -x264-params keyint=30:scenecut=0:b-adapt=0:bframes=3"
X265 = "-c:v libx265 -x265-params log-level=error:keyint=30:min-keyint=30:b-adapt=0:bframes=3"
CLIPS = {
    "closed.mp4": X264,
    "open.mp4": f"{X264}:open-gop=1",
    "open.mkv": f"{X264}:open-gop=1",
    "open.ts": f"{X264}:open-gop=1",
    "intra.mov": "-c:v libx264 -g 1 -pix_fmt yuvj420p",
    "one-key-frame.mp4": "-c:v libx264 -g 999 -sc_threshold 0",
    "refresh.mkv": f"{X264}:intra-refresh=1",
    "hevc-open.mp4": f"{X265}:open-gop=1 -pix_fmt yuv420p10le",
    "hevc-leading.mkv": f"{X265}:open-gop=0:radl=2",
}
SIZE = "208x146"


def in_software(gpu, shape, units):
    """Stands in for a GPU's decoder: a new one for each stretch, which knows only its units."""
    context = av.CodecContext.create(shape.codec, "r")
    for unit in [*units, None]:
        packet = unit and av.Packet(unit.data)
        if packet:
            packet.pts = unit.time
        with suppress(av.InvalidDataError):  # It lacks its references, and does not come out.
            for picture in context.decode(packet):
                yield Output(picture.pts, picture, not picture.is_corrupt)


class NoGpu:
    def enter(self): ...
    def trim(self): ...
    def free_bytes(self):
        return 0


@pytest.fixture(scope="module")
def gpu():
    """Opened before the count of descriptors is taken, since its driver keeps some."""
    try:
        found = cuda.open_gpu(None)
        nvdec.count_engines(found, nvdec.Shape("h264", 208, 146, 8))
    except HardwareFailure:
        return None
    return found


@pytest.fixture(params=["stand-in", "nvdec"])
def decoder(request, gpu, monkeypatch):
    """Gives the start of each stretch that is decoded."""
    starts = []
    if request.param == "nvdec" and gpu is None:
        pytest.skip("needs an NVIDIA GPU")
    if request.param == "stand-in":
        monkeypatch.setattr(cuda, "check_installed", lambda: None)
        monkeypatch.setattr(cuda, "open_gpu", lambda bus: NoGpu())
        monkeypatch.setattr(cuda.Downloader, "close", lambda self: None)
        monkeypatch.setattr(nvdec, "count_engines", lambda gpu, shape: 3)
    decode = in_software if request.param == "stand-in" else nvdec.decode_stretch

    def noting(gpu, shape, units):
        starts.append(units[0].time)
        return decode(gpu, shape, units)

    monkeypatch.setattr(nvdec, "decode_stretch", noting)
    monkeypatch.setattr(hardware, "_DECODER_SECONDS", 1e-9)  # As if the clip were long.
    yield starts
    while nvdec._Decoder._spares:  # Each holds descriptors.
        nvdec._Decoder._spares.pop().destroy()


def by_hardware(path, **options):
    """The frames with their times, what decoded them, and the warnings."""
    with opened(path, messages := Messages(), **options) as source:
        source.choose_decoder(DecoderChoice("hardware", False, lambda: None, lambda: False))
        return read_all(source), source.decoder, messages.warnings


def by_ffmpeg(path):
    """In the layout that a GPU gives."""
    with opened(path) as source:
        video = source.format
    data = ffmpeg("-i", path, "-fps_mode passthrough -f rawvideo -").stdout
    samples = np.frombuffer(data, f"u{video.pixel.sample_bytes}") << 6 * (video.pixel.depth > 8)
    frames = samples.reshape(-1, 6, video.width * video.height // 4)
    return [frame[:4].tobytes() + frame[4:].T.tobytes() for frame in frames]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stretches")

    def clip(name):
        path = folder / name
        return path if path.exists() else make(path, pattern(4.4, size=SIZE), CLIPS[name])

    return clip


@pytest.mark.parametrize("name", CLIPS)
def test_the_seams_lose_and_repeat_no_frame(name, clips, decoder):
    frames, said, warnings = by_hardware(clips(name))
    assert [data for _, data in frames] == by_ffmpeg(clips(name))
    with opened(clips(name)) as source:
        assert [time for time, _ in frames] == [time for time, _ in read_all(source)]
    assert "software" not in said and warnings == []
    assert len(decoder) == {"one-key-frame.mp4": 1, "refresh.mkv": 1, "intra.mov": 5}.get(name, 4)


@pytest.mark.parametrize("name", ["open.mp4", "open.ts", "hevc-open.mp4", "refresh.mkv"])
@pytest.mark.parametrize("first", [29, 30, 58, 61])
def test_a_trim_may_start_at_any_frame(name, first, clips, decoder):
    frames, said, warnings = by_hardware(clips(name), start_frame=first, frames=40)
    assert [data for _, data in frames] == by_ffmpeg(clips(name))[first:][:40]
    assert warnings == [] and ("software" not in said or name == "refresh.mkv")


def test_frames_that_an_edit_list_hides_stay_hidden(clips, decoder, tmp_path):
    source = make(tmp_path / "a.mp4", "-ss 1.5 -i", clips("open.mp4"), "-c copy")
    frames, said, _ = by_hardware(source)
    assert [data for _, data in frames] == by_ffmpeg(source) and "software" not in said


def test_damage_goes_to_software_and_is_named(clips, decoder, tmp_path):
    data = bytearray(clips("closed.mp4").read_bytes())
    with av.open(clips("closed.mp4")) as container:
        victim = list(container.demux())[65]
    start = victim.pos + victim.size // 2
    data[start : start + 60] = random.Random(1).randbytes(60)
    (source := tmp_path / "a.mp4").write_bytes(data)
    frames, said, (warning,) = by_hardware(source)
    wanted, got = by_ffmpeg(source), [data for _, data in frames]
    assert len(got) == 110 and got[:65] == wanted[:65] and got[90:] == wanted[90:]
    assert "then software" in said and "damaged" in warning


@pytest.mark.parametrize("frame", [29, 40])
def test_two_frames_at_one_time_are_both_kept(frame, decoder, tmp_path):
    doubled = f"-bf 0 -g 30 -sc_threshold 0 -bsf:v setts=ts=TS+eq(N\\,{frame})*DURATION"
    source = make(tmp_path / "a.mkv", pattern(2.4, size=SIZE), doubled)
    with opened(source) as software:
        wanted = [time for time, _ in read_all(software)]
    assert [time for time, _ in by_hardware(source)[0]] == wanted and len(wanted) == 60


def test_a_change_of_size_goes_to_software(decoder, tmp_path):
    parts = [make(tmp_path / f"{s}.ts", pattern(2, size=s), X264) for s in (SIZE, "416x292")]
    (source := tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames, said, (warning,) = by_hardware(source)
    assert len(frames) == 100 and [data for _, data in frames[:50]] == by_ffmpeg(parts[0])
    assert "then software" in said and "changes to 416x292" in warning


@pytest.mark.parametrize(
    ("options", "reason"),
    [("-pix_fmt yuv422p", "yuv422p"), ("-flags +ildct", "interlaced"), ("-c:v ffv1", "ffv1")],
)
def test_what_a_gpu_is_not_used_for_is_decoded_in_software(options, reason, tmp_path):
    frames, said, (warning,) = by_hardware(make(tmp_path / "a.mkv", pattern(0.2), options))
    assert len(frames) == 5 and said == "software" and reason in warning


def test_a_missing_driver_is_no_matter_unless_hardware_was_asked_for(clip, monkeypatch):
    monkeypatch.setattr(cuda, "check_installed", partial(cuda._library, "libnone.so.1"))
    monkeypatch.setattr(hardware, "_LEAST_PIXELS", 0)
    with opened(clip, messages := Messages()) as source:
        source.choose_decoder(DecoderChoice("auto", True, lambda: 1, lambda: True))
        assert len(read_all(source)) == 150 and messages.warnings == []
    assert "is not installed" in by_hardware(clip)[2][0]


def test_no_more_frames_are_held_than_were_allowed():
    made = []

    def decode(units):
        for unit in units:
            made.append(unit.time)
            yield Output(unit.time, Fraction(unit.time), True)

    def stretch(start):
        units = [stretches.Unit(time, 1, b"", False) for time in range(start, start + 50)]
        return stretches.Stretch(units, start, start + 50)

    cuts = map(stretch, range(0, 5000, 50))
    with closing(stretches.decode_in_stretches(cuts, decode, "a", width=3, ahead=4)) as frames:
        for taken in range(1, 200):
            assert next(frames)[1] == taken - 1
            assert len(made) - taken <= 3 * 4
