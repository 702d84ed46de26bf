"""Real texts beside as many samples, for a discriminator to tell apart."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from counterfoil.corpus.batches import Laps, Sequences
from counterfoil.decoding.draw import Draw
from counterfoil.methods.base import Materials, Samples
from counterfoil.methods.sources import random_texts
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.training.phases import Action, Moment

Judged = tuple[Batch, Tensor]
"""Texts, and for each 1 if it is real and 0 if it is a sample."""

_PARTS = ("tokens", "lengths", "labels")


def imitate(model: Samples, real: Sequences, hardware: Hardware) -> Batch:
    """A sample for each real text, with its labels."""
    return model.generate(torch.from_numpy(real.labels).to(hardware.device), Draw(), hardware)


def pool_parts(
    model: Samples, materials: Materials, size: int, batch_size: int, by_length: bool = True
) -> tuple[Action, Callable[[Moment], Judged]]:
    """The action that makes a new pool, and the source of its batches."""
    pool, device = materials.workspace, materials.hardware.device

    def renew() -> None:
        real = random_texts(materials, size)
        both = Sequences.join([real, imitate(model, real, materials.hardware).sequences()])
        for name in _PARTS:
            pool[name] = torch.from_numpy(getattr(both, name))

    @lru_cache(maxsize=1)
    def sorted_out(*parts: Tensor) -> tuple[Sequences, Laps]:
        both = Sequences(*(part.cpu().numpy() for part in parts))
        lengths = both.lengths if by_length else np.ones_like(both.lengths)
        return both, Laps(lengths, batch_size, materials.seed)

    def judged(moment: Moment) -> Judged:
        both, laps = sorted_out(*(pool[name] for name in _PARTS))
        rows = laps(moment.step)
        is_real = torch.tensor(rows < size, dtype=torch.float32, device=device)
        return Batch.of(both.select(rows), device), is_real

    return renew, judged
