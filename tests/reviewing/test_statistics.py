import numpy as np
import pytest

from counterfoil.reviewing.estimates import mean, ratio, share
from counterfoil.reviewing.findings import Figure


def flags(rate, size):
    return np.arange(size) < rate * size


@pytest.mark.parametrize(
    ("rate", "size", "verdict"),
    [
        (0.12, 100_000, "warn"),  # Significant, but small.
        (0.30, 10, "pass"),  # Large, but not significant.
        (0.30, 1000, "fail"),
        (0.01, 1000, "pass"),  # Better than real text.
    ],
)
def test_failing_takes_significance_and_size(rate, size, verdict):
    figure = Figure("", share(flags(rate, size)), share(flags(0.1, size)), "bad", fails_at=0.1)
    assert figure.judge(0.01) == verdict


def test_a_figure_without_a_meaning_is_not_judged():
    assert Figure("", share(flags(1, 100)), share(flags(0, 100))).judge(0.01) is None


def test_intervals_cover_the_truth():
    generator = np.random.default_rng(0)
    covered = []
    for _ in range(1000):
        lengths = generator.poisson(10, 100)
        bursts = lengths * (generator.random(100) < 0.3)  # Words that come a sentence at a time.
        cases = (share(lengths > 10), 0.417), (mean(lengths), 10), (ratio(bursts, lengths), 0.3)
        covered.append([estimate.low <= truth <= estimate.high for estimate, truth in cases])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.025)
