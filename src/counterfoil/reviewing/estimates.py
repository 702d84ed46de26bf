"""Measurements with their uncertainty, and the one test that compares two of them."""

from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit


@dataclass(frozen=True)
class Estimate:
    """A value, its 95% interval, its standard error, and the number of sentences behind it."""

    value: float
    low: float
    high: float
    error: float
    size: int
    repeats: int | None = None  # The independent values behind it, if not one a sentence.

    def chance_of_exceeding(self, other: "Estimate") -> float:
        """The one-sided p-value of this being as far above `other` as it is, by Student's t."""
        distance = (self.value - other.value) / max(hypot(self.error, other.error), 1e-12)
        return float(
            stdtr(
                max(min(self.repeats or self.size, other.repeats or other.size) - 1, 1), -distance
            )
        )


def share(flags: ArrayLike) -> Estimate:
    """The share of sentences that are flagged, with Agresti and Coull's (1998) interval."""
    count, size = int(np.count_nonzero(flags)), int(np.size(flags))
    centre = (count + 2) / (size + 4)
    error = sqrt(centre * (1 - centre) / (size + 4))
    low, high = max(centre - 2 * error, 0.0), min(centre + 2 * error, 1.0)
    return Estimate(count / max(size, 1), low, high, error, size)


def ratio(counts: ArrayLike, totals: ArrayLike) -> Estimate:
    """The sum of counts over the sum of totals, one of each a sentence.

    The sentence is the unit, since the words within one are not independent. One count of doubt
    is added, so that a few sentences which happen to agree do not look certain.
    """
    total = max(float(np.sum(totals)), 1.0)
    value = float(np.sum(counts)) / total
    residuals = np.asarray(counts) - value * np.asarray(totals)
    return around(value, sqrt(np.square(residuals).sum() + 1) / total, int(np.size(counts)))


def mean(counts: ArrayLike) -> Estimate:
    """The mean of one count a sentence."""
    return ratio(counts, np.ones(np.size(counts)))


def around(value: float, error: float, size: int) -> Estimate:
    """A value that cannot be negative, with Student's interval."""
    reach = error * float(stdtrit(max(size - 1, 1), 0.975))
    return Estimate(value, max(value - reach, 0.0), value + reach, error, size)


def repeated(values: ArrayLike, size: int) -> Estimate:
    """The mean of a figure over disjoint blocks, which hold `size` sentences in all."""
    values = np.asarray(values)
    value, error = float(values.mean()), float(values.std(ddof=1)) / sqrt(len(values))
    reach = error * float(stdtrit(len(values) - 1, 0.975))
    return Estimate(value, value - reach, value + reach, error, size, len(values))


def averaged(values: ArrayLike) -> Estimate:
    """The mean of one value a sentence, of either sign."""
    return repeated(values, int(np.size(values)))


def exactly(value: float, error: float = 0.0) -> Estimate:
    """What theory expects."""
    return Estimate(value, value, value, error, 2**31)


CHANCE = exactly(0.5)  # A classifier's accuracy when it can only guess.
