"""BLEU with a whole corpus as each sample's references, and Self-BLEU (Zhu et al. 2018).

A sample's score is sentence BLEU (Papineni et al. 2002) with uniform weights and the first
smoothing method of Chen and Cherry (2014), as in NLTK.
"""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from counterfoil.errors import CounterfoilError
from counterfoil.metrics.ngrams import Integers, NGrams, count_ngrams
from counterfoil.metrics.words import Words

ORDERS = (2, 3, 4, 5)
SMOOTHING = 0.1  # Stands in for a count of no matches.

Floats = NDArray[np.float64]

# References are counted once, however many sets of samples are scored against them.
_TRIES: WeakKeyDictionary[Words, tuple[int, list[tuple[Integers, Integers]]]] = WeakKeyDictionary()


def bleu(samples: Words, references: Words) -> dict[int, Floats]:
    """Each sample's BLEU against all the references, by order."""
    if not len(references):
        raise CounterfoilError("BLEU needs at least one reference.")
    if samples.vocabulary is not references.vocabulary:
        raise ValueError("Samples and references must come from one call of to_words.")
    size = len(samples.vocabulary)
    matches = []
    found = np.zeros(1, np.int64)  # Each n-gram's index among the references', or -1.
    for ngrams, (keys, highest) in zip(
        count_ngrams(samples, max(ORDERS)), _trie(references), strict=True
    ):
        prefixes = ngrams.keys // size
        wanted = ngrams.keys + (found[prefixes] - prefixes) * size
        found = _find(wanted, keys)
        clipped = np.minimum(ngrams.counts, highest[found][ngrams.grams])
        matches.append(np.bincount(ngrams.texts, clipped, len(samples)))
    closest = _closest_lengths(samples.lengths, references.lengths, leave_one_out=False)
    return _scores(matches, samples.lengths, closest)


def self_bleu(samples: Words) -> dict[int, Floats]:
    """Each sample's BLEU against all the other samples, by order."""
    if len(samples) < 2:
        raise CounterfoilError("Self-BLEU needs at least two samples.")
    matches = [
        np.bincount(ngrams.texts, _clip_by_other_texts(ngrams), len(samples))
        for ngrams in count_ngrams(samples, max(ORDERS))
    ]
    closest = _closest_lengths(samples.lengths, samples.lengths, leave_one_out=True)
    return _scores(matches, samples.lengths, closest)


def _trie(references: Words) -> list[tuple[Integers, Integers]]:
    """By order, the n-grams' keys, and their highest counts with a last 0 for index -1."""
    size = len(references.vocabulary)  # Keys depend on it, and a review's vocabulary grows.
    if references not in _TRIES or _TRIES[references][0] != size:
        _TRIES[references] = (
            size,
            [
                (ngrams.keys, np.append(ngrams.highest_counts(), 0))
                for ngrams in count_ngrams(references, max(ORDERS))
            ],
        )
    return _TRIES[references][1]


def _find(wanted: Integers, keys: Integers) -> Integers:
    """The index of each wanted key, or -1. A negative key has a prefix that was not found."""
    found = np.full(len(wanted), -1)
    if len(keys):
        possible = np.flatnonzero(wanted >= 0)
        wanted = wanted[possible]
        nearest = np.searchsorted(keys[:-1], wanted)
        found[possible] = np.where(keys[nearest] == wanted, nearest, -1)
    return found


def _clip_by_other_texts(ngrams: NGrams) -> Integers:
    """Clip each count at the n-gram's second highest, which changes only a sole highest count."""
    grams, counts = ngrams.grams, ngrams.counts
    highest = ngrams.highest_counts()
    on_top = counts == highest[grams]
    second = highest * (np.bincount(grams[on_top], minlength=len(highest)) > 1)
    np.maximum.at(second, grams[~on_top], counts[~on_top])
    return np.minimum(counts, second[grams])


def _closest_lengths(lengths: Integers, others: Integers, *, leave_one_out: bool) -> Floats:
    """The closest of the other lengths to each length, the shorter on a tie."""
    ladder = np.concatenate([[-np.inf], np.sort(others), [np.inf]])
    rung = np.searchsorted(ladder, lengths)
    below, above = ladder[rung - 1], ladder[rung + leave_one_out]
    return np.where(lengths - below <= above - lengths, below, above)


def _scores(matches: list[Integers], lengths: Integers, closest: Floats) -> dict[int, Floats]:
    """BLEU from the clipped matches [orders, samples] and the lengths [samples]."""
    totals = np.maximum(lengths - np.arange(len(matches))[:, None], 1)
    log_precisions = np.log(np.maximum(matches, SMOOTHING) / totals).cumsum(axis=0)
    log_brevity = np.minimum(1 - closest / np.maximum(lengths, 1), 0)
    return {
        order: np.exp(log_brevity + log_precisions[order - 1] / order) * (matches[0] > 0)
        for order in ORDERS
    }
