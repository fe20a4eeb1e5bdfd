from fractions import Fraction
from pathlib import Path

import pytest

from clproc.effects import presets
from clproc.effects.presets import load_preset, shipped_presets
from clproc.effects.recipe import read_recipe
from clproc.errors import UsageError
from clproc.media.options import OutputOptions
from tests.declared_effects import declare_effects
from tests.mutations import mutations

PRESET = """\
version = 1
description = "Caf\u00e9"  # a comment

[[effect]]
name = "stamp"
file = "logo.png"
x = "-2%"

[[effect]]
name = "label"
degrees = 90

[output]
ext = ".mp4"
codec = "libx264"
crf = 20
audio = "aac"
out-fps = 29.97
out_pix_fmt = "YUV420P10"
encoder-args = "-preset slow -metadata 'title=a b'"
"""
WRITING = OutputOptions(
    out_pix_fmt="yuv420p10le",
    out_fps=Fraction(30000, 1001),
    codec="libx264",
    crf=20,
    encoder_args=("-preset", "slow", "-metadata", "title=a b"),
    audio="aac",
)


@pytest.fixture
def save(tmp_path, monkeypatch):
    declare_effects(monkeypatch)
    monkeypatch.chdir(tmp_path)
    Path("looks").mkdir()
    Path("looks/logo.png").touch()

    def save(text=PRESET, name="looks/mine.toml"):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return "preset", name

    return save


@pytest.mark.parametrize(
    "text",
    [
        PRESET,
        "\ufeff" + PRESET.replace("\n", "\r\n"),
        PRESET.replace("name =", "Name =").replace("crf = 20", 'CRF = "20"'),
        PRESET.partition("encoder-args")[0]
        + 'encoder_args = ["-preset", "slow", "-metadata", "title=a b"]',
    ],
)
def test_a_preset_gives_steps_and_output_options(save, text):
    recipe = read_recipe([save(text)])
    stamp, label = recipe.steps()
    assert stamp.values["file"] == Path("looks/logo.png").absolute()
    assert stamp.values["x"].pixels(100) == -2
    assert label.values["degrees"] == "90"
    assert (recipe.writing({}), recipe.ext) == (WRITING, "mp4")
    assert load_preset("looks/mine.toml").description == "Caf\u00e9"


def test_an_override_replaces_a_missing_file_and_is_relative_to_the_working_folder(save):
    Path("looks/logo.png").rename("other.png")
    recipe = read_recipe([save()], ["stamp.file=other.png"])
    assert recipe.steps()[0].values["file"] == Path("other.png").absolute()


def test_later_presets_and_then_flags_win(save):
    recipe = read_recipe([save(), save('[output]\ncrf = 30\naudio = "none"', "later.toml")])
    writing = recipe.writing({"audio": "copy"})
    assert (writing.codec, writing.crf, writing.audio, recipe.ext) == ("libx264", 30, "copy", "mp4")


def test_lossless_and_lossy_settings_displace_each_other(save):
    assert read_recipe([save()]).writing({"lossless": True}) == OutputOptions(
        WRITING.out_pix_fmt, out_fps=WRITING.out_fps, lossless=True
    )
    lossless = read_recipe([save("[output]\nlossless = true")])
    assert lossless.writing({}).lossless
    assert lossless.writing({"crf": 18}) == OutputOptions(crf=18)
    with pytest.raises(UsageError, match="lossless output has no crf"):
        lossless.writing({"crf": 18, "lossless": True})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\nfuture = 1", "version 2.*upgrade clproc"),
        ('version = "one"', "must be 1"),
        ('[[effects]]\nname = "label"', "did you mean 'effect'"),
        ('[effect]\nname = "label"', "double brackets"),
        ("[[effect]]\namount = 1", "number 1 needs a name"),
        ('[[effect]]\nname = "unsharpen"', "did you mean 'unsharp'"),
        ('[[effect]]\nname = "sharpen"\namount = 9', "sharpen: amount must be .* from 0 to 4"),
        ('[[effect]]\nname = "stamp"\nfile = "gone.png"', "no file 'looks/gone.png'"),
        ("[[effect]]\nname = sharpen", "line 2.*\n'name = sharpen'; text goes in quotes"),
        ('[[effect]]\nfile = "C:\\looks"', "line 2.*\n.*backslashes"),
        ("[output]\ncrf =\xa020", "line 2.*\n.*xa0"),
        ("[output]\ncodek = 1", "did you mean 'codec'"),
        ("[output]\nout-fps = 1\nout_fps = 2", "out_fps is given twice"),
        ('[output]\next = "../x"', "ext must be an extension"),
        ("", "empty"),
        (PRESET.encode("utf-16"), "save the preset as UTF-8"),
    ],
)
def test_a_bad_preset_is_named(save, text, message):
    with pytest.raises(UsageError, match=f"^looks/mine.toml: .*{message}"):
        read_recipe([save(text)]).steps()


def test_a_bare_name_is_a_shipped_preset(save, monkeypatch):
    save()
    monkeypatch.setattr(presets, "data_folder", lambda name: Path("looks"))
    assert load_preset("mine").ext == "mp4"
    with pytest.raises(UsageError, match="unknown preset 'mime'; did you mean 'mine'"):
        load_preset("mime")
    with pytest.raises(UsageError, match=r"mine\.toml: cannot read the preset: No such file"):
        load_preset("mine.toml")


@pytest.mark.parametrize("name", shipped_presets())
def test_shipped_presets_are_valid(name):
    assert load_preset(name).description
    assert read_recipe([("preset", name)]).steps()


def test_any_bytes_give_a_recipe_or_a_clear_error(save):
    errors = []
    for data in mutations([PRESET.encode()], 1500, 3):
        try:
            read_recipe([save(data)]).steps()
        except UsageError as error:
            errors.append(str(error))
    assert 0 < len(errors) < 1500
    assert all(error.startswith("looks/mine.toml: ") for error in errors)


@pytest.mark.parametrize("line", ["x = -0", "x=-0 # flush\r", 'x = "-0"', "x = -0.0"])
def test_minus_zero_is_the_far_edge_with_or_without_quotes(tmp_path, line):
    (tmp_path / "a=-0,b.png").touch()
    text = f'[[effect]]\nname = "overlay"\nfile = "a=-0,b.png"\n{line}\ny = 0\n'
    (tmp_path / "p.toml").write_text(text)
    values = load_preset(str(tmp_path / "p.toml")).requests[0].check().values
    assert values["x"].negative and not values["y"].negative
