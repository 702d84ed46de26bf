"""Count every n-gram of every text, with one sort an order and no loop over n-grams."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from counterfoil.metrics.words import Words

Integers = NDArray[np.int64]
_KEY_BITS = 63


@dataclass(frozen=True)
class NGrams:
    """The n-grams of one order: a level of a trie, and a sparse table of n-grams by texts.

    An n-gram's key is `prefix * len(vocabulary) + last word`, where `prefix` is the index of its
    first n - 1 words among the keys of the order below.
    """

    keys: Integers  # [distinct n-grams], ascending
    grams: Integers  # [entries], an index into `keys`
    texts: Integers  # [entries]
    counts: Integers  # [entries], how often that text holds that n-gram

    def highest_counts(self) -> Integers:
        """Each n-gram's highest count in any one text."""
        highest = np.ones(len(self.keys), np.int64)
        repeated = np.flatnonzero(self.counts > 1)
        np.maximum.at(highest, self.grams[repeated], self.counts[repeated])
        return highest


def count_ngrams(words: Words, highest_order: int) -> Iterator[NGrams]:
    """The n-grams of orders 1 to `highest_order` in turn. None crosses the end of a text."""
    ids = np.insert(words.ids, words.offsets[1:], -1)  # -1 ends each text.
    text_at = np.repeat(np.arange(len(words)), words.lengths + 1)
    places = np.arange(len(ids))  # Where each n-gram ends.
    grams = np.zeros(len(ids), np.int64)
    for _ in range(highest_order):
        inside = ids[places] >= 0
        grams, places = grams[inside], places[inside]
        keys, places = _sort_pairs(grams * len(words.vocabulary) + ids[places], places)
        new_gram = _differs_from_previous(keys)
        keys, grams = keys[np.flatnonzero(new_gram)], np.cumsum(new_gram) - 1
        yield NGrams(keys, *_count_runs(grams, text_at[places]))
        places += 1


def distinct_shares(words: Words, highest_order: int) -> dict[int, float | None]:
    """Distinct n-grams over all n-grams (Li et al. 2016), or None where every text is too short."""
    return {
        order: len(ngrams.keys) / int(ngrams.counts.sum()) if len(ngrams.keys) else None
        for order, ngrams in enumerate(count_ngrams(words, highest_order), start=1)
    }


def _sort_pairs(keys: Integers, places: Integers) -> tuple[Integers, Integers]:
    """Sort by key and then by place."""
    place_bits = int(places.max(initial=0)).bit_length()
    if int(keys.max(initial=0)).bit_length() + place_bits > _KEY_BITS:
        order = np.lexsort((places, keys))
        return keys[order], places[order]
    packed = keys << place_bits | places  # Sorting values is many times faster than `argsort`.
    packed.sort()
    return packed >> place_bits, packed & ((1 << place_bits) - 1)


def _count_runs(grams: Integers, texts: Integers) -> tuple[Integers, Integers, Integers]:
    """Each run of one n-gram in one text, and its length."""
    starts = np.flatnonzero(_differs_from_previous(grams) | _differs_from_previous(texts))
    return grams[starts], texts[starts], np.diff(starts, append=len(grams))


def _differs_from_previous(values: Integers) -> NDArray[np.bool_]:
    differs = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs
