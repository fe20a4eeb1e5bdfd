"""`deinterlace` follows each frame's own field order."""

import pytest

from clproc.cli.main import invoke
from tests.media.clips import checksums, make, pattern

CODECS = {"mpeg2video": "-q 2", "libx264": ""}


def part(folder, codec, order):
    fields = "" if order == "progressive" else f"-vf interlace={order} -flags +ildct+ilme"
    source = pattern(0.8, 50 if fields else 25)
    return make(folder / f"{order}.ts", source, fields, f"-c:v {codec}", CODECS[codec])


def deinterlaced(source, *arguments):
    output = source.with_name(f"{source.name}.y4m")
    assert invoke(["run", "-q", str(source), "-o", str(output), "-y", "-e", *arguments]) == 0
    return checksums(output)


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("kind", ["ts", "mkv"])
@pytest.mark.parametrize("orders", ["tff bff", "progressive tff", "bff progressive"])
def test_each_part_comes_out_as_it_does_alone(orders, kind, codec, tmp_path):
    parts = {order: part(tmp_path, codec, order) for order in orders.split()}
    source = tmp_path / "whole.ts"
    source.write_bytes(b"".join(path.read_bytes() for path in parts.values()))
    if kind == "mkv":
        source = make(tmp_path / "whole.mkv", "-i", source, "-c copy")
    wanted = []
    for order, path in parts.items():
        twice = [checksum for checksum in checksums(path) for _ in range(2)]
        wanted += twice if order == "progressive" else deinterlaced(path, "deinterlace:field")
    assert deinterlaced(source, "deinterlace:field") == wanted


def test_a_change_of_order_that_the_output_cannot_show_is_named(tmp_path, capsys):
    source = tmp_path / "whole.ts"
    parts = (part(tmp_path, "mpeg2video", order) for order in ("tff", "bff"))
    source.write_bytes(b"".join(path.read_bytes() for path in parts))
    assert invoke(["run", str(source), "-o", str(tmp_path / "a.mp4")]) == 0
    assert "add -e deinterlace" in capsys.readouterr().err
    assert invoke(["run", str(source), "-o", str(tmp_path / "b.mp4"), "-e", "deinterlace"]) == 0
    assert "warning" not in capsys.readouterr().err
