"""Find exact copies, near copies and copied spans, in time about linear in the text."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from counterfoil.metrics.ngrams import Integers
from counterfoil.metrics.words import Words

SPAN = 10  # Words in a row that make a copied span.
_TEXTS_AN_NGRAM = 8  # A common n-gram leads only to its first few texts, which bounds the work.
_CANDIDATES = 3
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Keys = NDArray[np.uint64]
Flags = NDArray[np.bool_]
# Which of the indexed texts may match query `i`: all, all but text `i`, or those before it.
Among = Literal["all", "others", "earlier"]


class Nearest(NamedTuple):
    """For each text, the closest indexed text and the share of words that they have in common."""

    rows: Integers  # -1 where none shares three words in a row.
    overlaps: NDArray[np.float64]


class Originals:
    """Texts indexed so that copies of them are quick to find."""

    def __init__(self, words: Words) -> None:
        self.words = words

    def exact(self, keys: Keys, among: Among = "all") -> Integers:
        """For each sentence key, the row of a text with the same words, or -1."""
        return self._sentences.first(keys, np.arange(len(keys)), len(keys), among)

    def spans(self, queries: Words, among: Among = "all") -> Integers:
        """For each query, the row of a text that shares `SPAN` words in a row with it, or -1."""
        return self._spans.first(*hash_ngrams(queries, SPAN), len(queries), among)

    def nearest(self, queries: Words, among: Among = "all") -> Nearest:
        """Each query's closest text, of the few that share its rarest trigrams."""
        asking, rows, frequencies = self._trigrams.matches(*_trigrams(queries), among)
        shape = (len(queries), len(self.words))
        votes = csr_array((frequencies**-0.5, (asking, rows)), shape).tocoo()
        chosen = _highest(votes.row, votes.data, _CANDIDATES)
        asking, rows = votes.row[chosen], votes.col[chosen]
        overlaps = overlap(queries.select(asking), self.words.select(rows))
        best = _highest(asking, overlaps, 1)
        nearest = Nearest(np.full(len(queries), -1), np.zeros(len(queries)))
        nearest.rows[asking[best]] = rows[best]
        nearest.overlaps[asking[best]] = overlaps[best]
        return nearest

    @cached_property
    def _sentences(self) -> "_Index":
        return _Index(self.words.sentence_keys(), np.arange(len(self.words)))

    @cached_property
    def _spans(self) -> "_Index":
        return _Index(*hash_ngrams(self.words, SPAN))

    @cached_property
    def _trigrams(self) -> "_Index":
        return _Index(*_trigrams(self.words))


def hash_ngrams(words: Words, order: int) -> tuple[Keys, Integers]:
    """A hash of every n-gram in reading order, and the row of the text that holds it."""
    rows = np.repeat(np.arange(len(words)), words.lengths)
    count = max(len(rows) - order + 1, 0)
    hashes = np.zeros(count, np.uint64)
    for place in range(order):
        hashes = hashes * _MULTIPLIER + words.ids[place : place + count].astype(np.uint64)
    inside = rows[:count] == rows[order - 1 :]
    return hashes[inside], rows[:count][inside]


def with_ends(words: Words) -> Words:
    """The same texts with the id -1 before and after each."""
    ids = np.insert(words.ids, np.repeat(words.offsets, 2)[1:-1], -1)
    return Words(ids, words.offsets + 2 * np.arange(len(words) + 1), words.vocabulary)


def is_repeat(keys: Keys) -> Flags:
    """Whether each key has occurred before."""
    repeats = np.ones(len(keys), np.bool_)
    repeats[np.unique(keys, return_index=True)[1]] = False
    return repeats


def looped_share(words: Words) -> NDArray[np.float64]:
    """The share of each text's words that end a trigram which the text has already used."""
    hashes, rows = hash_ngrams(words, 3)
    again = is_repeat(hashes * _MULTIPLIER + rows.astype(np.uint64))
    return np.bincount(rows, again, len(words)) / np.maximum(words.lengths, 1)


def word_counts(words: Words) -> csr_array:
    """How often each text holds each word: [texts, vocabulary]."""
    shape = (len(words), len(words.vocabulary))
    counts = csr_array((np.ones(len(words.ids)), words.ids, words.offsets), shape, copy=True)
    counts.sum_duplicates()
    return counts


def overlap(first: Words, second: Words) -> NDArray[np.float64]:
    """For each pair of texts, the words that they share, as a share of the longer."""
    shared: NDArray[np.float64] = word_counts(first).minimum(word_counts(second)).sum(axis=1)
    return shared / np.maximum(first.lengths, second.lengths)


class _Index:
    """Hashes in order, each with the rows that hold it."""

    def __init__(self, hashes: Keys, rows: Integers) -> None:
        order = np.argsort(hashes, kind="stable")
        hashes, rows = hashes[order], rows[order]
        new = np.ones(len(rows), np.bool_)
        new[1:] = (hashes[1:] != hashes[:-1]) | (rows[1:] != rows[:-1])
        self.hashes, self.rows = hashes[new], rows[new]

    def matches(
        self, hashes: Keys, asking: Integers, among: Among
    ) -> tuple[Integers, Integers, Integers]:
        """For each match: who asked, the row that matched, and how many rows hold the hash."""
        order = np.argsort(hashes)  # Searching in order is several times faster.
        hashes, asking = hashes[order], asking[order]
        starts = np.searchsorted(self.hashes, hashes)
        frequencies = np.searchsorted(self.hashes, hashes, side="right") - starts
        source = np.repeat(np.arange(len(hashes)), np.minimum(frequencies, _TEXTS_AN_NGRAM))
        asking, rows = asking[source], self.rows[starts[source] + _ranks(source)]
        allowed = rows < asking if among == "earlier" else (rows != asking) | (among == "all")
        return asking[allowed], rows[allowed], frequencies[source[allowed]]

    def first(self, hashes: Keys, asking: Integers, count: int, among: Among) -> Integers:
        """For each of `count` askers, the first row that matches, or -1."""
        asking, rows, _ = self.matches(hashes, asking, among)
        none = np.iinfo(np.int64).max
        found = np.full(count, none)
        np.minimum.at(found, asking, rows)
        return np.where(found == none, -1, found)


def _trigrams(words: Words) -> tuple[Keys, Integers]:
    return hash_ngrams(with_ends(words), 3)


def _ranks(groups: Integers) -> Integers:
    """Each item's place within its group, for groups in ascending order."""
    sizes = np.bincount(groups)
    return np.arange(len(groups)) - (np.cumsum(sizes) - sizes)[groups]


def _highest(groups: Integers, scores: NDArray[np.float64], count: int) -> Integers:
    """The indices of each group's `count` highest scores, which are not negative."""
    order = np.argsort(groups + 1 / (2 + scores))
    return order[_ranks(groups[order]) < count]
