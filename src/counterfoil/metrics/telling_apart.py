"""A classifier two-sample test (Lopez-Paz and Oquab 2017) on words, word pairs and word order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler, normalize

from counterfoil.metrics.copies import with_ends
from counterfoil.metrics.ngrams import Integers
from counterfoil.metrics.word_order import FEATURES, WordOrder, pair_ids, pair_keys
from counterfoil.metrics.words import Words

_CLUES = 8


@dataclass(frozen=True)
class Telling:
    """How a classifier did on the half of each side that it was not fitted to."""

    correct: NDArray[np.bool_]  # [held-out texts of both sides]
    first_clues: list[str]  # The words and pairs that speak most for the first side.
    second_clues: list[str]
    traits: dict[str, float]  # First side's mean minus the second's, in standard deviations.


def tell_apart(first: Words, second: Words, order: WordOrder | None = None) -> Telling:
    """Fit on half of each side and test on the rest. Each is shuffled, of four texts or more.

    The larger side is cut to the smaller's size, so that chance is one half. `order` must be
    counted on text that neither side was drawn from.
    """
    size = min(len(first), len(second))
    sides = [side.select(np.arange(size)) for side in (first, second)]
    lengths = np.concatenate([side.lengths for side in sides])
    ids = np.concatenate([side.ids for side in sides])
    words = Words(ids, np.concatenate([[0], np.cumsum(lengths)]), first.vocabulary)
    is_first = np.arange(2 * size) < size
    fitting = np.tile(np.arange(size) % 2 == 0, 2)

    keys, terms = _terms(words, fitting)
    traits = np.log1p(lengths)[:, None]
    if order:
        traits = np.hstack([traits, order.features(words)])
    traits = StandardScaler().fit(traits[fitting]).transform(traits)
    features = hstack([terms, csr_array(traits)], format="csr")
    # Thousands of words can drown a faint sign in the word order, so the fitting half sets C.
    model = LogisticRegression(solver="liblinear", random_state=0)
    search = GridSearchCV(model, {"C": [0.03, 0.3, 3]}, scoring="neg_log_loss", cv=2)
    model = search.fit(features[fitting], is_first[fitting]).best_estimator_

    ranked = np.argsort(model.coef_[0, : len(keys)])
    weights = model.coef_[0, ranked]
    differences = traits[is_first].mean(axis=0) - traits[~is_first].mean(axis=0)
    return Telling(
        model.predict(features[~fitting]) == is_first[~fitting],
        [_spell(key, words) for key in keys[ranked[weights > 0][::-1][:_CLUES]]],
        [_spell(key, words) for key in keys[ranked[weights < 0][:_CLUES]]],
        dict(zip(("words in a sentence", *FEATURES), differences.tolist(), strict=False)),
    )


def word_distance(first: Words, second: Words) -> float:
    """The total variation distance between two sets' word frequencies, from 0 to 1."""
    shares = [
        np.bincount(side.ids, minlength=len(side.vocabulary)) / max(len(side.ids), 1)
        for side in (first, second)
    ]
    return float(np.abs(shares[0] - shares[1]).sum() / 2)


def _terms(words: Words, fitting: NDArray[np.bool_]) -> tuple[Integers, csr_array]:
    """The words and pairs in two or more fitting texts, and unit rows that mark them.

    A word's key is its id negated, less one, which no pair's key can be.
    """
    padded = with_ends(words)
    rows = np.repeat(np.arange(len(words)), padded.lengths)
    inside, real = rows[:-1] == rows[1:], padded.ids >= 0
    pairs = pair_keys(padded.ids[:-1], padded.ids[1:])[inside]
    terms = np.concatenate([-1 - padded.ids[real], pairs], dtype=np.int64)
    keys, columns = np.unique(terms, return_inverse=True)
    places = np.concatenate([rows[real], rows[1:][inside]]), columns
    present = csr_array((np.ones(len(columns)), np.array(places, np.int32))).sign()
    kept = np.flatnonzero(present[fitting].sum(axis=0) >= 2)
    return keys[kept], normalize(present[:, kept]) if len(kept) else present[:, kept]


def _spell(key: int, words: Words) -> str:
    if key < 0:
        return words.vocabulary[-1 - key]
    left, right = pair_ids(key)
    before = words.vocabulary[left] if left >= 0 else "(start)"
    return f"{before} {words.vocabulary[right] if right >= 0 else '(end)'}"
