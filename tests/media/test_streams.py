"""Inputs whose frames and tracks have facts of their own, or change on the way."""

import os
import re
import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from clproc.errors import ClprocError, UsageError
from clproc.media.decoding import probe, watchdog
from clproc.media.opening import plan_output
from clproc.media.options import OutputOptions
from clproc.messages import Messages
from tests.media.clips import (
    checksums,
    copy,
    ffmpeg,
    listing,
    make,
    opened,
    pattern,
    planes_for,
    read_all,
    sweep,
    times,
)

FILM = Fraction(24000, 1001)


def joined(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def sound(path, track=0):
    return np.frombuffer(ffmpeg("-i", path, f"-map 0:a:{track} -ac 1 -f f32le -").stdout, "<f4")


@pytest.mark.parametrize("name", ["a.mxf", "a.dv"])
def test_video_outlasts_its_audio(name, tmp_path):
    source = make(tmp_path / "in.mp4", pattern(1, size="720x576"), sweep(0.3), "-preset ultrafast")
    assert copy(source, tmp_path / name).frames == len(times(tmp_path / name)) == 25
    assert len(sound(tmp_path / name)) >= 48000 and not sound(tmp_path / name)[20000:].any()


@pytest.mark.parametrize("out", ["mp4", "mkv"])
@pytest.mark.parametrize("kind", ["ts", "m3u8", "ffconcat", "mp4.ffconcat", "mkv.ffconcat"])
@pytest.mark.parametrize("later", ["-ac 6", "-ac 2 -ar 44100"])
def test_audio_that_changes_is_converted_whole(later, kind, out, tmp_path):
    ext = kind[:3] if "." in kind else "ts"
    parts = [
        make(tmp_path / f"{n}.{ext}", pattern(1), sweep(1), "-c:v libx264 -c:a aac", options)
        for n, options in enumerate(["-ac 2", later])
    ]
    source = joined(tmp_path / f"in.{kind}", *parts)
    if kind == "m3u8":
        clips = "#EXTINF:1,\n0.ts\n#EXT-X-DISCONTINUITY\n#EXTINF:1,\n1.ts\n"
        source.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{clips}#EXT-X-ENDLIST\n")
    elif kind != "ts":
        source.write_text(f"ffconcat version 1.0\nfile 0.{ext}\nfile 1.{ext}\n")
    output = tmp_path / f"out.{out}"
    assert copy(source, output) == (50, [])
    samples = sound(output)
    assert abs(len(samples) / 48000 - 2.04) < 0.05 and samples[60000:90000].std() > 0.1
    assert ("5.1" if "6" in later else "stereo") in listing(output)
    with pytest.raises(UsageError, match="cannot be copied"):
        copy(source, tmp_path / "copied.mp4", audio="copy")


def test_a_playlists_files_may_count_time_differently_but_not_change_codec(tmp_path):
    for name, options in [("a", ""), ("b", "-video_track_timescale 600"), ("c", "-c:v mpeg4")]:
        make(tmp_path / f"{name}.mp4", pattern(0.4), options)
    (source := tmp_path / "in.ffconcat").write_text("ffconcat version 1.0\nfile a.mp4\nfile b.mp4")
    assert copy(source, tmp_path / "out.mp4") == (20, [])
    assert times(tmp_path / "out.mp4") == [Fraction(n, 25) for n in range(20)]
    source.write_text("ffconcat version 1.0\nfile a.mp4\nfile c.mp4")
    with pytest.raises(ClprocError, match=r"c\.mp4 has mpeg4 where"):
        copy(source, None)


def test_a_spliced_broadcast_keeps_its_audio_as_it_is_where_it_can(tmp_path):
    part = make(tmp_path / "part.ts", pattern(1), sweep(1), "-c:a ac3")
    copy(joined(tmp_path / "in.ts", part, part), output := tmp_path / "out.mkv")
    assert "Audio: ac3" in listing(output) and 1.9 < times(output, stream="a")[-1] < 2.05


def test_a_track_with_no_decoder_is_named_and_the_others_are_kept(tmp_path):
    both = "-map 0 -map 1 -map 1 -c:a:0 aac -c:a:1 alac"
    source = make(tmp_path / "in.mov", pattern(0.4), sweep(0.4), both)
    source.write_bytes(source.read_bytes().replace(b"alac", b"apac"))
    (warning,) = copy(source, output := tmp_path / "out.mp4").warnings
    assert "audio track 2" in warning
    assert checksums(output, stream="a")[:15] == checksums(source, stream="a:0")[:15]


@pytest.mark.parametrize("name", ["out.mp4", "out.webm", "out.mts"])
def test_tracks_that_are_named_after_their_speakers(name, tmp_path):
    split = "-filter_complex [1]pan=5.1|FL=c0|FR=0.5*c0|LFE=0.25*c0,channelsplit=5.1:FL+FR+LFE"
    source = make(tmp_path / "in.mov", pattern(0.4), sweep(0.4), split, "-map 0 -c:a pcm_s16le")
    copy(source, tmp_path / name)
    assert listing(tmp_path / name).count("mono") == 3
    levels = [sound(tmp_path / name, track).std() for track in range(3)]
    assert np.allclose(levels, [0.35, 0.175, 0.088], rtol=0.1)


@pytest.mark.parametrize("kind", ["ts", "vob", "flv"])
@pytest.mark.parametrize("late", ["video", "audio"])
def test_a_stream_that_begins_late_is_found(late, kind, tmp_path):
    video = f"-itsoffset 8 {pattern(2)}" if late == "video" else pattern(10)
    audio = f"-itsoffset 8 {sweep(2)}" if late == "audio" else sweep(10)
    coding = "-fps_mode passthrough" + " -c:v libx264" * (kind != "vob")
    source = make(tmp_path / f"in.{kind}", video, audio, coding, "-ar 44100")
    assert copy(source, output := tmp_path / "out.mkv") == (50 if late == "video" else 250, [])
    assert abs(times(output)[-1] - times(output, stream="a")[-1]) < 0.1


def test_audio_that_begins_beyond_the_search_is_kept(tmp_path):
    source = make(tmp_path / "in.ts", pattern(72, 2), "-itsoffset 70", sweep(2), "-c:v libx264")
    assert copy(source, output := tmp_path / "out.mkv").warnings == []
    assert abs(times(output, stream="a")[-1] - 72) < 0.1 and sound(output)[-48000:].std() > 0.1


@pytest.mark.parametrize("codec", ["pcm_s24le", "pcm_f32le", "alac"])
def test_lossless_audio_keeps_every_bit_where_its_gaps_would_be_filled(codec, tmp_path):
    source = make(tmp_path / "in.mkv", pattern(1), sweep(1), f"-c:a {codec}")
    copy(source, tmp_path / "out.mov")
    assert np.array_equal(sound(tmp_path / "out.mov"), sound(source))


def test_options_for_audio_are_obeyed(tmp_path):
    source = make(tmp_path / "in.mp4", pattern(2), sweep(2), "-ac 6 -b:a 400k")
    given = ("-ac", "2", "-b:a", "48k", "-af", "volume=0.1")
    copy(source, output := tmp_path / "out.mp4", encoder_args=given, start=Fraction(1))
    rate = re.search(r"aac.*stereo, fltp, (\d+) kb/s", listing(output))
    assert 35 < int(rate[1]) < 60 and len(sound(output)) < 50000
    assert 0 < sound(output).std() < 0.2 * sound(source).std()


def test_the_reel_name_is_kept(tmp_path):
    reel = "-timecode 01:00:00:00 -metadata:s:v reel_name=A001R1AB"
    source = make(tmp_path / "in.mov", pattern(0.2), reel)
    for name in ("out.mov", "out.mxf", "out.mkv"):
        copy(source, tmp_path / name)
        written = (tmp_path / name).read_bytes()
        assert "A001R1AB".encode("utf-16be" if "mxf" in name else "ascii") in written


@pytest.fixture
def narrow_then_wide(tmp_path):
    white = "-f lavfi -i color=white:s=96x64:d=1 -c:v mpeg2video -q 2"
    parts = [make(tmp_path / f"{n}.ts", white, f"-aspect {n}") for n in ("1.3333", "1.7778")]
    return joined(tmp_path / "in.ts", *parts)


def test_a_trim_has_the_shape_of_its_own_frames(narrow_then_wide):
    with opened(narrow_then_wide, messages := Messages(), start=Fraction("1.2")) as source:
        assert source.format.sar * 96 / 64 == Fraction(16, 9)
        assert len(read_all(source)) == 20 and messages.warnings == []


def test_a_change_of_shape_gets_bars(narrow_then_wide, tmp_path):
    sizes = ("48x64", "96x64")
    flat = "-f lavfi -i color=white:s={}:d=1 -c:v libx264"
    parts = [make(tmp_path / f"{size}.ts", flat.format(size)) for size in sizes]
    turning = joined(tmp_path / "turning.ts", *parts)
    for path, width, rows in [(narrow_then_wide, 96, 48), (turning, 48, 32)]:
        with opened(path, messages := Messages()) as source:
            frames = [np.frombuffer(data, np.uint8)[: width * 64] for _, data in read_all(source)]
        lit = [(frame.reshape(64, width) > 200).all(axis=1).sum() for frame in frames]
        assert lit == [64] * 25 + [rows] * 25 and frames[-1][0] == 16
        assert len(messages.warnings) == 1 and "bars" in messages.warnings[0]


def test_a_change_of_matrix_and_range_is_converted(tmp_path):
    tags = ["-colorspace bt709 -color_range tv", "-colorspace smpte170m -color_range pc"]
    orange = "-f lavfi -i color=0xE08020:s=64x48:d=0.4,format=rgb24 -pix_fmt yuv420p -c:v libx264"
    parts = [make(tmp_path / f"{n}.ts", orange, each) for n, each in enumerate(tags)]
    with opened(joined(tmp_path / "in.ts", *parts)) as source:
        first, *_, last = (np.frombuffer(data, np.uint8) for _, data in read_all(source))
    assert np.abs(first.astype(int) - last).max() <= 1


@pytest.mark.parametrize("kind", ["vob", "mkv", "m2v"])
def test_soft_telecine_is_film(kind, tmp_path):
    stream = bytearray(make(tmp_path / "film.m2v", pattern(2.002, FILM), "-bf 0").read_bytes())
    pictures = 0
    for header in re.finditer(b"\0\0\1[\xb3\xb5]", bytes(stream)):
        at = header.end()
        if stream[at - 1] == 0xB3:
            stream[at + 3] = stream[at + 3] & 0xF0 | 4  # 30000/1001
        elif stream[at] >> 4 == 1:
            stream[at + 1] &= ~8  # not a progressive sequence
        elif stream[at] >> 4 == 8:
            stream[at + 3] = stream[at + 3] & ~0x82 | (0x82, 0, 2, 0x80)[pictures % 4]
            pictures += 1
    (source := tmp_path / "dvd.m2v").write_bytes(stream)
    if kind != "m2v":
        source = make(tmp_path / f"dvd.{kind}", "-fflags +genpts -i", source, "-c copy")
    for name in ("out.avi", "out.mp4", "out.y4m"):
        assert copy(source, tmp_path / name) == (48, [])
        assert times(tmp_path / name) == [n / FILM for n in range(48)]


ZERO_TAILS = {
    "a.mp4": "-movflags +faststart",
    "fragments.mp4": "-movflags +frag_keyframe+empty_moov -g 10",
    "a.mov": "-c:v prores -movflags +faststart",
    "raw.mov": "-c:v v210 -movflags +faststart",
    "a.mkv": "",
    "live.webm": "-live 1 -c:v libvpx -cluster_time_limit 200",
    "a.ts": "-c:v libx264",
    "a.mpg": "-q:v 2",
    "a.avi": "-q:v 2",
    "a.flv": "-q:v 2",
    "a.wmv": "-q:v 2",
    "a.mxf": "-q:v 2",
    "a.nut": "-c:v ffv1",
    "a.ivf": "-c:v libvpx -an",
    "a.264": "-an",
}


@pytest.mark.parametrize("name", ZERO_TAILS)
def test_an_interrupted_copy_is_truncated(name, tmp_path):
    noisy = "-vf noise=alls=30:allf=t"
    source = make(tmp_path / name, pattern(2), sweep(2), noisy, ZERO_TAILS[name])
    size = source.stat().st_size
    os.truncate(source, size * 6 // 10)
    os.truncate(source, size)
    with pytest.raises(ClprocError, match=r"truncated.*--salvage"):
        copy(source, None)
    frames, (warning,) = copy(source, None, salvage=True)
    assert "truncated" in warning and (10 < frames < 50 or name == "raw.mov")


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mov", "-movflags +faststart"), ("a.mkv", "-live 1"), ("a.avi", ""), ("a.mxf", "")],
)
def test_silence_at_the_end_is_no_interrupted_copy(name, options, tmp_path):
    silence = "-f lavfi -i anullsrc=r=48000:d=1.5 -c:a pcm_s16le"
    assert copy(make(tmp_path / name, pattern(1), silence, options), None) == (25, [])


@pytest.mark.parametrize("keep", [0, 200])
@pytest.mark.parametrize("trim", [{"start_frame": 2}, {"start_frame": 2, "frames": 8}])
@pytest.mark.parametrize("kind", ["png", "jpg"])
def test_a_broken_still_fails_a_trim_that_reaches_it(kind, trim, keep, tmp_path):
    ffmpeg(pattern(0.48), sequence := tmp_path / f"f_%04d.{kind}")
    os.truncate(tmp_path / f"f_0008.{kind}", keep and 900 if kind == "jpg" else keep)
    with pytest.raises(ClprocError, match="--salvage"):
        copy(sequence, None, **trim)
    assert copy(sequence, None, start_frame=2, frames=3) == (3, [])


@pytest.mark.parametrize("how", ["renamed", "rewritten"])
def test_an_input_that_is_replaced_meanwhile_is_an_error(how, tmp_path):
    source, other = (make(tmp_path / f"{n}.mkv", pattern(n), sweep(n)) for n in (1, 2))
    with opened(source) as reading:
        frames = read_all(reading)
        output = str(tmp_path / "out.mkv")
        plan = plan_output(output, reading.format, reading, OutputOptions(), False, Messages())
        other.rename(source) if how == "renamed" else source.write_bytes(other.read_bytes())
        sink = plan.open(reading.time_base)
        sink.write(0, frames[0][0], planes_for(reading.format))
        with pytest.raises(ClprocError, match="replaced or changed"):
            sink.finish(reading.end_time())
        sink.abort()
    assert not os.path.exists(output)


@pytest.mark.parametrize(("number", "matrix"), [(8, "ycgco"), (10, "bt2020c"), (14, "ictcp")])
def test_matrices_that_swscale_lacks_are_read(number, matrix, tmp_path):
    plain = make(tmp_path / "plain.mp4", pattern(0.2))
    retagged = f"-c copy -bsf:v h264_metadata=matrix_coefficients={number}"
    source = make(tmp_path / "in.mp4", "-display_rotation 90 -i", plain, retagged)
    turned = make(tmp_path / "turned.mp4", "-display_rotation 90 -i", plain, "-c copy")
    copy(source, tmp_path / "out.mkv", lossless=True)
    with opened(tmp_path / "out.mkv") as result, opened(turned) as wanted:
        assert result.format.matrix == matrix
        assert [d for _, d in read_all(result)] == [d for _, d in read_all(wanted)]


@pytest.mark.parametrize(("profile", "compatibility"), [(5, 0), (8, 4)])
def test_dolby_vision_with_no_base_is_refused(profile, compatibility, tmp_path):
    x265 = "-c:v libx265 -pix_fmt yuv420p10le -x265-params log-level=error -color_trc arib-std-b67"
    data = make(tmp_path / "a.mp4", pattern(0.2), x265).read_bytes()
    # The box of a bit rate is of no use, and has room for the record.
    record = bytes([1, 0, profile << 1, 0x0D, compatibility << 4]).ljust(12, b"\0")
    at = data.rindex(b"btrt")
    (source := tmp_path / "b.mp4").write_bytes(data[:at] + b"dvcC" + record + data[at + 16 :])
    if profile == 8:
        assert copy(source, None).frames == 5
        return
    with pytest.raises(ClprocError, match=r"Dolby Vision.*profile 5"):
        copy(source, None)
    with opened(source) as described:
        assert described.describe()["side_data"] == ["Dolby Vision metadata"]


def with_captions(path):
    """A pop-on caption from 0.8 s to 1.6 s, in MPEG-2's user data."""
    codes = [b"\x14\x20", b"\x14\x70", b"HE", b"LL", b"O!"]
    pairs = dict(enumerate(codes, 5)) | {20: b"\x14\x2f", 40: b"\x14\x2c"}
    stream = make(path.with_suffix(".m2v"), pattern(2), "-bf 0").read_bytes()
    head, *frames = re.split(b"(?=\0\0\1\1)", stream)
    for number, frame in enumerate(frames):
        pair = bytes(b | 0x80 * (b.bit_count() % 2 == 0) for b in pairs.get(number, b"\0\0"))
        head += b"\0\0\1\xb2GA94\3\x41\xff\xfc" + pair + b"\xff" + frame
    path.with_suffix(".m2v").write_bytes(head)
    return make(path, "-fflags +genpts -i", path.with_suffix(".m2v"), "-c copy")


@pytest.mark.parametrize("out", ["mp4", "mkv", "webm"])
@pytest.mark.parametrize(
    ("options", "cue"),
    [({}, (0.8, 1.6)), ({"start": Fraction(1)}, (0, 0.6)), ({"fps": Fraction(50)}, (0.4, 0.8))],
)
def test_closed_captions_become_subtitles(options, cue, out, tmp_path):
    warnings = copy(with_captions(tmp_path / "in.ts"), tmp_path / f"a.{out}", **options).warnings
    text = ffmpeg("-copyts -i", tmp_path / f"a.{out}", "-map 0:s -f srt -").stdout.decode()
    (shown,) = re.findall(r"00:00:0(\d),(\d+) --> 00:00:0(\d),(\d+)\s.*HELLO!", text)
    assert (float(".".join(shown[:2])), float(".".join(shown[2:]))) == cue
    assert not any("closed captions" in warning for warning in warnings)


def test_a_dpx_that_an_older_ffmpeg_marked_linear_is_not(tmp_path):
    source = make(tmp_path / "a.dpx", pattern(0.04), "-pix_fmt rgb48le")
    data = bytearray(source.read_bytes())
    data[801:803] = 2, 2
    for creator, transfer in [(b"Lavc60.31.102", "bt709"), (b"A compositor ", "linear")]:
        data[160:173] = creator
        source.write_bytes(data)
        with opened(source) as result:
            assert result.format.transfer == transfer


def box(kind, *parts):
    body = b"".join(parts)
    return struct.pack(">I", len(body) + 8) + kind + body


def tiled_avif(path, tiles):
    """Two pictures of 64x64 side by side, of which 120x60 is shown."""
    coded = []
    for tile in tiles:
        with av.open(tile) as container:
            config = container.streams.video[0].cctx.extradata
            coded.append(bytes(next(container.demux())))
    items, full = [*coded, struct.pack(">4B2H", 0, 0, 0, 1, 120, 60)], bytes(4)
    head = box(b"ftyp", b"avif", full, b"avifmif1miaf")
    places = np.cumsum([len(head) + 8, *map(len, items)])
    kinds = enumerate([b"av01", b"av01", b"grid"], 1)
    extents = (struct.pack(">3H2I", n + 1, 0, 1, places[n], len(items[n])) for n in range(3))
    sizes = (box(b"ispe", full, struct.pack(">2I", *size)) for size in [(64, 64), (120, 60)])
    colour = box(b"colr", b"nclx", struct.pack(">3HB", 12, 13, 6, 0x80))
    owners = b"\0\1\3\1\x83\4", b"\0\2\3\1\x83\4", b"\0\3\2\2\4"
    meta = box(
        b"meta",
        full,
        box(b"hdlr", full, full, b"pict", bytes(13)),
        box(b"pitm", full, b"\0\3"),
        box(b"iloc", full, b"\x44\0\0\3", *extents),
        box(b"iinf", full, b"\0\3", *(box(b"infe", b"\2\0\0\0\0%c\0\0%s\0" % k) for k in kinds)),
        box(b"iref", full, box(b"dimg", struct.pack(">4H", 3, 2, 1, 2))),
        box(
            b"iprp",
            box(b"ipco", *sizes, box(b"av1C", config), colour),
            box(b"ipma", full, b"\0\0\0\3", *owners),
        ),
    )
    path.write_bytes(head + box(b"mdat", *items) + meta)
    return path


def luma(path):
    with opened(path) as source:
        ((_, data),), video = read_all(source), source.format
    return video, np.frombuffer(data, np.uint8)[: video.plane_bytes[0]].reshape(video.height, -1)


def test_a_tiled_picture_is_read_whole(tmp_path):
    tags = "setparams=range=pc:color_primaries=smpte432:color_trc=iec61966-2-1:colorspace=6"
    tiles = [
        make(tmp_path / f"{n}.avif", pattern(0.04, size="64x64"), f"-vf {n},{tags} -cpu-used 8")
        for n in ("hflip", "vflip")
    ]
    video, whole = luma(tiled_avif(tmp_path / "a.avif", tiles))
    assert np.array_equal(whole, np.hstack([luma(tile)[1] for tile in tiles])[:60, :120])
    assert (video.range, video.primaries, video.transfer) == ("pc", "smpte432", "iec61966-2-1")


def test_an_animated_avif_gives_every_frame(tmp_path):
    source = make(tmp_path / "a.avif", pattern(0.2), "-cpu-used 8")
    assert copy(source, tmp_path / "out.y4m") == (5, [])
    assert checksums(tmp_path / "out.y4m") == checksums(source, stream="V:1")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mpd", "-c:v libx264 -g 10 -seg_duration 0.4 -use_template 0"),
        ("a.jxl", "-frames:v 1"),
        ("hqx.mov", "-c:v dnxhd -profile:v dnxhr_hqx -pix_fmt yuv422p10le"),
        ("hqx.mxf", "-c:v dnxhd -profile:v dnxhr_hqx -pix_fmt yuv422p10le"),
        ("upside-down.avi", "-c:v rawvideo -pix_fmt bgr24 -flipped_raw_rgb 1"),
        ("cropped.mkv", "-bsf:v h264_metadata=crop_left=2"),
    ],
)
def test_what_pyav_alone_would_not_read_as_ffmpeg_does(name, options, tmp_path):
    source = make(tmp_path / name, pattern(0.8, size="256x128"), options)
    with opened(source) as reading:
        got = b"".join(data for _, data in read_all(reading))
    same = f"-pix_fmt {reading.format.pixel.name} -f rawvideo -"
    assert got == ffmpeg("-i", source, same).stdout


@pytest.mark.parametrize("is_spliced", [False, True])
def test_a_large_recording_is_sought_only_if_its_clock_is_steady(is_spliced, tmp_path, monkeypatch):
    part = make(tmp_path / "part.ts", pattern(4 if is_spliced else 8), "-c:v libx264 -g 20")
    source = joined(tmp_path / "in.ts", *[part] * (1 + is_spliced))
    monkeypatch.setattr(probe, "_QUICKLY_READ_BYTES", 0)
    with opened(source) as whole, opened(source, start=Fraction(6), frames=3) as trimmed:
        assert whole.probe.track.can_seek != is_spliced and whole.duration == 8
        assert [d for _, d in read_all(trimmed)] == [d for _, d in read_all(whole)[150:153]]


def test_an_input_that_hangs_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(watchdog, "STALL_SECONDS", 1)
    make(tmp_path / "a.ts", pattern(2))
    os.mkfifo(tmp_path / "never.ts")
    (source := tmp_path / "in.ffconcat").write_text(
        "ffconcat version 1.0\nfile a.ts\nfile never.ts"
    )
    threads = set(watchdog.threading.enumerate())
    with pytest.raises(ClprocError, match="has given nothing for 1 s"):
        copy(source, None)
    (tmp_path / "never.ts").write_bytes(b"")
    for abandoned in set(watchdog.threading.enumerate()) - threads:
        abandoned.join()


def test_closed_captions_stay_inside_a_transport_streams_video(tmp_path):
    source = with_captions(tmp_path / "in.ts")
    output = tmp_path / "out.ts"
    assert copy(source, output).warnings == []
    reading = "-f lavfi -i movie={}[out+subcc] -map 0:s -f srt -"
    before, after = (ffmpeg(reading.format(path)).stdout for path in (source, output))
    assert b"HELLO!" in before and after == before
    (warning,) = copy(source, tmp_path / "other.ts", codec="mpeg2").warnings
    assert "closed captions" in warning


@pytest.mark.parametrize("name", ["a.pgm", "a.tif", "a.mkv"])
def test_untagged_grey_is_full_range(name, tmp_path):
    source = make(tmp_path / name, pattern(0.04), "-pix_fmt gray", "-c:v ffv1" * ("mkv" in name))
    with opened(source) as reading:
        assert reading.format.range == "pc"


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libvpx"), ("a.avi", "mjpeg")])
def test_frames_that_the_demuxer_loses_are_damage(name, codec, tmp_path):
    source = make(tmp_path / name, pattern(2), f"-c:v {codec}")
    with av.open(source) as container:
        victim = list(container.demux())[20]
    data = bytearray(source.read_bytes())
    start = victim.pos - 4 if name == "a.webm" else victim.pos + 300
    data[start : start + 200] = bytes(200) if name == "a.webm" else b"\xff\0" * 100
    source.write_bytes(data)
    (warning,) = copy(source, None).warnings
    assert "damaged" in warning


def test_a_playlist_that_lacks_a_segment_is_truncated(tmp_path):
    source = make(tmp_path / "a.m3u8", pattern(1.2), "-g 10 -hls_time 0.4 -hls_list_size 0")
    (tmp_path / "a1.ts").unlink()
    with pytest.raises(ClprocError, match=r"a1\.ts is missing"):
        copy(source, None)


@pytest.mark.parametrize("first", ["-an", "-c:a ac3", "-c:a mp2"])
def test_aac_that_follows_silence_or_another_codec(first, tmp_path):
    parts = [
        make(tmp_path / f"{n}.ts", pattern(2), sweep(2), "-c:v libx264", audio)
        for n, audio in enumerate([first, "-c:a aac"])
    ]
    copy(joined(tmp_path / "in.ts", *parts), output := tmp_path / "out.mp4")
    heard, wanted = sound(output)[-48000:], sound(parts[1])[-48000:]
    spectra = (np.abs(np.fft.rfft(samples)) for samples in (heard, wanted))
    assert abs(len(sound(output)) / 48000 - 4) < 0.1 and np.corrcoef(*spectra)[0, 1] > 0.9


def test_a_spliced_blu_ray_stream_keeps_its_pcm(tmp_path):
    part = make(tmp_path / "a.m2ts", pattern(1), sweep(1), "-c:v libx264 -ac 2 -c:a pcm_bluray")
    copy(joined(tmp_path / "in.m2ts", part, part), output := tmp_path / "out.m2ts")
    assert "pcm_bluray" in listing(output) and abs(len(sound(output)) - 96000) < 500


def test_a_turn_that_the_video_states_once_holds(tmp_path):
    turn = "-bsf:v h264_metadata=display_orientation=insert:rotate=90"
    plain = make(tmp_path / "plain.mp4", pattern(0.4))
    source = make(tmp_path / "in.mp4", "-i", plain, "-c copy", turn)
    assert copy(source, tmp_path / "out.y4m").warnings == []
    assert checksums(tmp_path / "out.y4m") == checksums(plain, after="-vf transpose=cclock")


def test_a_bad_frame_of_hqx_moves_no_other(tmp_path):
    hqx = "-c:v dnxhd -profile:v dnxhr_hqx -pix_fmt yuv422p10le"
    source = make(tmp_path / "a.mov", pattern(1, size="256x128"), hqx)
    with opened(source) as whole, av.open(source) as container:
        wanted, start = read_all(whole), list(container.demux())[5].pos
    data = source.read_bytes()
    source.write_bytes(data[:start] + bytes(50) + data[start + 50 :])
    with opened(source, messages := Messages()) as damaged:
        assert read_all(damaged) == wanted[:5] + wanted[6:] and "damaged" in messages.warnings[0]
