"""Kinds of sentence: k-means clusters in a latent semantic space (Deerwester et al. 1990)."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from counterfoil.metrics.copies import word_counts
from counterfoil.metrics.ngrams import Integers
from counterfoil.metrics.words import Words

_KINDS = 30
_TEXTS_A_KIND = 20
_DIMENSIONS = 40
_UNFAMILIAR = 0.2  # The share of unseen words from which a text belongs to no cluster.


class Kinds:
    """Clusters of some texts, each named by the words most typical of it."""

    def __init__(self, words: Words, seed: int) -> None:
        self.known = np.unique(words.ids)
        frequencies = word_counts(words)[:, self.known].sign().sum(axis=0)
        self.weights = np.log((len(words) + 1) / frequencies)
        terms = self._terms(words)
        self.axes = randomized_svd(terms, _DIMENSIONS, n_iter=3, random_state=seed)[2].T
        points = normalize(terms @ self.axes)
        distinct = len(np.unique((points @ self.axes[0]).round(6)))  # k-means needs a point a kind.
        count = min(_KINDS, len(words) // _TEXTS_A_KIND + 1, distinct)
        self.clusters = KMeans(count, max_iter=30, random_state=seed).fit(points)
        marks = np.array([not words.vocabulary[word][0].isalnum() for word in self.known])
        self.names = []
        for kind in range(count):
            typical = terms[self.clusters.labels_ == kind].mean(axis=0) - terms.mean(axis=0)
            ids = self.known[np.lexsort((-typical, marks))[:3]]  # Punctuation comes last.
            self.names.append("/".join(words.vocabulary[word] for word in ids))
        self.names.append("full of unfamiliar words")

    def assign(self, words: Words) -> Integers:
        """Each text's kind. The last is for texts that would land in a cluster only by accident."""
        kinds: NDArray[np.int64] = self.clusters.predict(normalize(self._terms(words) @ self.axes))
        unfamiliar = 1 - word_counts(words)[:, self.known].sum(axis=1) / np.maximum(
            words.lengths, 1
        )
        kinds[unfamiliar > _UNFAMILIAR] = len(self.names) - 1
        return kinds

    def _terms(self, words: Words) -> csr_array:
        """Unit rows of the known words' inverse document frequencies: [texts, known words]."""
        return normalize((word_counts(words)[:, self.known].sign() * self.weights).tocsr())
