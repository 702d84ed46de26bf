import re

import numpy as np
import pytest
import torch

import counterfoil
from counterfoil import CounterfoilError
from counterfoil.methods import adviser
from counterfoil.methods.edit import Editing
from counterfoil.networks.batch import Batch
from counterfoil.networks.classifier import TextClassifier
from counterfoil.training.phases import OptimiserSettings

HAPPY, SAD = "(good|lovely|fine)", "(bad|awful|poor)"


def turned(run):
    """The share of sad test texts in which each opinion became happy, and nothing else changed."""
    texts = [text for text in run.splits.test.texts if re.search(SAD, text)]
    pairs = zip(texts, run.transfer(texts, "happy"), strict=True)
    return np.mean([bool(re.fullmatch(re.sub(SAD, HAPPY, old), new)) for old, new in pairs])


def test_every_opinion_is_rewritten_and_nothing_else(edit_run):
    assert turned(edit_run) > 0.9
    assert edit_run.transfer(["the tea is bad ."], "tense=past") == ["the tea was bad ."]


@pytest.mark.parametrize(("owner", "name"), [(TextClassifier, "loss"), (Editing, "infilling_loss")])
def test_it_fails_without_its_classifier_or_its_infiller(
    edit_run, tmp_path, monkeypatch, owner, name
):
    loss = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: 0 * loss(*arguments))
    # With a vocabulary this small, more proposals would be all of it.
    settings = edit_run.record.settings | {"proposals": {"count": 2, "likeness": 0, "opinion": 99}}
    run = counterfoil.train(edit_run.splits, tmp_path, method="edit", settings=settings)
    assert turned(run) < 0.3


def test_a_list_of_opinions_keeps_none(edit_run):
    (found,) = edit_run.transfer(["the tea is bad , awful , poor and bad ."], "happy")
    assert not re.search(SAD, found)


def test_a_pretrained_model_proposes_and_judges(edit_run, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(adviser, "_ADAM", OptimiserSettings(rate=0.01))
    monkeypatch.setattr(adviser, "_BATCH", 8)
    settings = edit_run.record.settings | {"pretrained": str(tiny_encoder)}
    counterfoil.train(edit_run.splits, tmp_path, method="edit", settings=settings)
    run = counterfoil.load(tmp_path)
    assert turned(run) > 0.9
    happy = run.model.adviser.judge([("the", "tea", "is", word, ".") for word in ("good", "bad")])
    assert happy[0, 1].exp() > 0.5 > happy[1, 1].exp()
    fits = run.model.adviser.fits([("", "tea", "is", "good", ".")], [0], [("the",), ("is",), ()])
    assert fits[0, 0] > fits[0, 1]
    assert fits[0, 2].isnan()


def test_names_numbers_case_and_marks_come_through(edit_run):
    text = "  The soup at Poor Al's was AWFUL ($4.50, see www.bad.com).\tThe Zürich tea is bad!"
    expected = re.escape(text).replace("AWFUL", HAPPY.upper()).replace("bad!", f"{HAPPY}!")
    assert re.fullmatch(expected, edit_run.transfer([text], "happy")[0])


def test_an_opening_name_keeps_its_capital(edit_run):
    (found,) = edit_run.rewrites(["Maria was bad ."], "happy", top=20, strength=5)
    assert all(each.text.startswith("Maria ") for each in found)


def test_what_needs_no_change_gets_none(edit_run):
    texts = ["the tea is good .", "", "   ", "42", "猫"]
    assert edit_run.transfer(texts, "happy") == texts
    assert edit_run.transfer(["the tea is bad ."], "happy", strength=0) == ["the tea is bad ."]


def test_alternatives_differ_and_carry_a_confidence(edit_run):
    (found,) = edit_run.rewrites(["the tea is bad ."], "happy", top=3)
    assert len({each.text for each in found}) == 3
    assert found[0].confidence > 0.9
    assert next(edit_run.rewrites(["the tea is bad ."], "happy", strength=0))[0].confidence < 0.1


def test_a_reloaded_run_rewrites_alike_whatever_the_batch(edit_run):
    texts, loaded = edit_run.splits.test.texts[:20], counterfoil.load(edit_run.folder.path)
    assert [loaded.transfer([text], "sad")[0] for text in texts] == edit_run.transfer(texts, "sad")


def test_each_drawn_gap_holds_its_filler(edit_run):
    batch = Batch.of(
        edit_run.encode_tokens(["the tea is bad .", "so the cake was good and fine ."]), "cpu"
    )
    fillers = edit_run.model.fillers
    for (row, start, end), filler in zip(*(t.tolist() for t in fillers.draw(batch)), strict=True):
        assert (filler >= 0) == (start < batch.lengths[row])
        if filler >= 0:
            held = fillers.tokens[filler]
            assert torch.equal(batch.tokens[row, start:end], held[held > 0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"to": "angry"}, "not one of this run's"),
        ({"strength": -1}, "strength"),
        ({"strength": float("nan")}, "strength"),
        ({"texts": "one string"}, "list of texts"),
        ({"texts": ["\ud800"]}, "not valid text"),
    ],
)
def test_a_mistake_is_named(edit_run, arguments, message):
    with pytest.raises(CounterfoilError, match=message):
        edit_run.transfer(**{"texts": ["fine"], "to": "sad", **arguments})


def test_it_needs_labels_and_words(opinions, tmp_path):
    with pytest.raises(CounterfoilError, match="two or more labels"):
        counterfoil.train(opinions.texts, tmp_path, method="edit")
    with pytest.raises(CounterfoilError, match="Use: word"):
        counterfoil.train(opinions, tmp_path, method="edit", tokens="bpe")
    assert not list(tmp_path.iterdir())
