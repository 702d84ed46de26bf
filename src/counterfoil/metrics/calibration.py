"""Turning scores into probabilities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

_PULL = 8.0
"""Towards the prior: it decides with a few dozen texts, and hardly matters with a thousand."""


def calibrate(
    scores: ArrayLike, genuine: ArrayLike, weights: ArrayLike, prior: Sequence[float]
) -> tuple[NDArray[np.float64], float]:
    """The scales on scores [texts, members] whose sum is the best log-odds, and its mean loss."""
    from scipy.optimize import minimize
    from scipy.special import expit

    signed = np.asarray(scores, np.float64) * np.where(genuine, 1, -1)[:, None]
    counted = np.asarray(weights, np.float64)

    def objective(scales: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        margins, drift = signed @ scales, scales - prior
        loss = counted @ np.logaddexp(0, -margins) + _PULL * drift @ drift / 2
        return float(loss), _PULL * drift - (counted * expit(-margins)) @ signed

    found = minimize(objective, np.array(prior, np.float64), jac=True, method="L-BFGS-B")
    return found.x, float(found.fun / counted.sum())
