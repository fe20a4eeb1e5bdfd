"""The effects reference follows the declarations. `make docs` renews it."""

from clproc.effects.catalog import all_effects
from docs.make_effects import PAGE, PICTURES, page


def test_the_text_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run `make docs`"


def test_each_effect_has_a_small_picture():
    pictures = list(PICTURES.glob("*.jpg"))
    assert {picture.stem for picture in pictures} == set(all_effects()), "run `make docs`"
    assert sum(picture.stat().st_size for picture in pictures) < 600_000
