"""What a detector practises on: real texts beside forgeries of them."""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from counterfoil.corpus.forgeries import Corruption, Forger

_LONGEST_BAND = 40


class Exhibit(NamedTuple):
    words: list[str]
    genuine: bool
    faults: list[int] | None = None  # The places of the words at fault, if they are known.
    weight: float = 1.0
    forged: bool = False


class Workshop:
    """Forges corruptions of real texts, and mixes in a generator's samples."""

    def __init__(
        self,
        texts: Sequence[list[str]],
        kinds: Sequence[Corruption],
        generated_share: float,
        generate: Callable[[int, int], list[list[str]]],  # From a count and a seed.
    ) -> None:
        self._forger, self._kinds = Forger(texts), kinds
        self._generated_share, self._generate = generated_share, generate

    def forge(self, real: Sequence[list[str]], seed: int) -> list[Exhibit]:
        """About one forgery for each real text."""
        random, count = Random(seed), round(self._generated_share * len(real))
        corrupted = (self._forger.forge(words, random, self._kinds) for words in real[count:])
        return [
            *(Exhibit(words, False) for words in (self._generate(count, seed) if count else [])),
            *(Exhibit(words, False, faults) for words, faults in corrupted),
        ]


def hardest(
    forgeries: Sequence[Exhibit], odds: NDArray[np.float32], count: int, hardness: float
) -> list[Exhibit]:
    """A draw that favours those which pass for real.

    It does not simply take the top, since many of those happen to be well-formed.
    """
    chances = torch.sigmoid(torch.from_numpy(odds)).clamp(0.02, 0.5) ** hardness
    return [forgeries[row] for row in chances.multinomial(min(count, len(chances))).tolist()]


def balanced(real: Sequence[list[str]], forgeries: Sequence[Exhibit]) -> list[Exhibit]:
    """Weighted so that at each length the two sides weigh the same, and length says nothing."""
    exhibits = [*(Exhibit(words, True, []) for words in real), *forgeries]
    bands = np.minimum([len(each.words) for each in exhibits], _LONGEST_BAND)
    sides = np.array([each.genuine for each in exhibits], np.int64)
    counts = np.bincount(2 * bands + sides, minlength=2 * _LONGEST_BAND + 2).reshape(-1, 2)
    weights = (counts[bands, 1 - sides] + 0.5) / (counts[bands].sum(1) + 1) * 2
    return [
        Exhibit(*each[:3], weight, not each.genuine)
        for each, weight in zip(exhibits, weights.tolist(), strict=True)
    ]
