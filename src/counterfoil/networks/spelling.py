"""Hashed character n-grams, and a linear model of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from counterfoil.corpus.batches import Integers

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BITS = 18
_FOLDS = 5
_STRICTNESSES = (0.2, 1.5)


def character_ngrams(texts: Sequence[str], longest: int, bits: int) -> tuple[Integers, Integers]:
    """Each text's 2-grams and longer, between two spaces, as numbers below 2 ** bits.

    They come end to end, with the offsets at which the texts start and the last one ends.
    """
    lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 2
    joined = f" {'  '.join(texts)}{' ' * longest}"
    characters = np.frombuffer(joined.encode("utf-32-le"), np.uint32).astype(np.uint64)
    room = np.repeat(lengths.cumsum(), lengths) - np.arange(lengths.sum())
    hashes, found = characters[: len(room)] * _MULTIPLIER, []
    for last in range(1, longest):
        hashes = ((hashes >> np.uint64(7)) + characters[last : last + len(room)]) * _MULTIPLIER
        found.append(hashes >> np.uint64(64 - bits))
    grams = np.stack(found, 1)[room[:, None] > np.arange(1, longest)]
    counts = (lengths[:, None] - np.arange(1, longest)).clip(min=0).sum(1)
    return grams.view(np.int64), np.append(0, counts.cumsum())


class SpellingModel(nn.Module):
    """A linear SVM on the TF-IDF of character 2- to 5-grams, scaled to log-odds (Platt 1999).

    It knows a telling word from a few examples, where a network needs many.
    """

    rarities: Tensor
    weights: Tensor  # The last is the bias.

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("rarities", torch.ones(2**_BITS))
        self.register_buffer("weights", torch.zeros(2**_BITS + 1))

    def fit(self, texts: Sequence[str], genuine: NDArray[np.bool_]) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import log_loss
        from sklearn.model_selection import cross_val_predict
        from sklearn.svm import LinearSVC

        if np.bincount(genuine, minlength=2).min() < _FOLDS:
            return
        holders = np.bincount(self._features(texts).indices, minlength=2**_BITS)
        self.rarities.copy_(torch.from_numpy(np.log((1 + len(texts)) / (1 + holders)) + 1))
        features, tried = self._features(texts), []
        for strictness in _STRICTNESSES:
            machine = LinearSVC(C=strictness, tol=1e-2, random_state=0)
            margins = cross_val_predict(
                machine, features, genuine, cv=_FOLDS, method="decision_function"
            )[:, None]
            scale = LogisticRegression(C=10).fit(margins, genuine)
            tried.append((log_loss(genuine, scale.predict_proba(margins)), machine, scale))
        _, machine, scale = min(tried, key=lambda each: each[0])
        machine.fit(features, genuine)
        weights = scale.coef_[0] * np.append(machine.coef_, machine.intercept_)
        weights[-1] += scale.intercept_[0]
        self.weights.copy_(torch.from_numpy(weights))

    def forward(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """The log-odds that each text is genuine: [texts]."""
        weights = self.weights.cpu().numpy()
        return np.asarray(self._features(texts) @ weights[:-1] + weights[-1])

    def _features(self, texts: Sequence[str]) -> Any:
        from scipy.sparse import csr_matrix

        grams, offsets = character_ngrams([text.lower() for text in texts], 5, _BITS)
        owners = np.repeat(np.arange(len(texts)), np.diff(offsets))
        cells, counts = np.unique(owners << _BITS | grams, return_counts=True)
        owners, grams = cells >> _BITS, cells & (2**_BITS - 1)
        values = (1 + np.log(counts, dtype=np.float32)) * self.rarities.cpu().numpy()[grams]
        values /= np.sqrt(np.bincount(owners, values**2))[owners]
        starts = np.searchsorted(owners, np.arange(len(texts) + 1))
        return csr_matrix((values, grams, starts), (len(texts), 2**_BITS))
