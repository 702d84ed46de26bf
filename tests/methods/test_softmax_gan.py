import numpy as np
import pytest
import torch
from torch.nn import functional

import counterfoil
from counterfoil.corpus.texts import Corpus
from counterfoil.methods.objectives import OBJECTIVES
from counterfoil.methods.softmax_gan import SoftmaxGAN, SoftmaxGANSettings
from counterfoil.networks.batch import Batch
from counterfoil.networks.layers import Shape

GENERATORS = ["lstm", "peephole", "convolutional", "feed-forward"]
BATCH = Batch(
    torch.tensor([[3, 1, 8, 6], [2, 0, 0, 0], [5, 5, 0, 0]]),  # 8 is unknown.
    torch.tensor([4, 1, 2]),
    torch.tensor([[1], [0], [2]]),
)
SMALL = {
    "generator": {"width": 32, "noise": 8, "blocks": 1, "hidden": 32},
    "critic.width": 32,
    "critic_steps": 2,
    "rounds": 300,
}
WORDS = {"cat": ["purrs", "naps", "sits still"], "dog": ["barks", "digs", "runs off"]}
TEXTS = [f"{a} {pet} {does}" for a in ("a", "my", "the") for pet in WORDS for does in WORDS[pet]]


def small(**changes):
    return SoftmaxGAN(SoftmaxGANSettings.resolve(SMALL, changes), Shape(7, 2, 8))


def trained(folder, method="softmax-gan", corpus=TEXTS * 40, **changes):
    held_out = {"valid": TEXTS * 9, "test": TEXTS * 9}
    return counterfoil.train(corpus, folder, method=method, settings=SMALL | changes, **held_out)


def quality(run):
    """The share of samples that are real texts, and how many different ones those are."""
    real = [text for text in run.sample(500, seed=0) if text in TEXTS]
    return len(real) / 500, len(set(real))


@pytest.mark.parametrize("critic", ["convolutional", "lstm"])
def test_the_penalty_equals_autograd_on_one_hot_rows(critic):
    critic = small(critic={"architecture": critic}).critic.double()
    soft = torch.randn(3, 4, 8, dtype=torch.float64).softmax(2).requires_grad_()
    mix = torch.rand(3, 1, 1, dtype=torch.float64)

    rows = functional.one_hot(BATCH.tokens.clamp(max=7), 8) * (1 - mix) + soft * mix
    score = critic(rows @ critic.embedding, BATCH).sum()
    (slope,) = torch.autograd.grad(score, rows, create_graph=True)
    slow = (slope.flatten(1).norm(dim=1) - 1).square()
    between = critic.embed_tokens(BATCH.tokens).lerp(critic.embed_rows(soft), mix)
    fast = critic.gradient_penalty(between, BATCH)

    torch.testing.assert_close(fast, slow)
    parameters = list(critic.parameters())
    found, expected = (
        torch.autograd.grad(each.sum(), parameters, materialize_grads=True) for each in (fast, slow)
    )
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("critic", ["convolutional", "lstm"])
def test_a_score_does_not_depend_on_padding(critic):
    critic = small(critic={"architecture": critic}).critic
    rows = [BATCH.select(torch.tensor([row])) for row in range(3)]
    alone = torch.cat([critic(critic.embed_tokens(row.tokens), row) for row in rows])
    torch.testing.assert_close(critic(critic.embed_tokens(BATCH.tokens), BATCH), alone)


@pytest.mark.parametrize("generator", GENERATORS)
def test_no_loss_waits_for_the_device(generator):
    with torch.device("meta"):
        model = small(generator={"architecture": generator})
        batch = Batch(*(tensor.to("meta") for tensor in BATCH))
        (model.critic_loss(batch) + model.generator_loss(batch)).backward()
    assert all(parameter.grad.is_meta for parameter in model.generator.parameters())


@pytest.mark.parametrize(
    "changes",
    [
        *({"generator.architecture": name} for name in GENERATORS[:3]),
        {"objective": "wgan"},
        {"critic.architecture": "lstm", "curriculum": 0.3},
        {"method": "question-gan"},
    ],
    ids=str,
)
def test_it_learns_texts_of_several_lengths_with_no_likelihood(tmp_path, changes):
    real, different = quality(trained(tmp_path, **changes))
    assert real > 0.7
    assert different >= 6


@pytest.mark.parametrize("objective", [name for name in OBJECTIVES if "wgan" not in name])
def test_the_other_objectives_learn_a_corpus_of_one_text(tmp_path, objective):
    # Among several they collapse to one sample, and it is luck whether that is a real text.
    run = trained(tmp_path, corpus=TEXTS[:1] * 80, objective=objective, rounds=100)
    assert run.sample(200, seed=0).count(TEXTS[0]) >= 190


@pytest.mark.parametrize("method", ["softmax-gan", "question-gan"])
@pytest.mark.parametrize("removed", ["critic_loss", "generator_loss"])
def test_it_learns_nothing_without_either_loss(tmp_path, monkeypatch, method, removed):
    loss = getattr(SoftmaxGAN, removed)
    monkeypatch.setattr(SoftmaxGAN, removed, lambda *arguments: 0 * loss(*arguments))
    assert quality(trained(tmp_path, method, rounds=150))[0] < 0.1


def test_wgan_keeps_the_critic_within_its_limit(tmp_path):
    run = trained(tmp_path, objective="wgan", rounds=3)
    assert max(weight.abs().max() for weight in run.model.critic.parameters()) <= 0.05 + 1e-7


def test_labels_steer_the_samples(tmp_path):
    corpus = Corpus(TEXTS * 40, {"pet": [text.split()[1] for text in TEXTS * 40]})
    run = trained(tmp_path, corpus=corpus)
    for pet in WORDS:
        assert np.mean([f" {pet} " in text for text in run.sample(200, label=pet, seed=0)]) > 0.9


def test_what_it_cannot_do_is_refused(tmp_path):
    run = trained(tmp_path, rounds=1)
    assert run.summary.test_nll_per_token is None
    with pytest.raises(counterfoil.CounterfoilError, match="no prefix"):
        run.sample(prefix="a")
    with pytest.raises(counterfoil.CounterfoilError, match="These methods do: ngram, mle"):
        run.log_likelihood(["a cat"])


@pytest.mark.parametrize(("sees", "verdict"), [("peaks", "fail"), ("words", "pass")])
def test_spikiness_tells_a_critic_of_peaks_from_a_critic_of_words(
    tmp_path, monkeypatch, sees, verdict
):
    run = trained(tmp_path, rounds=1)
    first_words = torch.from_numpy(np.unique(run.encode_tokens(TEXTS).padded()[:, 0]))

    def judge_rows(self, rows, like):
        if sees == "peaks":
            return (rows.amax(2) * like.present).sum(1)
        return torch.isin(rows[:, 0].argmax(1), first_words).float()

    monkeypatch.setattr(SoftmaxGAN, "judge_rows", judge_rows)
    assert counterfoil.review(run, quick=True).subjects[0]["spikiness"].verdict == verdict
