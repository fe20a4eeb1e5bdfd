from fractions import Fraction

import click
import pytest

from clproc.cli import options
from clproc.cli.groups import Command
from clproc.errors import UsageError
from clproc.media.options import InputOptions


@click.command(cls=Command)
@options.chain_options
@options.input_options
@options.output_options
@options.device_option
def command(**groups):
    return groups


def parse(line):
    return command.main(line.split(), standalone_mode=False)


def test_nothing_said_leaves_everything_to_the_input_and_the_presets(monkeypatch):
    monkeypatch.delenv("CLPROC_DEVICE", raising=False)
    assert parse("") == {
        "chain": options.ChainText((), ()),
        "reading": InputOptions(),
        "output_flags": {},
        "device": "auto",
    }


def test_effects_and_presets_keep_their_order():
    chain = parse("-p a -e b --set x --effect=c -pd --codec -e -e f")["chain"]
    assert [f"{kind[0]}{text}" for kind, text in chain.parts] == ["pa", "eb", "ec", "pd", "ef"]
    assert chain.overrides == ("x",)


def test_input_options_are_normalised():
    reading = parse(
        "--size 4x2 --pix-fmt P010 --fps 59.94 --matrix 2020 --range full --primaries Rec709"
        " --transfer PQ --chroma-loc Center --sar 10:11 --field-order bb --start 1:00.5"
        " --frames 3 --salvage"
    )["reading"]
    assert reading == InputOptions(
        *((4, 2), "p010le", Fraction(60000, 1001), "bt2020nc", "pc", "bt709", "smpte2084"),
        *("center", Fraction(10, 11), "bff", Fraction(121, 2)),
        frames=3,
        salvage=True,
    )


def test_only_the_output_flags_given_are_passed_on():
    assert parse("--crf 0 --lossless --out-pix-fmt yuvj420p --encoder-args -an")[
        "output_flags"
    ] == {
        "crf": 0,
        "lossless": True,
        "out_pix_fmt": "yuvj420p",
        "encoder_args": ("-an",),
    }


def test_the_device_flag_beats_the_environment(monkeypatch):
    monkeypatch.setenv("CLPROC_DEVICE", "cpu")
    assert (parse("")["device"], parse("--device 1")["device"]) == ("cpu", "1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--size 20000x2", "--size must be WxH, each from 1 to 16384"),
        ("--pix-fmt yuv402p", "--pix-fmt: unknown pixel format"),
        ("--matrix bt708", "--matrix: unknown matrix 'bt708'; did you mean 'bt709'"),
        ("--out-fps 0", "--out-fps must be a rate"),
        ("--start 1 --start-frame 1", "not both"),
        ("--duration 1 --frames 1", "not both"),
        ("--duration 0", "above 0"),
        ("--encoder-args 'a", "No closing quotation"),
    ],
)
def test_errors_name_the_flag(line, message):
    with pytest.raises(UsageError, match=message):
        parse(line)
