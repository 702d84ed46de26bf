import json
import math
import shutil

import numpy as np
import pytest
import torch

import counterfoil
from counterfoil import CounterfoilError, CounterfoilWarning
from counterfoil.corpus.texts import Corpus
from counterfoil.methods.registry import METHODS
from counterfoil.runs import session
from counterfoil.runs.folder import Folder
from counterfoil.runs.scoring import bases_of

SMALL = {"generator.width": 32}


@pytest.fixture(scope="module")
def trained(sentences, tmp_path_factory):
    return counterfoil.train(sentences, tmp_path_factory.mktemp("run"), epochs=6, settings=SMALL)


@pytest.fixture
def copied(trained, tmp_path):
    return shutil.copytree(trained.folder.path, tmp_path / "moved")


def needs_labels(method):
    return METHODS[method].needs_labels


def labelled_if_need_be(method, texts):
    labels = [("even", "odd")[row % 2] for row in range(len(texts))]
    return Corpus(texts, {"row": labels} if needs_labels(method) else {})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".lock"}


def test_a_moved_run_gives_the_same_samples(trained, copied):
    assert counterfoil.load(copied).sample(20, seed=3) == trained.sample(20, seed=3)
    assert trained.sample(20, seed=3) != trained.sample(20, seed=4)
    assert trained.sample(20) != trained.sample(20)


def test_the_test_figures_are_held_out_and_without_padding(trained):
    texts = trained.splits.test.texts
    assert texts
    assert not set(texts) & set(trained.splits.train.texts)
    nats = -sum(trained.log_likelihood([text])[0] for text in texts)
    tokens, characters = len(trained.encode_tokens(texts).tokens), len("\n".join(texts)) + 1
    assert trained.summary.test_nll_per_token == pytest.approx(nats / tokens, rel=0.01)
    bits = nats / math.log(2) / characters
    assert trained.summary.test_bits_per_character == pytest.approx(bits, rel=0.01)


def test_test_texts_that_were_trained_on_are_left_out(sentences, tmp_path):
    figures = [
        counterfoil.train(
            sentences, tmp_path / name, method="ngram", valid=["x"], test=test
        ).summary
        for name, test in (("clean", ["A cat barks."]), ("leaky", ["A cat barks.", *sentences]))
    ]
    assert [summary.test_overlap for summary in figures] == [0, 400]
    assert figures[0].test_nll_per_token == figures[1].test_nll_per_token


def test_validating_on_training_text_is_pointed_out(tmp_path):
    with pytest.warns(CounterfoilWarning, match="every validation text is a training text"):
        counterfoil.train(["A cat", "A dog"], tmp_path, valid=["a CAT"], method="ngram")


def test_minutes_bound_even_the_papers_long_rounds(sentences, tmp_path):
    run = counterfoil.train(sentences, tmp_path, method="seqgan", preset="paper", minutes=1e-6)
    assert run.folder.read_checkpoint().position.tick == 1


def test_unseen_characters_have_a_likelihood_and_are_never_sampled(trained):
    assert np.isfinite(trained.log_likelihood(["猫", ""])).all()
    seen = set("".join(trained.splits.train.texts))
    assert set("".join(trained.sample(300, temperature=5, seed=0))) <= seen


def test_prefix_and_novel(trained):
    assert all(text.startswith("My 猫 ") for text in trained.sample(20, prefix="My 猫 ", top_k=3))
    assert all(text.startswith("My c ") for text in trained.sample(200, prefix="My c "))
    known = set(trained.splits.train.texts)
    assert known & set(trained.sample(200, seed=0, temperature=0.7))
    novel = trained.sample(200, seed=0, temperature=0.7, novel=True)
    assert len(novel) == 200
    assert not known & set(novel)


def test_training_leaves_the_callers_random_numbers_alone(sentences, tmp_path):
    before = torch.get_rng_state()
    counterfoil.train(sentences, tmp_path, epochs=1, settings=SMALL)
    counterfoil.load(tmp_path).sample()
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [1, 3, 10])
def test_a_few_lines_shorter_than_any_filter_train(tmp_path, method, count):
    corpus = labelled_if_need_be(method, list("abcdefghij")[: max(count, 4 * needs_labels(method))])
    run = counterfoil.train(corpus, tmp_path, method=method, epochs=2)
    assert run.summary.sentences == len(corpus)
    if run.can("sample"):
        assert len(run.sample(5)) == 5
    if run.can("encode"):
        assert len(run.encode(["a", "z", ""])) == 3
    if bases_of(run):
        assert np.isfinite(run.score(["a", "z z z z z z z z z"])).all()
    if run.can("transfer"):
        assert len(run.transfer(["a", "z", ""], "odd")) == 3


@pytest.mark.parametrize("method", METHODS)
def test_a_very_long_line_is_cut_and_counted(sentences, tmp_path, method):
    texts, held_out = labelled_if_need_be(method, [*sentences, "cat " * 2000]), ["A cat barks."]
    run = counterfoil.train(
        texts,
        tmp_path,
        method=method,
        epochs=1,
        valid=held_out,
        test=held_out,
        settings={"max_tokens": 96},
    )
    assert run.summary.cut_texts == 1


def test_a_gan_keeps_adversarial_weights_even_if_they_are_worse(sentences, tmp_path):
    settings = {**SMALL, "policy.rate": 0.2}
    run = counterfoil.train(sentences, tmp_path, method="seqgan", epochs=10, settings=settings)
    history = [json.loads(line) for line in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    before = min(row["held_out_loss"] for row in history if row["phase"] == "pre-training")
    assert run.summary.weights.phase == "adversarial"
    assert run.summary.test_nll_per_token > before + 0.5


def test_an_unfinished_run_says_where_its_weights_come_from(copied):
    (copied / "summary.json").unlink()
    with pytest.warns(CounterfoilWarning, match="unfinished mle run.*likelihood phase"):
        counterfoil.load(copied).sample()


def test_resuming_a_finished_run_changes_nothing_unless_the_budget_grows(sentences, copied):
    before = counterfoil.load(copied).summary
    assert counterfoil.train(sentences, copied, resume=True).summary == before
    longer = counterfoil.train(None, copied, resume=True, epochs=12).summary
    assert longer.weights.rounds == 2 * before.weights.rounds
    assert longer.test_nll_per_token < before.test_nll_per_token


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"resume": False}, "already holds a run"),
        ({"corpus": ["other", "texts", "here"]}, "other texts"),
        ({"corpus": None, "test": ["another test set"]}, "other texts"),
        ({"method": "ngram"}, "method mle, not ngram"),
        ({"seed": 5}, "seed 0, not 5"),
        ({"tokens": "char"}, "tokens bpe, not char"),
        ({"settings": {"batch_size": 3}}, "batch_size 16, not 3"),
        ({"settings": {"patience": None}}, "patience 3, not None"),
    ],
)
def test_a_changed_request_is_refused_and_destroys_nothing(sentences, copied, change, message):
    before = contents(copied)
    with pytest.raises(CounterfoilError, match=message):
        counterfoil.train(**{"corpus": sentences, "out": copied, "resume": True, **change})
    assert contents(copied) == before


def test_a_folder_of_other_files_is_not_written_to(sentences, tmp_path):
    (tmp_path / "train.jsonl").write_text("mine")
    with pytest.raises(CounterfoilError, match="not an empty folder"):
        counterfoil.train(sentences, tmp_path, resume=True)
    assert contents(tmp_path) == {"train.jsonl": b"mine"}


def test_a_run_is_trained_by_one_process_at_a_time(copied):
    with Folder(copied).locked(), pytest.raises(CounterfoilError, match="another process"):
        counterfoil.train(None, copied, resume=True)


@pytest.mark.parametrize(
    "name", ["run.json", "tokeniser.json", "weights.safetensors", "train.jsonl"]
)
def test_a_damaged_file_is_named(copied, name):
    (copied / name).write_bytes((copied / name).read_bytes()[:100])
    with pytest.raises(CounterfoilError, match=f"{name} is damaged"):
        counterfoil.load(copied).sample(novel=True)


def test_a_link_out_of_the_run_is_not_followed(trained, copied):
    (copied / "train.jsonl").unlink()
    (copied / "train.jsonl").symlink_to(trained.folder.path / "train.jsonl")
    with pytest.raises(CounterfoilError, match="outside the run"):
        counterfoil.load(copied).sample(novel=True)


def test_a_newer_format_asks_for_an_upgrade(copied):
    (copied / "run.json").write_text('{"format": 99}')
    with pytest.raises(CounterfoilError, match="Upgrade"):
        counterfoil.load(copied)


@pytest.mark.parametrize(
    "method",
    [
        name
        for name in METHODS
        if name not in ("ngram", "autoencoder", "vae", "wae", "question-gan")
    ],
)
def test_a_run_stopped_within_its_last_phase_resumes_to_the_same_weights(
    opinions, tmp_path, monkeypatch, method
):
    settings = {"batch_size": 32} | (
        {} if method in ("detector", "nvdm") else {"generator.width": 16}
    )
    settings |= (
        {"negatives": 64, "discriminator_steps": 2} if hasattr(METHODS[method], "rewind") else {}
    )
    options = {"method": method, "epochs": 3, "settings": settings}
    corpus = opinions.texts[:300] if method == "detector" else opinions.select(range(300))
    whole, proceed = (
        counterfoil.train(corpus, tmp_path / "whole", **options),
        session._Session.proceed,
    )

    def stop_late(self):
        if (
            self.loop.schedule.phase is self.loop.schedule.phases[-1]
            and self.loop.position.tick == 2
        ):
            self.received.append(2)
        return proceed(self)

    with monkeypatch.context() as patch:
        patch.setattr(session._Session, "proceed", stop_late)
        with pytest.raises(KeyboardInterrupt):
            counterfoil.train(corpus, tmp_path / "broken", **options)
    resumed = counterfoil.train(None, tmp_path / "broken", resume=True)
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)
