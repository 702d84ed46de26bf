"""The reverse-LM score (Zhao et al. 2018): how well samples teach a model to predict real text."""

import numpy as np
import torch

from counterfoil.corpus.batches import BOUNDARY, Sequences
from counterfoil.methods.sources import log_likelihoods
from counterfoil.metrics.words import Words
from counterfoil.networks.kneser_ney import KneserNey

_ORDER = 3
_OTHER = 1  # Every word that the real text lacks.


class ReverseScore:
    """Nats for each word of real text, under a Kneser-Ney trigram model of some samples."""

    def __init__(self, real: Words) -> None:
        self._known = np.unique(real.ids)
        self._real = self._renumbered(real)

    def __call__(self, samples: Words) -> float:
        model = KneserNey(_ORDER, len(self._known) + 2)
        model.count(self._renumbered(samples))
        nats = -log_likelihoods(model, self._real, torch.device("cpu")).sum()
        return float(nats / len(self._real.tokens))

    def _renumbered(self, words: Words) -> Sequences:
        ids = np.where(
            np.isin(words.ids, self._known), self._known.searchsorted(words.ids) + 2, _OTHER
        )
        tokens = np.insert(ids, words.offsets[1:], BOUNDARY)
        return Sequences(tokens, words.lengths + 1, np.zeros((len(words), 0), np.int64))
