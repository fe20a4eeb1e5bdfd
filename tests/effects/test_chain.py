import pickle
from pathlib import Path

import pytest

from clproc.effects.catalog import all_effects
from clproc.effects.chain import override, parse_effect, read_effect
from clproc.errors import UsageError
from tests.declared_effects import declare_effects
from tests.mutations import mutations


@pytest.fixture
def declared(tmp_path, monkeypatch):
    declare_effects(monkeypatch)
    monkeypatch.chdir(tmp_path)
    Path("mine.cl").write_text("gain Bias")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("sharpen", {"amount": 0.8, "sigma": 1}),
        ("sharpen:2", {"amount": 2, "sigma": 1}),
        ("sharpen,sigma=3", {"amount": 0.8, "sigma": 3}),
        ("Sharpen: Sigma = 3, amount=2,", {"amount": 2, "sigma": 3}),
        (r"label:C:\a b\c.cube,degrees=90", {"text": r"C:\a b\c.cube", "degrees": "90"}),
        ('label:"a,b=c",size=4x2', {"text": "a,b=c", "size": (4, 2)}),
        ('label:text=" say ""hi"", 2"', {"text": ' say "hi", 2', "size": None}),
        ("label:looks/a=b.cube", {"text": "looks/a=b.cube"}),
        ("stamp:mine.cl,edge-color=white", {"edge_color": (1, 1, 1)}),
        ("custom:mine.cl,gain=0.5", {"gain": 0.5, "Bias": 0}),
    ],
)
def test_spellings(declared, text, values):
    assert parse_effect(text).values.items() >= values.items()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sharpen:sigm=2", "sharpen: unknown parameter 'sigm'; did you mean 'sigma'"),
        ("sharpen:5", "sharpen: amount must be a number from 0 to 4, not '5'"),
        ("sharpen:0,5", "'5' needs a key"),
        ("sharpen:1,amount=2", "amount is given twice"),
        ("sharpen:Sigma=1,sigma=2", "sigma is given twice"),
        ("sharpen=1", "write sharpen:1"),
        ("sharpen:amount=", "amount must be"),
        ("stamp", "stamp: file is required"),
        ('label:"a,b', "quotes"),
        ("custom:mine.cl,gian=1", "did you mean 'gain'"),
        ("custom:mine.cl,gain=2", "gain must be a number from 0 to 1"),
    ],
)
def test_errors(declared, text, message):
    with pytest.raises(UsageError, match=message):
        parse_effect(text)


def test_an_override_changes_the_effect_that_it_counts_to(declared):
    requests = [read_effect(text) for text in ("sharpen:1", "label", "sharpen:2")]
    for assignment in ("sharpen.sigma=3", "sharpen.2.amount=4", 'label.text="a,b"'):
        requests = override(requests, assignment)
    first, label, second = (request.check().values for request in requests)
    assert (first, second) == ({"amount": 1, "sigma": 3}, {"amount": 4, "sigma": 1})
    assert label["text"] == "a,b"


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("sharpen.2.amount=1", "no sharpen number 2 in the chain, which is sharpen"),
        ("sharpen.0.amount=1", "no sharpen number 0"),
        ("label.text=a", "no label in the chain"),
        ("amount=1", "is not effect.key=value"),
        ("output.out_fps=25", "--out-fps"),
        ("sharpen.amont=1", "did you mean 'amount'"),
    ],
)
def test_a_bad_override(declared, assignment, message):
    with pytest.raises(UsageError, match=message):
        override([read_effect("sharpen")], assignment)[0].check()


def test_a_misspelt_effect_gets_a_suggestion():
    with pytest.raises(UsageError, match="did you mean 'unsharp'"):
        parse_effect("unsharpen:1")


def test_steps_pickle():
    step = parse_effect("unsharp:0.5")
    assert pickle.loads(pickle.dumps(step)) == step
    for effect in all_effects().values():
        assert pickle.loads(pickle.dumps(effect)) is effect


def test_any_text_gives_a_step_or_a_clear_error(declared):
    samples = [b'label:"a,b",size=4x2,degrees=90', b"stamp:mine.cl,x=-2%,edge_color=#102030"]
    samples += [f"{name}:{effect.example}".encode() for name, effect in all_effects().items()]
    texts = [data.decode(errors="surrogateescape") for data in mutations(samples, 3000, 2)]
    errors = []
    for text in texts:
        try:
            parse_effect(text)
        except UsageError as error:
            errors.append(str(error))
    assert 0 < len(errors) < len(texts)
    assert all(errors)
