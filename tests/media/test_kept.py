"""Pixels, times and tags come through ffmpeg's containers as they went in."""

import random
import re
from fractions import Fraction

import pytest

from clproc.errors import UsageError
from clproc.media.ffmpeg import formats
from clproc.media.ffmpeg.containers import CONTAINERS
from clproc.video.colour_tags import TAG_VALUES
from clproc.video.pixels import PIXEL_FORMATS
from tests.media.clips import (
    checksums,
    copy,
    corpus,
    decoded,
    ffmpeg,
    length,
    listing,
    make,
    opened,
    pattern,
    plan,
    read_all,
    sweep,
    times,
)

MILLISECOND = Fraction(1, 1000)
UNEVEN = "-vf settb=1/90000,setpts=N*3000+gte(N\\,3)*20000+gte(N\\,7)*777 -fps_mode passthrough"


@pytest.mark.parametrize("path", corpus("video") + corpus("y4m"))
def test_lossless_gives_the_same_pixels_and_times(path, tmp_path):
    output = tmp_path / "out.mkv"
    # The few long clips in HD would take most of the suite's time.
    frames = 12 if path.name in ("video_starts_1s_late.mp4", "hdr10_av1.mp4") else 1000
    copy(path, output, lossless=True, **({"frames": frames} if frames == 12 else {}))
    decoder = "-c:v libvpx-vp9" if "alpha" in path.name else ""
    before, after = decoded(path, before=decoder, after=f"-frames:v {frames}"), decoded(output)
    assert [frame.checksum for frame in after] == [frame.checksum for frame in before]
    zero = before[0].time if path.suffix == ".ts" or frames == 12 else 0
    assert all(
        abs(a.time - zero - b.time) <= MILLISECOND / 2 for a, b in zip(before, after, strict=True)
    )


@pytest.mark.parametrize("kind", ["mp4", "mov", "mkv", "webm"])
def test_uneven_times_and_a_long_last_frame_are_kept(kind, tmp_path):
    long_last = "-bf 0 -bsf:v setts=duration=if(eq(N\\,9)\\,45000\\,DURATION)"
    source = make(tmp_path / "in.mp4", pattern(0.4), UNEVEN, "-enc_time_base 1/90000", long_last)
    before = decoded(source)
    assert before[-1].duration == Fraction(1, 2)
    copy(source, output := tmp_path / f"out.{kind}")
    after = decoded(output)
    tolerance = 0 if kind in ("mp4", "mov") else MILLISECOND / 2
    assert all(abs(a.time - b.time) <= tolerance for a, b in zip(before, after, strict=True))
    assert after[-1].duration == Fraction(1, 2)
    assert length(output) == length(source)


@pytest.mark.parametrize("rate", ["24000/1001", "60000/1001", "30"])
def test_a_rate_survives_the_milliseconds_of_matroska(rate, tmp_path):
    source = make(tmp_path / "in.mkv", pattern(1, rate))
    copy(source, tmp_path / "out.mp4")
    assert times(tmp_path / "out.mp4") == [n / Fraction(rate) for n in range(len(times(source)))]
    assert copy(source, tmp_path / "out.y4m").warnings == []
    assert f" F{Fraction(rate).numerator}:".encode() in (tmp_path / "out.y4m").read_bytes()[:80]


@pytest.mark.parametrize("late", ["video", "audio"])
@pytest.mark.parametrize(("kind", "out"), [("mp4", "mkv"), ("mkv", "mp4"), ("ts", "mp4")])
def test_the_offset_between_audio_and_video_is_kept(late, kind, out, tmp_path):
    video, audio = ("-itsoffset 0.52" * (late == each) for each in ("video", "audio"))
    source = tmp_path / f"in.{kind}"
    make(source, video, pattern(), audio, sweep(), "-fps_mode passthrough -c:v libx264 -c:a ac3")
    copy(source, output := tmp_path / f"out.{out}")
    offsets = [times(path)[-1] - times(path, stream="a")[-1] for path in (source, output)]
    assert abs(offsets[0]) > 0.4
    assert abs(offsets[0] - offsets[1]) <= MILLISECOND


def test_a_broadcast_whose_clock_jumps_stays_in_step(tmp_path):
    parts = [
        make(tmp_path / f"{start}.ts", pattern(2), sweep(2), f"-output_ts_offset {start}")
        for start in (5000, 100)
    ]
    (source := tmp_path / "in.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert copy(source, output := tmp_path / "out.mkv").frames == 100
    assert 3.9 < times(output)[-1] < 4.1
    assert abs(times(output)[-1] - times(output, stream="a")[-1]) < 0.08


def test_times_that_go_back_are_joined_with_a_warning(tmp_path):
    source = tmp_path / "in.mkv"
    part = make(tmp_path / "part.mkv", pattern(2), "-c:v ffv1 -live 1").read_bytes()
    source.write_bytes(part + part[part.index(b"\x1f\x43\xb6\x75") :])
    (warning,) = copy(source, tmp_path / "out.mp4").warnings
    assert "jump back" in warning
    assert times(tmp_path / "out.mp4") == [Fraction(n, 25) for n in range(100)]


def test_a_sink_without_times_gets_each_frame_once_and_a_warning(tmp_path):
    source = make(tmp_path / "in.mp4", pattern(0.4), UNEVEN)
    (warning,) = copy(source, tmp_path / "out.y4m").warnings
    assert "varies" in warning
    assert checksums(tmp_path / "out.y4m") == checksums(source)


def _sendable_to_ffv1():
    names = re.search(rb"pixel formats: (.*)", ffmpeg("-h encoder=ffv1").stdout)[1].decode().split()
    return [name for name in names if name in PIXEL_FORMATS and not re.search("440p1|f32", name)]


def test_every_format_of_ffv1_comes_back_exactly_at_an_odd_size(tmp_path):
    for name in _sendable_to_ffv1():
        pixel = PIXEL_FORMATS[name]
        source = tmp_path / f"{name}.yuv"
        ffmpeg(pattern(0.04, size="34x18"), f"-s 35x19 -pix_fmt {name} -f rawvideo", source)
        copy(source, tmp_path / f"{name}.mkv", size=(35, 19), pix_fmt=pixel.name, lossless=True)
        back = ffmpeg("-i", tmp_path / f"{name}.mkv", f"-pix_fmt {name} -f rawvideo -").stdout
        assert back == source.read_bytes(), name


@pytest.mark.parametrize("size", [(1, 1), (1, 5), (3, 3), (17, 3), (17, 17), (19, 401), (1001, 8)])
def test_lossless_takes_tiny_and_thin_frames(size, tmp_path):
    data = random.Random(1).randbytes(sum(PIXEL_FORMATS["yuv420p"].plane_bytes(*size)))
    (tmp_path / "in.yuv").write_bytes(data)
    copy(tmp_path / "in.yuv", tmp_path / "out.mkv", size=size, lossless=True)
    assert ffmpeg("-i", tmp_path / "out.mkv", "-f rawvideo -").stdout == data


def test_every_format_that_ffmpeg_decodes_has_a_nearest_one_as_deep():
    for line in ffmpeg("-pix_fmts").stdout.decode().split("-----")[1].splitlines():
        if line.startswith("I"):
            _, name, components, _, depths = line.split()
            pixel = formats.nearest(name)
            assert pixel.depth >= min(max(map(int, depths.split("-"))), 16), name
            assert len(pixel.channels) >= int(components), name
            if formats.same_samples(name):
                assert depths == "-".join([str(pixel.depth)] * len(pixel.channels)), name


@pytest.mark.parametrize(
    "name",
    ["pal8", "monob", "bgr0", "gray16be", "rgb48be", "ya16be", "yuv422p10be", "x2rgb10le"],
)
def test_other_decoder_formats_lose_nothing(name, tmp_path):
    codec = {"x2rgb10le": "-c:v r210", "bgr0": "-c:v ffv1", "yuv422p10be": "-c:v rawvideo"}
    source = tmp_path / "in.nut"
    make(source, pattern(0.04), f"-vf format={name}", codec.get(name, "-c:v png"))
    with opened(source) as decoder:
        ((_, data),) = read_all(decoder)
        (raw := tmp_path / "raw").write_bytes(data)
        reading = f"-f rawvideo -s 64x48 -pix_fmt {decoder.format.pixel.name}"
    wide = f"-pix_fmt {decoder.format.pixel.name}"
    assert checksums(raw, before=reading, after=wide) == checksums(source, after=wide)


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv", "lossless.mkv"])
def test_tags_are_kept_and_change_no_pixel(output, tmp_path):
    tags = {"matrix": "bt2020nc", "range": "pc", "primaries": "bt2020", "transfer": "bt470bg"}
    tags |= {"chroma_loc": "topleft", "sar": Fraction(40, 33), "field_order": "bff"}
    source = make(tmp_path / "in.y4m", pattern(0.2))
    exact = {"lossless": True} if "lossless" in output else {"encoder_args": ("-crf", "1")}
    assert copy(source, tmp_path / output, **tags, **exact).warnings == []
    text = listing(tmp_path / output)
    assert "color_range:pc color_space:bt2020nc color_primaries:bt2020 color_trc:bt470bg" in text
    assert "cl:topleft sar:40/33 s:64x48 i:B" in text
    with opened(tmp_path / output) as result, opened(source) as original:
        assert {tag: getattr(result.format, tag) for tag in tags} == tags
        pairs = zip(read_all(result)[0][1], read_all(original)[0][1], strict=True)
        assert max(abs(a - b) for a, b in pairs) <= (0 if "lossless" in output else 3)


def test_ffmpeg_takes_every_tag_value_and_prints_it_alike(tmp_path):
    source = make(tmp_path / "in.y4m", pattern(0.04))
    tags = ("matrix", "primaries", "transfer")
    for n in range(max(len(TAG_VALUES[tag]) for tag in tags)):
        values = {tag: TAG_VALUES[tag][n % len(TAG_VALUES[tag])] for tag in tags}
        copy(source, tmp_path / f"{n}.mkv", lossless=True, **values)
        with opened(tmp_path / f"{n}.mkv") as result:
            assert {tag: getattr(result.format, tag) for tag in tags} == values


@pytest.mark.parametrize(("output", "codec"), [("a.mkv", "prores"), ("a.mpg", None)])
def test_full_range_is_converted_where_it_cannot_be_tagged(output, codec, tmp_path):
    source = make(tmp_path / "in.y4m", pattern(0.04), "-color_range pc")
    assert plan(source, tmp_path / "a.mp4")[0].range == "pc"
    assert plan(source, tmp_path / output, codec=codec)[0].range == "tv"


def test_untagged_video_stays_untagged(tmp_path):
    source = make(tmp_path / "in.y4m", pattern(0.2))
    copy(source, tmp_path / "out.mp4")
    assert "color_space:unknown color_primaries:unknown" in listing(tmp_path / "out.mp4")


@pytest.mark.parametrize(("output", "options"), [("a.mp4", {}), ("a.mkv", {"lossless": True})])
def test_hdr10_metadata_is_kept(output, options, tmp_path):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    x265 = f"-x265-params master-display={display}:max-cll=1000,400:transfer=smpte2084"
    source = make(tmp_path / "in.mp4", pattern(0.2), "-c:v libx265 -pix_fmt yuv420p10le", x265)
    assert copy(source, tmp_path / output, **options).warnings == []
    text = listing(tmp_path / output)
    assert "r(0.6800,0.3200) g(0.2650,0.6900) b(0.1500 0.0600) wp(0.3127, 0.3290)" in text
    assert "min_luminance=0.005000, max_luminance=1000.000000" in text
    assert "MaxCLL=1000, MaxFALL=400" in text
    assert any("HDR10" in warning for warning in copy(source, tmp_path / "a.y4m").warnings)


@pytest.mark.parametrize(
    "turn", ["-display_rotation 90", "-display_hflip", "-display_rotation 180"]
)
def test_rotation_and_mirroring_are_applied_once(turn, clip, tmp_path):
    source = make(tmp_path / "in.mp4", turn, "-i", clip, "-t 0.3 -c copy")
    copy(source, tmp_path / "out.mkv", lossless=True)
    upright = checksums(tmp_path / "out.mkv")
    assert upright == checksums(source) != checksums(source, before="-noautorotate")
    assert "Display Matrix" not in listing(tmp_path / "out.mkv")


def test_alpha_in_webm_is_read_and_written(tmp_path):
    source = make(tmp_path / "in.webm", pattern(0.2), "-vf format=yuva420p,lutyuv=a=128")
    copy(source, tmp_path / "out.webm")
    with opened(tmp_path / "out.webm") as result:
        assert result.format.pixel.name == "yuva420p"
        assert set(read_all(result)[0][1][-64 * 48 :]) <= {127, 128, 129}
    assert plan(source, tmp_path / "out.mov")[0].pixel.name == "yuva444p10le"
    video, (warning,) = plan(source, tmp_path / "out.mp4")
    assert video.pixel.name == "yuv420p" and "loses alpha" in warning


@pytest.mark.parametrize(
    ("pixel", "output", "wanted"),
    [
        ("rgb24", "a.mp4", ("yuv444p", "tv")),
        ("yuv411p", "a.mp4", ("yuv422p", "tv")),
        ("nv12", "a.mp4", ("yuv420p", "tv")),
        ("yuv420p16le", "a.mp4", ("yuv420p10le", "tv")),
        ("yuv420p", "a%d.png", ("rgb24", "pc")),
        ("yuv420p", "a%d.tif", ("rgb24", "pc")),
        ("yuv420p10le", "a%d.png", ("rgb48le", "pc")),
        ("gray", "a%d.png", ("gray", "pc")),
        ("yuv420p", "a%d.jpg", ("yuv420p", "pc")),
        ("uyvy422", "a.y4m", ("yuv422p", "tv")),
        ("rgb48le", "a.y4m", ("yuv444p16le", "tv")),
    ],
)
def test_the_device_is_asked_for_what_the_encoder_takes(pixel, output, wanted, tmp_path):
    source = tmp_path / f"in_16x16_{pixel}.yuv"
    source.write_bytes(bytes(sum(PIXEL_FORMATS[pixel].plane_bytes(16, 16))))
    video, warnings = plan(source, tmp_path / output)
    assert (video.pixel.name, video.range) == wanted
    assert bool(warnings) == (video.pixel.planar() != PIXEL_FORMATS[pixel].planar())


@pytest.mark.parametrize("kind", sorted(CONTAINERS.keys() - {".dv"}))
def test_every_kind_of_output_can_be_written_and_read(kind, tmp_path):
    is_still = CONTAINERS[kind].muxer == "image2"
    output = tmp_path / f"out{kind}"
    pixel = plan(make(tmp_path / "a.y4m", pattern(0.04)), output)[0].pixel.name
    source = tmp_path / "in.nut"
    make(
        source, pattern(0.4), sweep(0.4), f"-vf noise=alls=40:allf=t -c:v rawvideo -pix_fmt {pixel}"
    )
    count = copy(source, output, **({"frames": 1} if is_still else {})).frames
    with opened(output) as result:
        assert len(read_all(result)) == count == (1 if is_still else 10)
        assert bool(result.describe()["streams"]) == bool(CONTAINERS[kind].audio)


def test_dv_is_read_and_written(tmp_path):
    source = make(tmp_path / "in.dv", pattern(0.2), "-target ntsc-dv -vf setfield=bff")
    copy(source, tmp_path / "out.dv")
    with opened(tmp_path / "out.dv") as result:
        assert (result.format.pixel.name, result.format.field_order) == ("yuv411p", "bff")
        assert result.format.rate == Fraction(30000, 1001)


@pytest.mark.parametrize(
    ("output", "options", "words"),
    [
        ("a.mp4", {"codec": "nope"}, "no video encoder 'nope'"),
        ("a.mp4", {"codec": "aac"}, "no video encoder 'aac'"),
        ("a.webm", {"codec": "h264"}, "cannot hold h264"),
        ("a.mp4", {"crf": 99}, "from 0 to 51"),
        ("a.mov", {"codec": "prores", "crf": 9}, "has no --crf"),
        ("a.mp4", {"lossless": True}, "use .mkv"),
        ("a.mkv", {"lossless": True, "codec": "h264"}, "leave out --codec"),
        ("a.mkv", {"lossless": True, "audio": "aac"}, "never makes audio lossy"),
        ("a.mp4", {"audio": "nope"}, "no audio encoder"),
        ("a.webm", {"audio": "copy"}, "cannot hold aac"),
        ("a.mp4", {"out_pix_fmt": "yuv420p16"}, "try --out-pix-fmt yuv420p10le"),
        ("a.mp4", {"out_fps": Fraction(10**6)}, "out of range"),
        ("a.y4m", {"crf": 18}, "uncompressed"),
        ("a.txt", {}, "what kind of file"),
    ],
)
def test_what_cannot_be_done_is_refused_beforehand(output, options, words, clip, tmp_path):
    with pytest.raises(UsageError, match=words):
        plan(clip, tmp_path / output, **options)
    assert not list(tmp_path.iterdir())


def test_an_odd_size_is_refused_with_the_remedy(tmp_path):
    source = make(tmp_path / "in.y4m", pattern(0.04), "-s 63x47")
    with pytest.raises(UsageError, match="crop:62x46 or -e pad:64x48"):
        plan(source, tmp_path / "out.mp4")
    copy(source, tmp_path / "out.webm")
    assert "63x47" in listing(tmp_path / "out.webm")


def test_an_odd_rotation_keeps_the_times(clip, tmp_path):
    tilted = make(tmp_path / "tilted.mp4", "-display_rotation 30 -i", clip, "-t 1 -c copy")
    copy(tilted, tmp_path / "out.mp4")
    assert times(tmp_path / "out.mp4") == times(tilted)


@pytest.mark.parametrize("name", ["out.mp4", "out.y4m", "out.yuv"])
def test_alpha_that_the_asked_format_lacks_is_named(tmp_path, name):
    source = make(tmp_path / "in.mkv", pattern(0.1), "-pix_fmt yuva420p -c:v ffv1")
    _, warnings = plan(source, tmp_path / name, out_pix_fmt="yuv420p")
    assert warnings == [f"{tmp_path / name} does not keep the input's alpha"]


@pytest.mark.parametrize("pixel", ["bgra", "yuva444p10le"])
def test_vp9_gets_alpha_in_the_one_format_that_it_encodes(tmp_path, pixel):
    source = make(tmp_path / "in.mkv", pattern(0.1), f"-pix_fmt {pixel} -c:v ffv1")
    assert plan(source, tmp_path / "out.webm")[0].pixel.name == "yuva420p"


def test_a_field_order_that_only_the_container_holds(tmp_path):
    source = make(tmp_path / "in.mkv", pattern(0.1), "-vf setfield=bff -c:v ffv1")
    assert copy(source, tmp_path / "out.mkv", codec="hevc").warnings == []
    with opened(tmp_path / "out.mkv") as written:
        assert written.format.field_order == "bff"
    assert "--field-order bff" in plan(source, tmp_path / "out.webm")[1][0]


def test_avi_does_not_delay_the_video(clip, tmp_path):
    copy(clip, tmp_path / "out.avi", frames=10)
    assert times(tmp_path / "out.avi")[0] == 0


def test_a_late_start_repeats_a_frame_only_for_audio_and_with_a_warning(tmp_path):
    late = make(tmp_path / "in.mkv", "-itsoffset 0.2", pattern(), sweep(), "-c:a pcm_s16le")
    assert copy(late, tmp_path / "silent.avi", audio="none").warnings == []
    assert len(times(tmp_path / "silent.avi")) == 25
    assert "repeats the first frame" in copy(late, tmp_path / "out.avi").warnings[0]
    assert len(times(tmp_path / "out.avi")) == 30


def test_the_reel_name_is_kept(tmp_path):
    reel = "-timecode 01:00:00:00 -metadata:s:v reel_name=A001R1AB"
    source = make(tmp_path / "in.mov", pattern(0.2), reel)
    for name in ("out.mov", "out.mxf", "out.mkv"):
        copy(source, tmp_path / name)
        written = (tmp_path / name).read_bytes()
        assert "A001R1AB".encode("utf-16be" if "mxf" in name else "ascii") in written
