"""The benchmark covers everything that ships, and spells it as clproc does."""

from pathlib import Path

import pytest

from benchmarks.clips import HD, Shape, Store
from benchmarks.commands import Commands
from benchmarks.effect_rows import EFFECTS, GRADE, PARAMETERS
from benchmarks.machine import Machine
from benchmarks.preset_rows import PRESETS
from benchmarks.processes import CHECKOUT
from benchmarks.suites import SUITES
from clproc.effects.catalog import all_effects
from clproc.effects.presets import shipped_presets
from clproc.effects.recipe import read_recipe

ROWS = (GRADE, *EFFECTS, *PARAMETERS, *PRESETS)


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("work"), Path("footage.mp4"))
    return Commands(Machine("a CPU", "a driver", gpu=False), store)


def test_every_effect_and_preset_has_one_row():
    assert sorted(row.name for row in EFFECTS) == sorted(all_effects())
    assert sorted(row.name for row in PRESETS) == sorted(shipped_presets())


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_a_row_parses_and_has_distinct_peers(row, commands, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    shape = Shape(HD, row.pix_fmt)
    words = commands.chain(row, shape)
    kinds = [{"-e": "effect", "-p": "preset"}[flag] for flag in words[::2]]
    recipe = read_recipe(zip(kinds, words[1::2], strict=True))
    assert recipe.steps()
    if row in EFFECTS:
        assert words[1].partition(":")[0] == row.name

    assert any(peer.backend == "cpu" for peer in row.peers)
    assert len({peer.name for peer in row.peers}) == len(row.peers), "trials are kept by name"
    assert not any("{" in commands.fill(peer.work, row, shape) for peer in row.peers)


@pytest.mark.parametrize("gpu", [False, True])
@pytest.mark.parametrize("suite", SUITES)
def test_only_can_name_each_row(suite, gpu):
    names = [case.name for case in SUITES[suite](gpu)]
    assert names and len(set(names)) == len(names)
