"""Real text as batches: for training, and for held-out likelihood."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from counterfoil.corpus.batches import Integers, Laps, Sequences
from counterfoil.methods.base import Likelihood, Materials
from counterfoil.networks.batch import Batch, by_length
from counterfoil.training.phases import Moment

_HIDDEN_LABELS = 0.4
_ROWS_SCORED_AT_ONCE = 128


class Epochs:
    """The training texts in batches of similar length, in a new order each epoch."""

    def __init__(self, materials: Materials, batch_size: int, *, hiding: bool = True) -> None:
        self._materials, self._hiding = materials, hiding
        self._laps = Laps(materials.train.lengths, batch_size, materials.seed)
        self.steps = self._laps.steps

    def __call__(self, moment: Moment) -> Batch:
        texts = self._materials.train.select(self._laps(moment.step))
        texts = _hide_labels(texts) if self._hiding else texts
        return Batch.of(texts, self._materials.hardware.device)


def random_texts(materials: Materials, count: int) -> Sequences:
    """Training texts drawn with replacement."""
    rows = torch.randint(len(materials.train), (count,)).numpy()
    return _hide_labels(materials.train.select(rows))


def _hide_labels(texts: Sequences) -> Sequences:
    """Hide labels at random, so that one model serves with all, some or none of them."""
    shown = torch.rand(texts.labels.shape).numpy() >= _HIDDEN_LABELS
    return Sequences(texts.tokens, texts.lengths, texts.labels * shown)


def log_unigram(counts: Integers) -> Tensor:
    """Each known token's log-probability, from the counts alone: [vocabulary]."""
    return torch.from_numpy(np.log((counts + 0.1) / (counts + 0.1).sum())).float()


def held_out_mean(work: Callable[[Batch], Tensor], materials: Materials) -> float:
    """Of a figure for each validation text."""
    with materials.hardware.autocast():
        return float(for_each_text(work, materials.valid, materials.hardware.device).mean())


@torch.no_grad()
def for_each_text(
    work: Callable[[Batch], Tensor], texts: Sequences, device: torch.device
) -> NDArray[np.float32]:
    """Do `work` in batches of similar length, and give its rows in the order of the texts."""

    def selected(rows: Integers) -> Tensor:
        return work(Batch.of(texts.select(rows), device))

    return by_length(selected, texts.lengths, _ROWS_SCORED_AT_ONCE).cpu().numpy()


def log_likelihoods(
    model: Likelihood, texts: Sequences, device: torch.device
) -> NDArray[np.float64]:
    """The sum of each text's log-probabilities: [texts]."""
    found = for_each_text(lambda batch: model.log_probabilities(batch).sum(1), texts, device)
    return found.astype(np.float64)
