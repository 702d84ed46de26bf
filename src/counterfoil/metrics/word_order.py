"""How ordinary a text's pairs of neighbouring words are, by the counts of some other text."""

import numpy as np
from numpy.typing import NDArray

from counterfoil.metrics.copies import hash_ngrams, with_ends
from counterfoil.metrics.ngrams import Integers
from counterfoil.metrics.words import Words

FEATURES = (
    "familiar words",
    "familiar runs of three words",
    "words that go together",
    "words that do not go together",
    "neighbouring words the wrong way round",
)
_SMOOTHING = 0.5

Floats = NDArray[np.float64]


def pair_keys(left: NDArray[np.int32], right: NDArray[np.int32]) -> Integers:
    """One number for each pair of word ids, either of which may be -1 for an end of a text."""
    return (left.astype(np.int64) + 1) << 32 | (right + 1)


def pair_ids(key: int) -> tuple[int, int]:
    """The inverse of `pair_keys`."""
    return (key >> 32) - 1, (key & 0xFFFFFFFF) - 1


class WordOrder:
    """The words, pairs and trigrams of a reference text."""

    def __init__(self, reference: Words) -> None:
        padded = with_ends(reference)
        self.size = max(len(padded.ids), 1)
        self.words = _Counts(padded.ids)
        self.pairs = _Counts(pair_keys(padded.ids[:-1], padded.ids[1:]))
        self.trigrams = _Counts(hash_ngrams(padded, 3)[0])

    def features(self, words: Words) -> Floats:
        """The `FEATURES` of each text: [texts, features]."""
        padded = with_ends(words)
        ids, count = padded.ids, len(words)
        rows = np.repeat(np.arange(count), padded.lengths)
        frequencies = self.words[ids]

        def affinity(left: slice, right: slice) -> Floats:
            """Smoothed pointwise mutual information."""
            seen = self.pairs[pair_keys(ids[left], ids[right])]
            by_chance = frequencies[left] * frequencies[right] / self.size
            return np.log((seen + _SMOOTHING) / (by_chance + _SMOOTHING))

        def means(values: Floats, rows: Integers) -> Floats:
            totals = np.bincount(rows, values, count)
            return totals / np.maximum(np.bincount(rows, minlength=count), 1)

        pairs = affinity(np.s_[:-1], np.s_[1:])
        inside = rows[:-1] == rows[1:]
        # What a run of four words, a b c d, gains by becoming a c b d.
        a, b, c, d = np.s_[:-3], np.s_[1:-2], np.s_[2:-1], np.s_[3:]
        gains = affinity(a, c) + affinity(c, b) + affinity(b, d)
        gains -= pairs[:-2] + pairs[1:-1] + pairs[2:]
        swappable = rows[a] == rows[d]
        trigrams, trigram_rows = hash_ngrams(padded, 3)
        columns = [
            means(np.log1p(frequencies), rows),
            means(np.sign(self.trigrams[trigrams]), trigram_rows),
            means(pairs[inside], rows[1:][inside]),
            np.log1p(means(np.exp(-pairs[inside]), rows[1:][inside])),
            np.log1p(means(np.exp(gains[swappable]), rows[a][swappable])),
        ]
        return np.column_stack(columns)


class _Counts:
    """How often each number occurs in an array."""

    def __init__(self, keys: NDArray[np.integer]) -> None:
        self.keys, self.counts = np.unique(keys, return_counts=True)

    def __getitem__(self, keys: NDArray[np.integer]) -> Floats:
        if not len(self.keys):
            return np.zeros(len(keys))
        distinct, inverse = np.unique(keys, return_inverse=True)
        places = np.searchsorted(self.keys[:-1], distinct)
        return np.where(self.keys[places] == distinct, self.counts[places], 0.0)[inverse]
