"""Each latent-variable method learns, and loses its own virtue without its own term."""

import math
import re
from itertools import permutations, product

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

import counterfoil
from counterfoil.corpus.texts import Corpus
from counterfoil.methods.attributed import Attributed
from counterfoil.methods.controlled import Controlled
from counterfoil.methods.latent import Latent, _delete
from counterfoil.methods.nvdm import NVDM
from counterfoil.methods.vae import VAE, VAESettings
from counterfoil.methods.wae import discrepancy
from counterfoil.networks.batch import Batch
from counterfoil.networks.gaussian import Gaussian
from counterfoil.networks.generator import Generator
from counterfoil.networks.layers import Shape
from counterfoil.networks.reader import Reader

CLAUSE = r"the \w+ (was|is) (good|lovely|fine|bad|awful|poor)"
SHAPED = re.compile(rf"{CLAUSE}( and {CLAUSE})?( \w+)? \.")
BATCH = Batch(
    torch.tensor([[3, 1, 8, 6, 0], [2, 0, 0, 0, 0], [5, 5, 0, 0, 0]]),  # 8 is unknown.
    torch.tensor([5, 2, 3]),
    torch.zeros(3, 0, dtype=torch.int64),
)


def share(pattern, texts):
    return np.mean([bool(re.search(pattern, text)) for text in texts])


def rebuilt(run):
    """The share of test words that come back in their place."""
    texts = run.splits.test.texts
    pairs = zip(texts, run.latent.reconstruct(texts), strict=True)
    return np.mean(
        [
            np.mean([a == b for a, b in zip(x.split(), y.split(), strict=False)] or [0])
            for x, y in pairs
        ]
    )


def distance_from_prior(run):
    """The energy distance between the codes and the prior's draws, over the prior's own spread."""
    codes = torch.from_numpy(run.encode(run.splits.train.texts[:500]))
    if run.record.method in ("aae", "wae"):
        codes = run.model.blurred(codes)
    drawn = run.model.prior(500, torch.Generator().manual_seed(0)).detach()
    between, own, others = (
        torch.cdist(*pair).mean() for pair in ((codes, drawn), (drawn, drawn), (codes, codes))
    )
    return float((2 * between - own - others) / between)


def removed(monkeypatch, owner, name):
    loss = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: 0 * loss(*arguments))


@pytest.mark.parametrize("method", ["autoencoder", "vae", "aae", "wae", "arae"])
def test_it_rebuilds_unseen_texts_and_samples_new_ones(train_latent, method):
    run = train_latent(method)
    assert rebuilt(run) > 0.8
    assert share(SHAPED, run.sample(200, seed=0, temperature=0.5)) > 0.7


def test_nothing_is_rebuilt_without_the_reconstruction_loss(train_latent, monkeypatch):
    removed(monkeypatch, Generator, "loss_from")
    assert rebuilt(train_latent("autoencoder", variant="idle", epochs=2)) < 0.3


@pytest.mark.parametrize(
    ("method", "without"),
    [("aae", {"adversarial_weight": 0}), ("wae", {"mmd_weight": 0})],
)
def test_the_regulariser_brings_the_codes_to_the_prior(train_latent, method, without):
    free = distance_from_prior(train_latent(method, epochs=6, **without))
    assert distance_from_prior(train_latent(method)) < free / 2


def test_kl_brings_a_vaes_codes_to_the_prior(train_latent, monkeypatch):
    monkeypatch.setattr(Gaussian, "divergence", lambda self: 0 * self.mean)
    free = distance_from_prior(train_latent("vae", variant="free", epochs=6))
    monkeypatch.undo()
    assert distance_from_prior(train_latent("vae")) < free / 2


def test_araes_prior_learns_to_match_its_codes(train_latent, monkeypatch):
    learned = distance_from_prior(train_latent("arae"))
    removed(monkeypatch, type(train_latent("arae").model), "prior_loss")
    assert learned < distance_from_prior(train_latent("arae", variant="idle", epochs=6)) / 2


def test_arae_rewrites(train_latent):
    run = train_latent("arae", labelled=True, epochs=8)
    sad = [text for text in run.splits.test.texts if re.search("bad|awful|poor", text)]
    pairs = list(zip(sad, run.transfer(sad, "happy"), strict=True))
    assert share("bad|awful|poor", [new for _, new in pairs]) < 0.1
    assert np.mean([old.split()[:2] == new.split()[:2] for old, new in pairs]) > 0.8


@pytest.mark.parametrize("weight", [0, 30])
def test_araes_adversary_keeps_labels_out_of_the_codes(train_latent, monkeypatch, weight):
    # A decoder that is not told the labels wants them in the code.
    monkeypatch.setattr(
        Attributed, "steer", lambda self, codes, labels: Latent.steer(self, codes, 0 * labels)
    )
    run = train_latent("arae", True, "untold", epochs=5, attribute_weight=weight)
    codes, moods = run.encode(run.splits.train.texts), run.splits.train.labels["mood"]
    accuracy = LogisticRegression().fit(codes, moods).score(codes, moods)
    assert accuracy < 0.75 if weight else accuracy > 0.95


def test_controlled_obeys_two_labels_that_few_texts_have(opinions, tmp_path):
    few = {
        name: [c if row % 7 == 0 else None for row, c in enumerate(cells)]
        for name, cells in opinions.labels.items()
    }
    settings = {
        "generator.width": 48,
        "code": 8,
        "epochs": 8,
        "reconstruction.rate": 0.015,
        "batch_size": 32,
    }
    run = counterfoil.train(
        Corpus(opinions.texts, few), tmp_path, method="controlled", settings=settings
    )
    assert share("was (good|lovely|fine)", run.sample(200, label=["happy", "past"], seed=0)) > 0.85
    assert share("is (bad|awful|poor)", run.sample(200, label=["sad", "present"], seed=0)) > 0.85
    assert 0.3 < share(" was ", run.sample(200, label="sad", seed=0)) < 0.7


@pytest.mark.parametrize("controlled", [True, False])
def test_control_teaches_a_decoder_that_ignored_its_labels(train_latent, monkeypatch, controlled):
    # With the labels hidden from reconstruction, only the classifier's gradient can teach them.
    monkeypatch.setattr(
        Controlled,
        "lesson",
        lambda self, texts, *rest: Latent.lesson(self, texts.unlabelled(), *rest),
    )
    if not controlled:
        removed(monkeypatch, Controlled, "control_loss")
    run = train_latent("controlled", True, f"{controlled}", epochs=6, label_weight=10, redraws=0)

    def obedience():
        happy, sad = (run.sample(200, label=label, seed=0) for label in ("happy", "sad"))
        return share("good|lovely|fine", happy) - share("good|lovely|fine", sad)

    assert obedience() > 0.6 if controlled else abs(obedience()) < 0.2
    run.model.settings = run.settings.model_copy(update={"redraws": 3})
    assert obedience() > 0.5


def test_aae_follows_labels_through_its_codes(train_latent):
    run = train_latent("aae", labelled=True)
    assert share("good|lovely|fine", run.sample(200, label="happy", seed=0)) > 0.8
    assert share("good|lovely|fine", run.sample(200, label="sad", seed=0)) < 0.2


@pytest.mark.parametrize("learns", [True, False])
def test_nvdm_finds_topics_and_clusters(tmp_path, monkeypatch, learns):
    if not learns:
        removed(monkeypatch, NVDM, "reconstruction")
    random, topics = np.random.default_rng(0), [list("abcdefgh"), list("stuvwxyz")]
    texts = [" ".join(random.choice(topic, 20)) for topic in topics * 200]
    run = counterfoil.train(texts, tmp_path, method="nvdm", settings={"code": 1, "epochs": 30})
    strongest = sorted(run.latent.topics(8)[0])
    assert (strongest in topics) == learns
    if learns:
        clusters = run.latent.cluster(texts, 2)
        assert len(set(clusters[::2])) == len(set(clusters[1::2])) == 1 != len(set(clusters))


def test_the_reader_does_not_depend_on_padding():
    reader = Reader(7, 5, 4)
    rows = [BATCH.select(torch.tensor([row])) for row in range(3)]
    alone = torch.cat([torch.cat(reader(reader.embed(row), row), 2)[0] for row in rows])
    together = torch.cat(reader(reader.embed(BATCH), BATCH), 2)[BATCH.present]
    torch.testing.assert_close(together, alone)


def test_deletion_keeps_the_order_and_the_end():
    noised = _delete(BATCH, 0.5)
    for before, after, length in zip(BATCH.tokens, noised.tokens, noised.lengths, strict=True):
        rest = iter(before.tolist())
        assert all(token in rest for token in after[:length].tolist())
        assert after[length - 1] == 0


def test_kl_agrees_with_pytorchs():
    posterior = Gaussian(torch.randn(4, 3), torch.randn(4, 3))
    normal = torch.distributions.Normal(posterior.mean, (posterior.log_variance / 2).exp())
    slow = torch.distributions.kl_divergence(normal, torch.distributions.Normal(0, 1))
    torch.testing.assert_close(posterior.divergence(), slow)


def test_the_importance_weighted_likelihood_agrees_with_quadrature():
    settings = {"code": 1, "generator.width": 8, "importance_samples": 300}
    model, row = VAE(VAESettings.resolve(settings), Shape(7, 0, 9)), BATCH.select(torch.tensor([2]))
    model.to_code.bias.data[1] = 2.2  # A posterior as wide as the prior, for steady weights.
    grid = torch.linspace(-5, 5, 201)[:, None]
    many = Batch(*(tensor.repeat_interleave(len(grid), 0) for tensor in row))
    density = torch.distributions.Normal(0, 1).log_prob(grid[:, 0]) - model.reconstruction(
        many, grid
    )
    assert model.log_probabilities(row).item() == pytest.approx(
        density.logsumexp(0).item() + np.log(0.05), abs=0.05
    )


def test_mmd_agrees_with_a_loop_over_pairs():
    codes, drawn = torch.randn(2, 5, 3)

    def mean(pairs):
        scales = (0.1, 0.2, 0.5, 1, 2, 5, 10)
        return np.mean(
            [sum(6 * s / (6 * s + math.dist(a, b) ** 2) for s in scales) for a, b in pairs]
        )

    slow = (
        mean(permutations(codes, 2))
        + mean(permutations(drawn, 2))
        - 2 * mean(product(codes, drawn))
    )
    assert discrepancy(codes, drawn).item() == pytest.approx(slow, abs=1e-4)
