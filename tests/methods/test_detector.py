import json
import random
import shutil

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

import counterfoil
from counterfoil import CounterfoilError
from counterfoil.corpus.texts import Corpus
from counterfoil.methods.detector import Detector
from counterfoil.methods.forging import Exhibit, balanced, hardest
from counterfoil.networks.adopted import Adopted
from counterfoil.networks.layers import packed, unpacked
from counterfoil.networks.spelling import SpellingModel

GOOD = "My cat on a mat often purrs."


def reordered(text):
    first, second, third, *rest = text.split()
    return " ".join([first, third, second, *rest])


def area(run, by=None):
    """Of held-out texts against the same words in a wrong order."""
    real = run.splits.test.texts
    scores = run.score([*real, *map(reordered, real)], by=by)
    return roc_auc_score(np.arange(len(scores)) < len(real), scores)


def silence(monkeypatch):
    loss = Detector.loss
    monkeypatch.setattr(Detector, "loss", lambda *arguments: 0 * loss(*arguments))


def test_it_learns_from_clean_text_alone(detector_run):
    assert area(detector_run) > 0.95
    good, bad = detector_run.score([GOOD, "My cat on a often purrs."])
    assert good > 0.5 > bad


def test_it_learns_nothing_without_its_loss(detector_run, tmp_path, monkeypatch):
    silence(monkeypatch)
    settings = detector_run.record.settings | {"epochs": 2}
    run = counterfoil.train(detector_run.splits, tmp_path, method="detector", settings=settings)
    assert area(run) < 0.75


def test_it_marks_the_word_at_fault(detector_run):
    text = "My cat  on a mat mat often purrs."
    (_, none), (_, suspects) = detector_run.explain([GOOD, text])
    assert not none
    worst = max(suspects, key=lambda suspect: suspect.suspicion)
    assert (worst.word, worst.start, worst.end) == ("mat", 17, 20)


def test_spacing_and_company_decide_nothing(detector_run):
    alone = detector_run.score([GOOD])[0]
    found = counterfoil.load(detector_run.folder.path).score(
        ["", GOOD[:-1] + " .", "cat " * 50, GOOD]
    )
    assert np.isnan(found[0])
    assert found[[1, 3]] == pytest.approx(alone, abs=0.02)


def test_a_long_message_is_scored_whole(detector_run):
    good, bad = " ".join([GOOD] * 200), "Purrs mat on cat my a often."
    short, long, spoiled = detector_run.explain([GOOD, good, f"{good} {bad}"])
    assert long.score == pytest.approx(short.score, abs=0.02)
    assert spoiled.score < long.score
    assert spoiled.suspects
    assert all(suspect.start > len(good) for suspect in spoiled.suspects)


def test_forgeries_weigh_as_much_as_real_texts_at_each_length():
    real, forged = [["a"] * 3] * 300 + [["a"] * 4] * 50, [["b"] * 3] * 100 + [["b"] * 4] * 250
    exhibits = balanced(real, [Exhibit(words, False) for words in forged])
    for length in (3, 4):
        sides = (
            sum(e.weight for e in exhibits if (len(e.words), e.genuine) == (length, genuine))
            for genuine in (True, False)
        )
        assert next(sides) == pytest.approx(next(sides), rel=0.02)


def test_renewal_favours_the_forgeries_that_pass():
    forged, odds = [Exhibit([str(n % 2)], False) for n in range(1000)], np.tile([-5.0, 2.0], 500)
    passing = [np.mean([e.words == ["1"] for e in hardest(forged, odds, 300, h)]) for h in (0, 1)]
    assert passing[0] < 0.6
    assert passing[1] > 0.9


@pytest.mark.parametrize("removed", [False, True])
def test_with_labels_its_network_learns_them(
    opinions, detector_run, tmp_path, monkeypatch, removed
):
    monkeypatch.setattr(SpellingModel, "fit", lambda *_: None)
    if removed:
        silence(monkeypatch)
    settings = {"reader": detector_run.record.settings["reader"], "practice": 0}
    run = counterfoil.train(
        opinions, tmp_path, method="detector", positive="Happy", settings=settings
    )
    right = (run.score(run.splits.test.texts) > 0.5) == (
        np.array(run.splits.test.labels["mood"]) == "happy"
    )
    assert right.mean() < 0.8 if removed else right.mean() > 0.97
    if not removed:
        assert [s.word for s in run.explain(["the tea is awful ."])[0].suspects] == ["awful"]


def test_the_linear_model_learns_labels_by_itself(opinions):
    model, happy = SpellingModel(), np.array(opinions.labels["mood"]) == "happy"
    model.fit(opinions.texts, happy)
    assert np.sign(model(["so lovely", "quite awful"])).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Name the genuine ones with --positive"),
        ({"positive": "angry"}, "not one of"),
        ({"positive": ["happy", "sad"]}, "every labelled text"),
        ({"positive": ["happy", "past"]}, "one column"),
        ({"positive": "happy", "method": "mle"}, "--method detector"),
        ({"positive": "happy", "corpus": Corpus(["a", "b"])}, "needs labels"),
        ({"positive": "happy", "valid": ["plain"]}, "--valid need labels"),
        (
            {"positive": "happy", "settings": {"pretrained": "./no such folder"}},
            "could not be loaded",
        ),
    ],
)
def test_labels_that_name_no_genuine_class_are_refused(opinions, tmp_path, options, message):
    with pytest.raises(CounterfoilError, match=message):
        counterfoil.train(**{"corpus": opinions, "out": tmp_path, "method": "detector", **options})
    assert not list(tmp_path.iterdir())


def test_a_pretrained_start_is_saved_whole(opinions, tiny_encoder, tmp_path):
    source = shutil.copytree(tiny_encoder, tmp_path / "Encoder")
    settings = {"pretrained": str(source), "classification.rate": 0.01}
    run = counterfoil.train(
        opinions, tmp_path / "run", method="detector", positive="happy", settings=settings
    )
    texts = ["the tea is good .", "the tea is bad .", "[SEP] " * 300]
    network = run.model._read([text.split() for text in texts[:2]], run.hardware)[0][:, 0]
    assert network[0] > 0 > network[1]
    shutil.rmtree(source)
    assert counterfoil.load(tmp_path / "run").score(texts).tolist() == run.score(texts).tolist()
    longer = counterfoil.train(None, tmp_path / "run", resume=True, epochs=9)
    assert longer.summary.weights.rounds > run.summary.weights.rounds


@pytest.mark.parametrize(
    "planted",
    [
        {"_attn_implementation_internal": "someone/kernel"},
        {"attribute_map": {"harmless": "_attn_implementation_internal"}, "harmless": "a/b"},
        {"auto_map": {"AutoModel": "code.Model"}},
        {"model_type": "rwkv"},
    ],
)
def test_a_strangers_configuration_fetches_nothing(tiny_encoder, planted):
    (source := Adopted("AutoModel")).fetch(str(tiny_encoder), torch.device("cpu"))
    description = unpacked(source.description)
    description["configuration"] |= planted
    state = source.state_dict() | {"description": packed(description)}
    if "model_type" in planted:
        with pytest.raises(ValueError, match="never adopted"):
            Adopted("AutoModel").load_state_dict(state)
    else:
        (loaded := Adopted("AutoModel")).load_state_dict(state)
        assert loaded.model.config._attn_implementation == "sdpa"
        assert not planted.keys() & loaded.model.config.to_dict().keys()


def test_a_likelihood_scores_by_slor_which_ignores_rarity(sentences, tmp_path):
    rare = random.Random(0).sample(sentences, 12)
    corpus = [
        *sentences,
        *(text.replace("cat", "ocelot").replace("dog", "ocelot") for text in rare),
    ]
    run = counterfoil.train(corpus, tmp_path, method="ngram", tokens="word")
    assert area(run) > 0.95
    pair = [GOOD, GOOD.replace("cat", "ocelot")]
    assert np.ptp(run.log_likelihood(pair)) > 2
    assert np.ptp(run.score(pair)) < 0.4
    with pytest.raises(CounterfoilError, match="scores by likelihood"):
        run.score(pair, by="discriminator")


def test_the_command_streams_keeps_and_explains(detector_run, command):
    bad, path = "My cat on a mat mat often purrs.", detector_run.folder.path
    lines = command("score", path, "--explain", input=f"{GOOD}\r\n\r\n{bad}").stdout.split("\n")
    assert [line.partition("\t")[2] for line in lines[:2]] == [GOOD, ""]
    assert "[[mat]] often" in lines[2]
    kept = command("score", path, "--keep", 0.5, "--json", input=f"{bad}\n\n{GOOD}\n").stdout
    score = pytest.approx(float(lines[0].partition("\t")[0]), abs=0.01)
    assert json.loads(kept) == {"by": "detector", "scores": [{"text": GOOD, "score": score}]}
