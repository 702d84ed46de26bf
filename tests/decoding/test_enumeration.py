"""The sampler, the roll-outs and SeqGAN's gradient against sums over every possible text."""

from itertools import product

import pytest
import torch
from scipy.stats import chisquare
from torch.nn.utils import parameters_to_vector

from counterfoil.decoding import rollouts
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.sampler import sample
from counterfoil.methods.seqgan import SeqGAN, SeqGANSettings
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape

LONGEST = 4
CPU = Hardware.choose("cpu", "float32")
TEXTS = [
    (*words, 0)[:LONGEST] for size in range(LONGEST + 1) for words in product((1, 2), repeat=size)
]


def everything(label=1):
    tokens = torch.tensor([[*text, 0, 0, 0][:LONGEST] for text in TEXTS])
    return Batch(tokens, torch.tensor([*map(len, TEXTS)]), torch.full((len(TEXTS), 1), label))


def tiny(architecture="lstm", **changes):
    generator = {"architecture": architecture, "width": 8}
    discriminator = {"width": 4, "windows": [1, 2], "filters": [4, 4]}
    settings = SeqGANSettings.resolve(
        {"generator": generator, "discriminator": discriminator}, changes
    )
    model = SeqGAN(settings, Shape(3, 2, LONGEST))
    for parameter in model.discriminator.parameters():
        parameter.data.normal_(std=0.7)
    model.discriminator.embedding.labels.data *= 0.1
    odds, output = model.discriminator(everything()).detach(), model.discriminator.output
    output.bias.data = 2 * (output.bias.data - odds.mean()) / odds.std()  # Spread the rewards out.
    output.weight.data *= 2 / odds.std()
    model.generator.embedding.labels.data[1:].normal_(std=0.3)
    return model


def probabilities(model, batch):
    """Each text's, differentiably, and without the fused loss."""
    generator = model.generator
    logits = generator.hidden(batch) @ generator.output.T + generator.bias
    picked = logits.double().log_softmax(2).gather(2, batch.tokens[..., None])[..., 0]
    return (picked * batch.present).sum(1).exp()


@pytest.mark.parametrize("architecture", ["lstm", "gru", "elman", "transformer"])
def test_the_sampler_draws_each_text_as_often_as_the_model_says(architecture):
    model, count = tiny(architecture), 30_000
    expected = probabilities(model, everything()).detach()
    assert expected.sum().item() == pytest.approx(1)
    batch = sample(
        model.generator.decoder(CPU), torch.ones(count, 1, dtype=torch.int64), LONGEST, Draw()
    )
    counts = (batch.tokens[:, None] == everything().tokens).all(2).sum(0)
    assert counts.sum() == count
    assert chisquare(counts, count * expected / expected.sum()).pvalue > 0.001


@pytest.mark.parametrize("architecture", ["lstm", "transformer"])
def test_rollout_values_are_the_expected_rewards(architecture):
    model = tiny(architecture)
    parts = everything(1), everything(2)
    batch = Batch(*map(torch.cat, zip(*parts, strict=True)))
    found = rollouts.prefix_values(model.generator.decoder(CPU), batch, model.reward, 1000, LONGEST)
    for part, values in zip(parts, found.chunk(2), strict=True):
        shares, rewards = probabilities(model, part), model.reward(part)
        assert rewards.std() > 0.1
        for (row, text), cut in product(enumerate(TEXTS), range(LONGEST + 1)):
            weights = shares * torch.tensor([other[:cut] == text[:cut] for other in TEXTS])
            expected = (weights * rewards).sum() / weights.sum()
            assert values[row, cut].item() == pytest.approx(expected.item(), abs=0.05)


@pytest.mark.parametrize("baseline", [True, False])
def test_the_mean_policy_gradient_is_that_of_the_expected_reward(baseline):
    model = tiny(baseline=baseline, rollouts=2)
    parameters = list(model.generator.parameters())
    expected_reward = (
        probabilities(model, everything()) * model.reward(everything()).detach()
    ).sum()
    exact = parameters_to_vector(torch.autograd.grad(-expected_reward, parameters))
    batch = sample(
        model.generator.decoder(CPU), torch.ones(100_000, 1, dtype=torch.int64), LONGEST, Draw()
    )
    loss = model.policy_loss((batch, model.advantages(batch, CPU)))
    estimate = parameters_to_vector(torch.autograd.grad(loss, parameters))
    assert (estimate - exact).norm() < 0.05 * exact.norm()


def test_each_sentence_gets_its_own_reward():
    batch = Batch(
        torch.tensor([[1, 1, 0], [2, 1, 0], [2, 2, 0], [2, 0, 0]]),
        torch.tensor([3, 3, 3, 2]),
        torch.zeros(4, 1, dtype=torch.int64),
    )
    values = rollouts.prefix_values(
        tiny().generator.decoder(CPU),
        batch,
        lambda rows: (rows.tokens[:, 0] == 1).float(),
        16,
        LONGEST,
    )
    assert values[:, 1:].tolist() == [[1, 1, 1], [0, 0, 0], [0, 0, 0], [0, 0, 0]]


def test_rollouts_on_long_text_come_in_bounded_chunks(monkeypatch):
    sizes, decode = [], rollouts.decode

    def measured(decoder, arrivals, into, draw):
        sizes.append(into.tokens.numel())
        return decode(decoder, arrivals, into, draw)

    monkeypatch.setattr(rollouts, "decode", measured)
    batch = Batch(torch.ones(4, 100).long(), torch.full((4,), 100), torch.zeros(4, 1).long())
    model = tiny()
    rollouts.prefix_values(model.generator.decoder(CPU), batch, model.reward, 16, 1024)
    assert sum(sizes) == 4 * 100 * 16 * 1024
    assert max(sizes) <= 2**21
