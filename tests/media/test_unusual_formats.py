"""Inputs whose format or tags need more than a plain decode."""

import struct

import av
import numpy as np
import pytest

from clproc.errors import ClprocError
from tests.media.clips import (
    checksums,
    copy,
    ffmpeg,
    make,
    opened,
    pattern,
    read_all,
)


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


@pytest.mark.parametrize("name", ["a.pgm", "a.tif", "a.mkv"])
def test_untagged_grey_is_full_range(name, tmp_path):
    source = make(tmp_path / name, pattern(0.04), "-pix_fmt gray", "-c:v ffv1" * ("mkv" in name))
    with opened(source) as reading:
        assert reading.format.range == "pc"
