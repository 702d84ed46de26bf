"""A detector's exhibits, as the tensors of one step after another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from counterfoil.corpus.batches import Laps
from counterfoil.methods.base import Materials
from counterfoil.methods.forging import Exhibit
from counterfoil.networks.proofreaders import PretrainedProofreader, Proofreader
from counterfoil.training.phases import Moment


class Lesson(NamedTuple):
    texts: Any  # As the reader prepares them.
    genuine: Tensor  # [rows]
    weights: Tensor  # [rows]
    faults: Tensor  # [rows, most words + 1]: 1 for a word at fault, 0 for a sound one, else -1.
    guessed: Tensor  # The same shape: 1 for the words that a person wrote.


class Lessons:
    def __init__(
        self,
        exhibits: Sequence[Exhibit],
        reader: Proofreader | PretrainedProofreader,
        batch_size: int,
        materials: Materials,
    ) -> None:
        self._exhibits, self._reader, self._device = exhibits, reader, materials.hardware.device
        self._lengths = np.array([len(each.words) for each in exhibits])
        self._laps = Laps(self._lengths, batch_size, materials.seed)
        self.steps = self._laps.steps

    def __call__(self, moment: Moment) -> Lesson:
        rows = self._laps(moment.step)
        chosen = (self._exhibits[row] for row in rows)
        words, genuine, places, weights, forged = zip(*chosen, strict=True)
        present = np.arange(self._lengths[rows].max() + 1) < self._lengths[rows, None]
        faults = np.where(present & np.array([[own is not None] for own in places]), 0, -1)
        for row, own in enumerate(places):
            for at in own or ():
                faults[row, at] = 1
        written = present & ~np.array(forged)[:, None]
        arrays = (np.asarray(each, np.float32) for each in (genuine, weights, faults, written))
        tensors = (torch.from_numpy(array).to(self._device) for array in arrays)
        return Lesson(self._reader.prepare(words, True), *tensors)
