"""Token sequences stored end to end, and their division into batches of similar length."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

BOUNDARY = 0
"""The id that starts, ends and pads a sequence. No text can spell it."""

_TOKENS_AT_ONCE = 1 << 22
_TOKENS_PER_ROW = 96
"""A batch of texts longer than this has fewer rows, so that its memory stays bounded."""


@dataclass(frozen=True)
class Sequences:
    """Texts as token ids. Each ends with `BOUNDARY`, unless it was cut short."""

    tokens: Integers  # [sum of lengths]. A run's own are narrower, and mapped from its folder.
    lengths: Integers  # [texts]
    labels: Integers  # [texts, label columns], 0 where a label is not given

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def starts(self) -> Integers:
        return np.cumsum(self.lengths) - self.lengths

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.tokens for part in parts]),
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.labels for part in parts]),
        )

    def select(self, rows: Integers, limit: int | None = None) -> "Sequences":
        """The given texts, each cut to `limit` tokens."""
        lengths = self.lengths[rows] if limit is None else np.minimum(self.lengths[rows], limit)
        shifts = np.repeat(self.starts[rows] - (np.cumsum(lengths) - lengths), lengths)
        tokens = self.tokens[np.arange(len(shifts)) + shifts].astype(np.int64, copy=False)
        return Sequences(tokens, lengths, self.labels[rows])

    def subset(self, rows: Integers) -> "Sequences":
        """`select` for a whole corpus, whose tokens stay as narrow as they are."""
        parts = map(self.select, np.array_split(rows, 1 + len(self.tokens) // _TOKENS_AT_ONCE))
        tokens = np.concatenate([part.tokens.astype(self.tokens.dtype) for part in parts])
        return Sequences(tokens, self.lengths[rows], self.labels[rows])

    def spread(self, tokens: int) -> "Sequences":
        """Texts from all over, with at most about this many tokens."""
        return self.select(np.arange(0, len(self), 1 + len(self.tokens) // tokens))

    def counts(self, vocabulary: int) -> Integers:
        """Of each id below `vocabulary`."""
        parts = np.array_split(self.tokens, 1 + len(self.tokens) // _TOKENS_AT_ONCE)
        counts = [np.bincount(part, minlength=vocabulary)[:vocabulary] for part in parts]
        return np.asarray(np.sum(counts, 0))

    def last_tokens(self) -> Integers:
        return self.tokens[self.starts + self.lengths - 1]

    def unfinished(self) -> NDArray[np.bool_]:
        """Which texts were cut short."""
        return np.not_equal(self.last_tokens(), BOUNDARY)

    def padded(self) -> Integers:
        """The tokens as [texts, longest length]."""
        present = np.arange(self.lengths.max()) < self.lengths[:, None]
        table = np.full(present.shape, BOUNDARY)
        table[present] = self.tokens
        return table


def length_batches(
    lengths: Integers, batch_size: int, random: np.random.Generator | None = None
) -> list[Integers]:
    """Divide all rows into batches that need next to no padding, shuffled if `random` is given.

    The number of batches depends on the lengths alone, so every epoch has the same.
    """
    order = np.arange(len(lengths)) if random is None else random.permutation(len(lengths))
    order = order[np.argsort(lengths[order], kind="stable")]
    batches = []
    end = len(order)
    while end:
        rows = min(batch_size, max(1, batch_size * _TOKENS_PER_ROW // lengths[order[end - 1]]))
        batches.append(order[max(0, end - rows) : end])
        end -= len(batches[-1])
    return batches if random is None else [batches[i] for i in random.permutation(len(batches))]


class Laps:
    """The rows of each step's batch, in a new order on each lap over them."""

    def __init__(self, lengths: Integers, batch_size: int, seed: int) -> None:
        @lru_cache(maxsize=1)
        def batches(lap: int) -> list[Integers]:
            return length_batches(lengths, batch_size, np.random.default_rng([seed, lap]))

        self._batches, self.steps = batches, len(batches(0))

    def __call__(self, step: int) -> Integers:
        return self._batches(step // self.steps)[step % self.steps]
