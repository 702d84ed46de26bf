"""What a detector is asked to do: texts that are known to be genuine or not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from random import Random
from typing import NamedTuple, Self

import numpy as np

from counterfoil.corpus.forgeries import Forger
from counterfoil.corpus.labels import check_positive, genuineness
from counterfoil.corpus.pieces import words_of
from counterfoil.corpus.splits import Splits
from counterfoil.corpus.texts import Corpus, fold
from counterfoil.metrics.detection import Flags

_MOST = {"train": 50_000, "valid": 3000, "test": 20_000}


class Cases(NamedTuple):
    texts: list[str]
    genuine: Flags
    forged: bool  # Whether those that are not genuine were made here, for want of labels.


@dataclass(frozen=True, eq=False)
class Trial:
    """Baselines learn from `train`, thresholds are set on `valid`, and all are scored on `test`."""

    train: Cases
    valid: Cases
    test: Cases
    overlap: int  # Test texts that were left out, as training texts too.

    @classmethod
    def of(
        cls,
        splits: Splits,
        learned: Sequence[str],
        positive: Sequence[str],
        seen: Iterable[str],
        seed: int,
    ) -> Self:
        """`learned` names the genuine labels of the training text, and `positive` the test's.

        `seen` is whatever else a run on trial has learned from.
        """
        if positive or (splits.test.labels and not learned):
            check_positive(splits.test, positive)
        known = set(map(fold, chain(splits.train.texts, seen)))
        test = splits.test.select(
            n for n, t in enumerate(splits.test.texts) if fold(t) not in known
        )
        forger, random = Forger(_words(splits.train.texts[: _MOST["train"]])), Random(seed)

        def cases(corpus: Corpus, labels: Sequence[str], most: int) -> Cases:
            corpus = corpus.select(random.sample(range(len(corpus)), min(most, len(corpus))))
            if labels and corpus.labels:
                pairs = zip(corpus.texts, genuineness(corpus, labels), strict=True)
                kept = [pair for pair in pairs if pair[1] is not None]
                return Cases(
                    [text for text, _ in kept], np.array([v for _, v in kept], bool), False
                )
            real = _words(corpus.texts)
            forged = [forger.forge(words, random).words for words in real]
            # Both sides are spaced alike, or spacing would tell them apart.
            texts = [" ".join(words) for words in real + forged]
            return Cases(texts, np.arange(len(texts)) < len(real), True)

        return cls(
            cases(splits.train, learned, _MOST["train"]),
            cases(splits.valid or splits.train, learned, _MOST["valid"]),
            cases(test, positive or learned, _MOST["test"]),
            len(splits.test) - len(test),
        )


def _words(texts: Sequence[str]) -> list[list[str]]:
    return list(filter(None, map(words_of, texts)))
