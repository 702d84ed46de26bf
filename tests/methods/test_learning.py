"""Each method learns, and does not once its central term is taken away."""

import re

import numpy as np
import pytest

import counterfoil
from counterfoil.corpus.texts import Corpus
from counterfoil.methods.registry import METHODS
from counterfoil.networks.generator import Generator

SMALL = {"generator.width": 32, "likelihood.rate": 0.02}
AGREEING = re.compile(r"\w+ (cat [a-z ]+ purrs|dog [a-z ]+ barks)\.")
SHAPED = re.compile(r"[A-Z][a-z]* (cat|dog) [a-z ]+ (purrs|barks)\.")


def share(pattern, run):
    return np.mean([bool(pattern.fullmatch(text)) for text in run.sample(400, seed=0)])


@pytest.mark.parametrize(("order", "learns"), [(8, True), (2, False)])
def test_ngram_learns_as_far_as_its_contexts_reach(sentences, tmp_path, order, learns):
    run = counterfoil.train(sentences, tmp_path, method="ngram", settings={"order": order})
    assert share(SHAPED, run) > 0.7
    assert (share(AGREEING, run) / share(SHAPED, run) > 0.8) == learns


@pytest.mark.parametrize("architecture", ["lstm", "gru", "elman", "transformer"])
def test_mle_learns_and_with_gates_or_attention_remembers(sentences, tmp_path, architecture):
    settings = {"generator": {"architecture": architecture, "width": 64}, "likelihood.rate": 0.01}
    run = counterfoil.train(sentences, tmp_path, epochs=20, tokens="word", settings=settings)
    assert share(SHAPED if architecture == "elman" else AGREEING, run) > 0.85


def test_mle_learns_nothing_without_its_loss(sentences, tmp_path, monkeypatch):
    loss = Generator.loss_from
    monkeypatch.setattr(Generator, "loss_from", lambda *arguments: 0 * loss(*arguments))
    run = counterfoil.train(sentences, tmp_path, epochs=5, settings=SMALL)
    assert share(SHAPED, run) < 0.05


@pytest.mark.parametrize("method", ["mle", "seqgan"])
def test_labels_steer_the_samples(sentences, tmp_path, method):
    corpus = Corpus(sentences, {"pet": [text.split()[1] for text in sentences]})
    run = counterfoil.train(
        corpus,
        tmp_path,
        method=method,
        epochs=25,
        settings=SMALL | {"likelihood.weight_decay": 0.1},
    )
    cats = {
        label: np.mean([" cat " in text for text in run.sample(300, label=label, seed=0)])
        for label in ("cat", "dog", None)
    }
    assert cats["cat"] > 0.9
    assert cats["dog"] < 0.1
    assert 0.3 < cats[None] < 0.7


@pytest.mark.parametrize("method", [name for name in METHODS if hasattr(METHODS[name], "generate")])
def test_every_generator_learns_eighty_copies_of_one_line(tmp_path, method):
    line = "The same line, again and again."
    brief = {"ngram": {}, "mle": {}, "guided": {"generator.width": 32, "likelihood.rate": 0.02}}
    if hasattr(METHODS[method], "rewind"):
        brief[method] = {
            **SMALL,
            "likelihood_epochs": 80,
            "patience": None,
            "likelihood.weight_decay": 0,
            "warm_up_pools": 2,
            "adversarial_rounds": 5,
        }
    brief["scratchgan"] = {
        "generator.width": 32,
        "discriminator.width": 16,
        "policy.rate": 0.01,
        "adversarial_rounds": 300,
        "batch_size": 32,
        "negatives": 32,
    }
    settings = brief.get(
        method,
        {"rounds": 100} if "gan" in method else {"epochs": 80, "generator.width": 32, "code": 8},
    )
    corpus = Corpus([line] * 80, {"row": ["even", "odd"] * 40} if method == "controlled" else {})
    run = counterfoil.train(corpus, tmp_path, method=method, settings=settings)
    assert run.sample(200, seed=0).count(line) >= 190
    assert run.summary.test_nll_per_token is None
    if not run.can("encode"):  # One of thousands of codes may lie far enough out to differ.
        with pytest.raises(counterfoil.CounterfoilError, match="copies of training text"):
            run.sample(1, novel=True, temperature=0.1)


def test_chinese_without_spaces_is_learned(tmp_path):
    subjects, verbs, places = "我你他她", "去在到回看", ["北京", "上海", "学校", "公园", "山上"]
    texts = [f"{who}{verb}{place}。" for who in subjects for verb in verbs for place in places]
    run = counterfoil.train(texts, tmp_path, settings=SMALL)
    samples = run.sample(200, seed=0)
    assert np.mean([text in texts for text in samples]) > 0.85
    assert set(samples) & set(run.splits.test.texts)
