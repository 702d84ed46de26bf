"""How well probabilities of being genuine tell genuine texts from the others."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_BINS = 10


def detection_scores(chances: Floats, genuine: Flags, weights: Floats) -> dict[str, float]:
    """A text is flagged below 0.5, and F1 is that of the texts which are not genuine."""
    cells = np.bincount(2 * genuine + (chances >= 0.5), weights, 4)
    caught, missed, wronged, passed = cells
    margins = (caught + missed) * (wronged + passed) * (caught + wronged) * (missed + passed)
    claimed, found, shares = reliability(chances, genuine, weights)
    alarms, catches = roc_curve(chances, genuine, weights)
    return {
        "ROC AUC": float(np.trapezoid(catches, alarms)),
        "MCC": (caught * passed - missed * wronged) / max(np.sqrt(margins), 1e-12),
        "F1": 2 * caught / max(2 * caught + missed + wronged, 1e-12),
        "Accuracy": (caught + passed) / cells.sum(),
        "Calibration error": float(np.abs(claimed - found) @ shares),
    }


def roc_curve(chances: Floats, genuine: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """The shares of genuine texts and of the others that each threshold flags."""
    ranks = np.unique(chances, return_inverse=True)[1]
    alarms, catches = (np.bincount(ranks + 1, weights * s).cumsum() for s in (genuine, ~genuine))
    return alarms / max(alarms[-1], 1e-12), catches / max(catches[-1], 1e-12)


def reliability(chances: Floats, genuine: Flags, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """In each tenth of the scale that is used: the mean claim, the truth, and its share."""
    bins = np.minimum(chances * _BINS, _BINS - 1).astype(np.int64)
    claimed, found, sizes = (np.bincount(bins, weights * each) for each in (chances, genuine, 1))
    used = sizes > 0
    return claimed[used] / sizes[used], found[used] / sizes[used], sizes[used] / sizes.sum()
