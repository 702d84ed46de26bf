"""Each sequence GAN learns from its discriminator alone, and does not without either loss."""

import re

import numpy as np
import pytest
import torch

import counterfoil
from counterfoil import CounterfoilError, CounterfoilWarning
from counterfoil.methods.guided import Guided
from counterfoil.methods.leakgan import rescaled
from counterfoil.methods.registry import METHODS
from counterfoil.networks.batch import Batch

TEXTS = [f"{a} {b}" for a in ("The", "A", "My", "Your", "One") for b in ("cat", "dog")] * 20
BARELY_PRETRAINED = {
    "generator.width": 32,
    "likelihood_epochs": 0.01,
    "batch_size": 32,
    "policy.rate": 0.01,
    "discrimination.rate": 0.01,
    "negatives": 32,
    "discriminator_steps": 2,
    "generator_steps": 1,
    "warm_up_pools": 5,
    "adversarial_rounds": 100,
}
SMALL = {"discriminator": {"width": 16, "windows": [2, 3], "filters": [32, 32]}}
GANS = {
    "seqgan": {**SMALL, "rollouts": 2},
    "maligan": SMALL,
    "rankgan": {**SMALL, "rollouts": 2},
    "leakgan": {**SMALL, "rollouts": 2, "interleaved": 0, "adversarial_rounds": 130},
    "maskgan": {},
    "relgan": {
        **SMALL,
        "first_sharpness": 2,
        "last_sharpness": 2,
        "policy.rate": 0.001,
        "discriminator.slices": 1,
        "discriminator_steps": 1,
        "policy.momentum": 0.5,
        "discrimination.momentum": 0.5,
        "adversarial_rounds": 200,
    },
    "scratchgan": {"discriminator.width": 16},
}


def played(method, folder, seed=0, **changes):
    options = {"method": method, "tokens": "word", "valid": TEXTS, "test": ["x"], "seed": seed}
    settings = BARELY_PRETRAINED | GANS[method] | changes
    return counterfoil.train(TEXTS, folder, settings=settings, **options)


def real_share(run):
    return np.mean([text in TEXTS for text in run.sample(400, seed=0)])


def overlap(run):
    """With the real distribution. Collapsing by luck onto one real text is worth only 0.1."""
    samples = run.sample(400, seed=0)
    return sum(min(samples.count(text) / 400, 0.1) for text in set(TEXTS))


@pytest.mark.parametrize("method", GANS)
def test_it_learns_from_its_discriminator_alone(tmp_path, method):
    # A game from a random start is chaotic: leakgan and relgan often lose it.
    runs = (played(method, tmp_path / f"{seed}", seed) for seed in range(6))
    run = next((run for run in runs if real_share(run) > 0.7 and overlap(run) > 0.25), None)
    assert run
    assert real_share(counterfoil.load(run.folder.path).before) < 0.3
    assert run.summary.weights.phase == "adversarial"


@pytest.mark.parametrize("method", GANS)
@pytest.mark.parametrize("removed", ["generator", "discriminator"])
def test_it_learns_nothing_without_either_loss(tmp_path, monkeypatch, method, removed):
    name = "policy_loss" if removed == "generator" and method != "relgan" else f"{removed}_loss"
    loss = getattr(METHODS[method], name)
    monkeypatch.setattr(METHODS[method], name, lambda *arguments: 0 * loss(*arguments))
    assert overlap(played(method, tmp_path, adversarial_rounds=80)) < 0.25


@pytest.mark.parametrize("method", [name for name in GANS if name != "relgan"])
def test_a_constant_reward_teaches_nothing(tmp_path, method):
    run = played(method, tmp_path, constant_reward=True, adversarial_rounds=40)
    assert overlap(run) < 0.25
    assert not torch.equal(run.model.generator.bias, run.before.model.generator.bias)


def test_leakgans_manager_learns_where_the_features_go(tmp_path):
    run = played("leakgan", tmp_path, interleaved=2, adversarial_rounds=20)
    real = Batch.of(run.encode_tokens(TEXTS), "cpu")
    untrained = run.build()
    untrained.discriminator.load_state_dict(run.model.discriminator.state_dict())
    losses = [model.manager_loss((real, real.present)) / 3 for model in (run.model, untrained)]
    assert losses[0] < -0.5 < losses[1]


def test_rescaling_goes_by_rank_among_the_rows_that_are_present():
    values = torch.tensor([[0.9, 0.1], [0.5, 0.2], [0.1, 0.9]])
    found = rescaled(values, torch.tensor([[True, True], [True, True], [True, False]]))
    assert found[:, 0].tolist() == pytest.approx(torch.tensor([4.0, 0, -4]).sigmoid().tolist())
    assert found[0, 1] + found[1, 1] == pytest.approx(1)


@pytest.fixture(scope="module")
def maskgan(sentences, tmp_path_factory):
    settings = {
        "generator.width": 32,
        "likelihood.rate": 0.02,
        "likelihood_epochs": 60,
        "patience": None,
        "warm_up_pools": 2,
        "adversarial_rounds": 4,
    }
    return counterfoil.train(
        sentences, tmp_path_factory.mktemp("maskgan"), method="maskgan", settings=settings
    )


def test_a_template_is_filled_from_both_sides_and_otherwise_kept(maskgan, command):
    filled = maskgan.sample(200, template="_ ___ at home still barks.", seed=0)
    assert (
        np.mean([bool(re.fullmatch(r"[A-Z]\w* dog at home still barks\.", t)) for t in filled])
        > 0.75
    )
    lines = command(
        "sample", maskgan.folder.path, "--template", "Zoë's _,  snake_case"
    ).stdout.splitlines()
    assert len(lines) == 10
    assert all(re.fullmatch(r"Zoë's ?\S+,  snake_case", line) for line in lines)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "no blank"}, "no blank"),
        ({"template": "_", "prefix": "A"}, "not both"),
        ({"template": "_ " * 99}, "limit"),
    ],
)
def test_a_wrong_template_is_named(maskgan, options, message):
    with pytest.raises(CounterfoilError, match=message):
        maskgan.sample(**options)


@pytest.mark.parametrize("removed", [False, True])
def test_guidance_repairs_a_weak_generator_and_can_be_distilled(tmp_path, monkeypatch, removed):
    if removed:
        loss = Guided.discriminator_loss
        monkeypatch.setattr(Guided, "discriminator_loss", lambda *arguments: 0 * loss(*arguments))
    settings = {
        "generator.width": 32,
        "likelihood_epochs": 0.01,
        "discrimination.rate": 0.02,
        "particles": 32,
        "held_back": 0.5,
    }
    run = counterfoil.train(
        TEXTS, tmp_path, method="guided", tokens="word", settings=settings, valid=TEXTS, test=["x"]
    )
    share = np.mean([text in TEXTS for text in run.sample(300, seed=0)])
    assert share < 0.3 if removed else share > 0.8


def test_distillation_teaches_the_generator_itself(tmp_path):
    settings = {
        "generator.width": 32,
        "likelihood_epochs": 0.01,
        "distillations": 1,
        "distillation.rate": 0.01,
        "batch_size": 8,
    }
    run = counterfoil.train(
        TEXTS, tmp_path, method="guided", tokens="word", settings=settings, valid=TEXTS, test=["x"]
    )
    run.model.settings = run.settings.model_copy(update={"particles": 1})
    assert np.mean([text in TEXTS for text in run.sample(300, seed=0)]) > 0.4


def test_the_alarm_keeps_the_last_healthy_weights_and_says_so(sentences, tmp_path, monkeypatch):
    def one_word(self, batch, hardware):
        return (batch.tokens == 1).float() - 0.5

    monkeypatch.setattr(METHODS["maligan"], "advantages", one_word)
    monkeypatch.setattr(METHODS["maligan"], "rounds_between_validations", 1)
    settings = BARELY_PRETRAINED | SMALL | {"likelihood_epochs": 10, "adversarial_rounds": 500}
    with pytest.warns(CounterfoilWarning, match="from before the samples collapsed"):
        run = counterfoil.train(
            sentences, tmp_path, method="maligan", tokens="word", settings=settings
        )
    kept = run.summary.weights
    assert kept.phase == "adversarial"
    assert kept.round < kept.collapsed_since == kept.rounds - 2 < 400
    assert len(set(run.sample(100, seed=0))) > 50
