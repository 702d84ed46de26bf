"""How far apart two sets of feature vectors lie, each an array [rows, features]."""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

from counterfoil.errors import CounterfoilError
from counterfoil.metrics.bleu import Floats

# The settings of Pillutla et al. (2021).
_KEPT_VARIANCE = 0.9
_ROWS_PER_CLUSTER = 10
_SCALE = 5.0


def mauve(real: ArrayLike, generated: ArrayLike, seed: int = 0) -> float:
    """MAUVE (Pillutla et al. 2021): near 1 for one distribution, near 0 for disjoint ones."""
    real, generated = _features(real, generated)
    clusters = max(2, min(len(real), len(generated)) // _ROWS_PER_CLUSTER)
    assigned = _quantise(np.concatenate([real, generated], dtype=np.float32), clusters, seed)
    p, q = (
        np.bincount(side, minlength=clusters) / len(side)
        for side in np.split(assigned, [len(real)])
    )
    return _frontier_area(p, q)


def frechet_distance(real: ArrayLike, generated: ArrayLike) -> float:
    """The squared Fréchet distance between Gaussians fitted to each set (Heusel et al. 2017)."""
    real, generated = _features(real, generated)
    # With covariances AᵀA and BᵀB, the trace of their product's root is the nuclear norm of ABᵀ.
    # Unlike a matrix square root, this stays exact with fewer rows than features.
    a, b = (
        np.linalg.qr(rows - rows.mean(axis=0), mode="r") / np.sqrt(len(rows) - 1)
        for rows in (real, generated)
    )
    shift = np.sum((real.mean(axis=0) - generated.mean(axis=0)) ** 2)
    spread = np.sum(a**2) + np.sum(b**2) - 2 * np.linalg.norm(a @ b.T, "nuc")
    return max(float(shift + spread), 0.0)


def _features(real: ArrayLike, generated: ArrayLike) -> tuple[Floats, Floats]:
    a, b = np.asarray(real, np.float64), np.asarray(generated, np.float64)
    if a.ndim != 2 or a.shape[1:] != b.shape[1:] or min(len(a), len(b)) < 2:
        raise CounterfoilError(
            "Features must be two arrays [rows, features] of equal width and two rows or more, "
            f"not {a.shape} and {b.shape}."
        )
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise CounterfoilError("The features hold NaN or infinity. Leave those rows out.")
    return a, b


def _quantise(rows: NDArray[np.float32], clusters: int, seed: int) -> NDArray[np.int64]:
    """Each row's cluster, after PCA and scaling to unit length."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import normalize

    if (rows == rows[0]).all():
        return np.zeros(len(rows), np.int64)
    centred = rows - rows.mean(axis=0)  # Or a large mean would swamp float32 covariances.
    points = normalize(PCA(_KEPT_VARIANCE, svd_solver="covariance_eigh").fit_transform(centred))
    # One random start: with hundreds of clusters, k-means++ costs more than all the iterations.
    k_means = KMeans(clusters, init="random", n_init=1, max_iter=50, random_state=seed)
    # A collapsed generator can leave fewer distinct rows than clusters, which does no harm.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(k_means.fit_predict(points), np.int64)


def _frontier_area(p: Floats, q: Floats) -> float:
    """The area under the divergence curve of two histograms."""
    from scipy.special import rel_entr

    weights = np.linspace(0, 1, 1001)[1:-1, None]
    mixtures = weights * p + (1 - weights) * q
    x, y = (np.exp(-_SCALE * rel_entr(side, mixtures).sum(axis=1)) for side in (q, p))
    # As the mixture moves from q to p, the curve runs from its corner (1, 0) to (0, 1).
    return min(float(-np.trapezoid(np.r_[0, y, 1], np.r_[1, x, 0])), 1.0)
