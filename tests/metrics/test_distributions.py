import numpy as np
import pytest
from scipy.integrate import quad
from scipy.linalg import sqrtm
from scipy.special import beta

from counterfoil.errors import CounterfoilError
from counterfoil.metrics.distributions import frechet_distance, mauve

pytestmark = pytest.mark.filterwarnings("error")


def normal(seed, rows=500, features=16):
    return np.random.default_rng(seed).normal(size=(rows, features))


def repeated_corners(*counts):
    return np.repeat(np.eye(len(counts)), counts, axis=0)


@pytest.mark.parametrize("rows", [normal(0), normal(0, rows=2), np.ones((30, 4))])
def test_a_set_is_at_no_distance_from_itself(rows):
    assert mauve(rows, rows) == pytest.approx(1)
    assert frechet_distance(rows, rows) == pytest.approx(0, abs=1e-9)


def test_mauve_of_disjoint_sets_has_its_closed_form():
    # The curve is ((1 - w)^5, w^5).
    score = mauve(repeated_corners(100, 0), repeated_corners(0, 100))
    assert score == pytest.approx(5 * beta(6, 5), rel=1e-4)


def test_mauve_of_known_histograms_equals_the_integral():
    p, q = np.array([0.5, 0.3, 0.2]), np.array([0.1, 0.2, 0.7])

    def height_times_step(weight):
        mixture = weight * p + (1 - weight) * q
        x, y = (np.exp(-5 * side @ np.log(side / mixture)) for side in (q, p))
        return -5 * x * y * (q @ ((p - q) / mixture))

    expected = quad(height_times_step, 0, 1)[0] + np.exp(-5 * q @ np.log(q / p))
    score = mauve(repeated_corners(50, 30, 20), repeated_corners(20, 40, 140))
    assert score == pytest.approx(expected, rel=1e-3)


def test_mauve_falls_with_shift_and_with_collapse():
    real, generated = normal(0), normal(1)
    same, near, far = (mauve(real, generated + shift) for shift in (0, 0.4, 2))
    assert same > 0.9 > near > 0.05 > far
    assert mauve(real, np.tile(generated[:5], (100, 1))) < 0.1


def test_mauve_follows_its_seed_and_ignores_a_common_offset():
    real, generated = normal(0), normal(1) + 0.3
    assert mauve(real, generated, 1) == mauve(real, generated, 1) != mauve(real, generated, 2)
    assert mauve(real + 1e4, generated + 1e4) == pytest.approx(mauve(real, generated), abs=0.05)


def test_frechet_distance_equals_the_textbook_formula():
    real, generated = normal(0) @ normal(1, 16), normal(2, 300) @ normal(3, 16) + 1
    a, b = np.cov(real.T), np.cov(generated.T)
    shift = np.sum((real.mean(axis=0) - generated.mean(axis=0)) ** 2)
    expected = shift + np.trace(a + b - 2 * sqrtm(a @ b).real)
    assert frechet_distance(real, generated) == pytest.approx(expected)


def test_frechet_distance_is_exact_with_fewer_rows_than_features():
    rows = normal(0, rows=5, features=40)
    rows -= rows.mean(axis=0)
    expected = 40 * 0.5**2 + (3 - 1) ** 2 * rows.var(axis=0, ddof=1).sum()
    assert frechet_distance(rows, 3 * rows + 0.5) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("metric", [mauve, frechet_distance])
@pytest.mark.parametrize("bad", [normal(0, 1), normal(0, 9, 3), np.ones(16), normal(0) * np.nan])
def test_unusable_features_are_refused(metric, bad):
    with pytest.raises(CounterfoilError, match="eatures"):
        metric(normal(0), bad)
