"""Which label each word leans to, by counting."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from counterfoil.corpus.batches import BOUNDARY, Sequences
from counterfoil.networks.batch import Batch
from counterfoil.networks.layers import Store

_ORDERS = 3
_FEWEST = 4
_PRIOR_COUNTS = 2
_TOKENS_COUNTED = 3_000_000


class Leanings(Store):
    """For each common 1- to 3-gram and label column: its favourite label, and by what log-odds.

    A classifier lets a strong word cancel its neighbours, as in "knowledgeable and rude". Counts
    do not, and yet know that "not very helpful" is no praise.
    """

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.base = vocabulary + 2

    def count(self, texts: Sequences) -> None:
        texts = texts.spread(_TOKENS_COUNTED)
        tokens = torch.from_numpy(texts.tokens[None])
        labels = np.repeat(texts.labels, texts.lengths, 0)
        keys, grams, counts = np.unique(self._keys(tokens), return_inverse=True, return_counts=True)
        favourites = np.zeros((len(keys), labels.shape[1]), np.int64)
        odds = np.zeros(favourites.shape, np.float32)
        for column, own in enumerate(np.repeat(labels, _ORDERS, 0).T):
            given = np.bincount(grams.ravel()[own > 0], minlength=len(keys))
            for label in np.unique(own[own > 0]):
                share = min(np.mean(own[own > 0] == label), 1 - 1e-9)
                seen = np.bincount(grams.ravel()[own == label], minlength=len(keys))
                found = (seen / share + _PRIOR_COUNTS) / (
                    (given - seen) / (1 - share) + _PRIOR_COUNTS
                )
                favourites[np.log(found) > odds[:, column], column] = label
                odds[:, column] = np.maximum(odds[:, column], np.log(found))
        kept = counts >= min(_FEWEST, counts.max())
        for name, table in {"keys": keys, "favourites": favourites, "odds": odds}.items():
            self[name] = torch.from_numpy(table[kept])

    def against(self, batch: Batch, label: int, column: int) -> Tensor:
        """Each token's log-odds for another label, alone and in its context: [rows, time].

        Its context is the longest known n-gram that it ends, and the milder figure counts.
        """
        keys = self._keys(batch.tokens)
        places = torch.searchsorted(self["keys"], keys).clamp(max=len(self["keys"]) - 1)
        known = self["keys"][places] == keys
        odds = self["odds"][places, column] * (self["favourites"][places, column] != label) * known
        longest = (known.sum(2, keepdim=True) - 1).clamp(min=0)
        words = (batch.tokens != BOUNDARY) & (batch.tokens < self.base - 2)
        return odds[..., 0].minimum(odds.gather(2, longest)[..., 0]) * words

    def _keys(self, tokens: Tensor) -> Tensor:
        """[rows, time] -> the n-grams that end at each token, as numbers: [rows, time, orders]."""
        digits = functional.pad(tokens, (_ORDERS - 1, 0), value=BOUNDARY) + 1
        places = self.base ** torch.arange(_ORDERS, device=tokens.device)
        return (digits.unfold(1, _ORDERS, 1).flip(2) * places).cumsum(2)
