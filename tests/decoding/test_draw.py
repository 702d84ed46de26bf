import pytest
import torch
from scipy.stats import chisquare

from counterfoil import CounterfoilError
from counterfoil.decoding.draw import Draw


def slow_distribution(logits, temperature=1.0, top_k=None, top_p=1.0):
    shares, order = (logits.double() / temperature).softmax(0).sort(descending=True)
    shares[top_k or len(shares) :] = 0
    shares /= shares.sum()
    shares[shares.cumsum(0) - shares >= top_p] = 0
    return (shares / shares.sum())[order.argsort()]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"temperature": 0.7},
        {"temperature": 2.0, "top_k": 10},
        {"top_k": 1000},
        {"top_p": 0.8},
        {"top_p": 0.15},
        {"temperature": 0.8, "top_k": 70, "top_p": 0.9},
    ],
)
def test_frequencies_match_the_sorted_and_cut_distribution(options):
    logits, count = torch.randn(150) + 500, 60_000
    expected = slow_distribution(logits, **options)
    counts = Draw(**options)(logits.expand(count, -1)).bincount(minlength=150)
    assert counts[expected == 0].sum() == 0
    assert chisquare(counts[expected > 0], count * expected[expected > 0]).pvalue > 0.001


@pytest.mark.parametrize("options", [{"temperature": 0}, {"top_k": 1}, {"top_p": 1e-9}])
def test_the_extremes_are_greedy(options):
    logits = torch.randn(200, 100)
    assert torch.equal(Draw(**options)(logits), logits.argmax(1))


@pytest.mark.parametrize(
    "options", [{"temperature": -1}, {"temperature": float("nan")}, {"top_k": 0}, {"top_p": 0}]
)
def test_impossible_options_are_refused(options):
    with pytest.raises(CounterfoilError):
        Draw(**options)
