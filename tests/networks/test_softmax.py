"""The softmax in tiers, against sums over all of its logits."""

import pytest
import torch
from scipy.stats import chisquare
from torch import nn

import counterfoil
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.tiers import draw_from_tiers
from counterfoil.networks import graphs, softmax
from counterfoil.networks.softmax import Softmax, tier_sizes

VOCABULARY = 40


@pytest.fixture(autouse=True)
def _small_head(monkeypatch):
    monkeypatch.setattr(softmax, "_COMMONEST", 4)


@pytest.fixture
def parts():
    tokens, gates = nn.Linear(6, VOCABULARY), nn.Linear(6, len(tier_sizes(VOCABULARY)) - 1)
    gates.bias.data += 1
    return tokens.weight, tokens.bias, gates


def slow_log_probabilities(hidden, weight, bias, gates):
    common, *tails = (hidden @ weight.T + bias).split(tier_sizes(VOCABULARY), 1)
    head = torch.cat([common, gates(hidden)], 1).log_softmax(1)
    rare = [tail.log_softmax(1) + head[:, 4 + at, None] for at, tail in enumerate(tails)]
    return torch.cat([head[:, :4], *rare], 1)


@pytest.mark.parametrize("vocabulary", [3, 4, 9, 40, 30_001])
def test_the_tiers_hold_every_token_once(vocabulary):
    sizes = tier_sizes(vocabulary)
    assert sum(sizes) == vocabulary
    assert len(sizes) > 1
    assert min(sizes) > 0


@pytest.mark.parametrize("fixed_shapes", [False, True])
def test_probabilities_and_gradients_are_exact(parts, fixed_shapes, monkeypatch):
    monkeypatch.setattr(graphs, "_EAGER_DEVICES", () if fixed_shapes else ("cpu",))
    hidden, scales = torch.randn(50, 6, requires_grad=True), torch.randn(50)
    targets, layer = torch.randint(VOCABULARY, (50,)), Softmax.of(*parts)
    everything = slow_log_probabilities(hidden, *parts)
    expected = everything.gather(1, targets[:, None])[:, 0]
    assert len(layer.tails) > 1
    torch.testing.assert_close(everything.exp().sum(1), torch.ones(50))
    torch.testing.assert_close(layer.logits(hidden).log_softmax(1), everything)
    torch.testing.assert_close(layer.log_probabilities(hidden, targets), expected)
    inputs = [hidden, *parts[:2], *parts[2].parameters()]
    losses = layer.loss(hidden, targets, scales), -(scales * expected).sum()
    torch.testing.assert_close(*(torch.autograd.grad(loss, inputs) for loss in losses))


@pytest.mark.parametrize("temperature", [0.4, 0.8, 1, 1.5, 20])
def test_draws_follow_the_tempered_distribution_of_each_row(parts, temperature):
    hidden, count = torch.randn(2, 6), 40_000
    expected = (slow_log_probabilities(hidden, *parts).detach().double() / temperature).softmax(1)
    layer = Softmax.of(*parts).frozen(torch.float32)
    drawn = draw_from_tiers(layer, hidden.repeat(count, 1), Draw(temperature)).view(-1, 2).T
    for tokens, shares in zip(drawn, expected, strict=True):
        assert chisquare(tokens.bincount(minlength=VOCABULARY), count * shares).pvalue > 0.001


def test_greedy_draws_find_the_likeliest_token_in_any_tier(parts):
    hidden = 4 * torch.randn(300, 6)
    expected = slow_log_probabilities(hidden, *parts).argmax(1)
    assert expected.min() < 4 < expected.max()
    layer = Softmax.of(*parts).frozen(torch.float32)
    assert torch.equal(draw_from_tiers(layer, hidden, Draw(0)), expected)


@pytest.mark.parametrize("method", ["mle", "guided", "leakgan", "maskgan", "relgan", "controlled"])
def test_methods_learn_with_tiers(opinions, tmp_path, method):
    settings = {"generator": {"width": 32, "tiers_above": 8}, "batch_size": 16}
    settings |= {"epochs": 3} if method == "controlled" else {"likelihood_epochs": 3}
    if method.endswith("gan"):
        settings |= {"warm_up_pools": 1, "adversarial_rounds": 2}
    run = counterfoil.train(opinions, tmp_path, method=method, tokens="word", settings=settings)
    assert any("gates" in name for name in run.model.state_dict())
    samples = counterfoil.load(tmp_path).sample(200, seed=0, temperature=0.5)
    assert run.knows(samples).mean() > 0.3
