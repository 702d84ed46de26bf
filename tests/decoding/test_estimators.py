"""Each later method's sampler and gradient against sums over every possible text."""

from itertools import product

import pytest
import torch
from scipy.stats import chisquare, ks_2samp
from torch.nn.utils import parameters_to_vector

from counterfoil.decoding.draw import Draw
from counterfoil.decoding.filling import Template
from counterfoil.decoding.noting import sample_with_states
from counterfoil.decoding.sampler import interleaved
from counterfoil.methods.maskgan import Attempt
from counterfoil.methods.registry import METHODS
from counterfoil.methods.relgan import perturbed
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape

LONGEST = 6
CPU = Hardware.choose("cpu", "float32")
TEXTS = [(*w, 0)[:LONGEST] for size in range(LONGEST + 1) for w in product((1, 2), repeat=size)]
ALL = Batch(
    torch.tensor([[*text, *[0] * LONGEST][:LONGEST] for text in TEXTS]),
    torch.tensor([*map(len, TEXTS)]),
    torch.ones(len(TEXTS), 1, dtype=torch.int64),
)
CONVOLUTIONS = {"discriminator": {"width": 4, "windows": [1, 3], "filters": [4, 4]}}


def tiny(method, settings):
    kind = METHODS[method]
    model = kind(kind.settings_type.resolve({"generator.width": 8}, settings), Shape(3, 2, LONGEST))
    for parameter in model.parameters():
        parameter.data.normal_(std=0.4)
    return model


def token_log_probabilities(generator):
    logits = generator.hidden(ALL) @ generator.output.T + generator.bias
    return logits.double().log_softmax(2).gather(2, ALL.tokens[..., None])[..., 0] * ALL.present


def probabilities(generator):
    return token_log_probabilities(generator).sum(1).exp()


def drawn(model, count):
    return model.generate(torch.ones(count, 1, dtype=torch.int64), Draw(), CPU)


def fits(batch, expected):
    """Whether the texts are a fair draw. Those expected under five times count as one."""
    tokens = torch.nn.functional.pad(batch.tokens, (0, LONGEST - batch.tokens.shape[1]))
    counts = (tokens[:, None] == ALL.tokens).all(2).sum(0)
    expected = (expected.double() / expected.double().sum()).detach() * len(tokens)
    groups = torch.arange(len(counts)).where(expected >= 5, expected.argmax())
    counts, expected = (groups.bincount(each.double()) for each in (counts, expected))
    return chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 0.001


def agree(estimate, exact, model):
    parameters = list(model.writer().parameters())
    found, wanted = (
        parameters_to_vector(torch.autograd.grad(each, parameters, materialize_grads=True))
        for each in (estimate, exact)
    )
    return (found - wanted).norm() < 0.1 * wanted.norm()


@pytest.mark.parametrize("method", ["leakgan", "relgan"])
def test_a_token_at_a_time_is_the_model_that_is_trained(method):
    model = tiny(method, CONVOLUTIONS)
    assert probabilities(model.generator).sum().item() == pytest.approx(1)
    assert fits(drawn(model, 20_000), probabilities(model.generator))


@pytest.mark.parametrize("baseline", [True, False])
def test_maligan_moves_towards_the_generator_times_the_odds(baseline):
    model = tiny("maligan", CONVOLUTIONS | {"baseline": baseline})
    model.discriminator.output.weight.data /= model.realness(ALL).std()
    shares, batch = probabilities(model.generator), drawn(model, 50_000)
    target = (shares * model.realness(ALL).exp()).detach()
    estimate = model.policy_loss((batch, model.advantages(batch, CPU).detach()))
    assert agree(estimate, -(target / target.sum()) @ shares.log(), model)


def test_rankgans_reward_is_a_softmax_rank_and_its_gradient_is_the_expected_rewards():
    model = tiny("rankgan", CONVOLUTIONS | {"references": 3, "rivals": 4, "rollouts": 1})
    features = model.features_of(ALL).detach()
    model.anchors.copy_(features[::19])
    references, rivals = model.anchors.split([3, 4])
    ranks = [
        (8 * torch.cat([own[None], rivals]) @ references.T).softmax(0)[0].mean() for own in features
    ]
    torch.testing.assert_close(model.reward(ALL).detach(), torch.stack(ranks) * 2.5)
    batch = drawn(model, 50_000)
    estimate = model.policy_loss((batch, model.advantages(batch, CPU)))
    assert agree(
        estimate, -probabilities(model.generator) @ torch.stack(ranks).double() * 2.5, model
    )


@pytest.mark.parametrize("method", ["scratchgan", "maskgan"])
def test_undiscounted_token_rewards_give_the_gradient_of_their_sum(method):
    model = tiny(
        method, {"discount": 1} | ({"discriminator.width": 8} if method == "scratchgan" else {})
    )
    model.discriminator.body.untied.data[0] *= 4
    odds, batch = model.discriminator(ALL).detach().sigmoid(), drawn(model, 100_000)
    rewards = (2 * odds - 1 if method == "scratchgan" else (2 * odds).log()) * ALL.present
    given = batch if method == "scratchgan" else Attempt(batch, batch, None)
    estimate = model.policy_loss((given, model.advantages(batch, CPU).detach()))
    assert agree(estimate, -probabilities(model.generator) @ rewards.sum(1).double(), model)


def test_leakgans_roll_outs_and_worker_match_enumeration():
    model = tiny("leakgan", CONVOLUTIONS | {"rollouts": 1024})
    model.discriminator.output.weight.data /= model.realness(ALL).std()
    shares = probabilities(model.generator).detach().float()
    # [time, texts, texts]: the chance of each text, given another's tokens up to and with a place.
    given = (ALL.tokens[:, None] == ALL.tokens).cumprod(2).movedim(2, 0) * shares
    values = (given @ model.reward(ALL).detach() / given.sum(2)).T
    some = torch.tensor([2, 20, 60, 100])
    found = model.values(ALL.select(some), CPU)[:, 1:]
    torch.testing.assert_close(found, values[some], atol=0.03, rtol=0)

    batch = drawn(model, 100_000)
    places = (batch.tokens[:, None] == ALL.tokens).all(2).int().argmax(1)
    estimate = model.policy_loss((batch, model.worker_rewards(batch, values[places]).detach()))
    rewards = (values * model.obedience(ALL) * ALL.present).detach()
    exact = -(shares[:, None] * rewards * token_log_probabilities(model.generator)).sum()
    assert agree(estimate, exact, model)


def test_blanks_are_filled_as_the_model_says_and_the_gradient_is_their_expected_rewards():
    model, given = tiny("maskgan", {}), torch.tensor([[1, 2, 1, 1, 0]])
    model.context.project.weight.data *= 0.05  # Or one filling would be all but certain.
    blanks = torch.tensor([[True, False, True, False, False]])

    def template(tokens):
        count = len(tokens)
        return Template(
            Batch(tokens, torch.full((count,), 5), ALL.labels[:1].repeat(count, 1)),
            blanks.repeat(count, 1),
        )

    fitting = (ALL.lengths == 5) & (ALL.tokens[:, 1] == 2) & (ALL.tokens[:, 3] == 1)
    each = template(ALL.tokens[fitting, :5])
    hidden = model.generator.hidden(each.texts) + model.context(each)
    words = (hidden @ model.generator.output.T + model.generator.bias)[..., 1:].softmax(2)
    expected = torch.zeros(len(TEXTS))
    expected[fitting] = words.gather(2, (each.texts.tokens[..., None] - 1).clamp(min=0))[
        :, [0, 2], 0
    ].prod(1)
    filled = model.fill(asked := template(given.repeat(20_000, 1)), Draw(), CPU)
    assert fits(filled, expected)

    def reward(batch):
        return 1.0 + (batch.tokens[:, 0] != batch.tokens[:, 2]) + (batch.tokens[:, 0] == 1)

    advantages = reward(filled)[:, None] * asked.blanks
    estimate = model.policy_loss((Attempt(filled, filled, asked), advantages))
    assert agree(estimate, -expected @ reward(ALL), model)


@pytest.mark.parametrize("tiers_above", [2, 3], ids=["in tiers", "one softmax"])
def test_the_states_that_sampling_keeps_are_those_of_reading_the_samples(tiers_above):
    generator = tiny("relgan", CONVOLUTIONS | {"generator.tiers_above": tiers_above}).generator
    labels = torch.randint(3, (1200, 1))
    batch, states = sample_with_states(generator.decoder(CPU), labels, LONGEST)
    assert batch.lengths.min() < batch.lengths.max()
    torch.testing.assert_close(states[batch.present], generator.hidden(batch)[batch.present])


def test_noise_drawn_after_its_winner_is_gumbel_noise():
    logits = torch.tensor([1.0, 0, -1, 0.5]).repeat(20_000, 1)
    winners = Draw()(logits)
    ours, plain = perturbed(logits, winners), logits - (-torch.rand_like(logits).log()).log()
    assert torch.equal(ours.argmax(1), winners)
    for own, theirs in zip(ours.softmax(1).T, plain.softmax(1).T, strict=True):
        assert ks_2samp(own, theirs).pvalue > 0.001


@pytest.mark.parametrize("resample_below", [0, 1])
def test_many_particles_draw_from_the_corrected_distribution(resample_below):
    model = tiny("guided", {"particles": 128, "resample_below": resample_below})
    model.discriminator.body.untied.data *= 2
    plain, batch = probabilities(model.language.generator), drawn(model, 2000)
    assert fits(batch, plain * model.realness(ALL).exp())
    assert not fits(batch, plain)


def test_scheduled_sampling_at_its_highest_rate_feeds_the_model_its_own_text():
    model, real = (
        tiny("mle", {}),
        Batch(torch.ones(20_000, 2).long(), torch.full((20_000,), 2), torch.ones(20_000, 1).long()),
    )
    first = torch.zeros(3).double().index_add(0, ALL.tokens[:, 0], probabilities(model.generator))
    for rate in (0.25, 1):
        found = (
            interleaved(model.generator.decoder(CPU), real, rate).tokens[:, 0].bincount() / 20_000
        )
        expected = rate * first + (1 - rate) * torch.tensor([0, 1, 0])
        assert found.tolist() == pytest.approx(expected.tolist(), abs=0.015)
