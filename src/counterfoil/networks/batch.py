"""Sequences as tensors."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from counterfoil.corpus.batches import Integers, Sequences, length_batches


class Batch(NamedTuple):
    """Padded sequences. A length counts the closing `BOUNDARY`."""

    tokens: Tensor  # [rows, time]
    lengths: Tensor  # [rows]
    labels: Tensor  # [rows, label columns]

    @classmethod
    def of(cls, sequences: Sequences, device: torch.device) -> Self:
        arrays = sequences.padded(), sequences.lengths, sequences.labels
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))

    @property
    def present(self) -> Tensor:
        """Where there is a token and not padding: [rows, time]."""
        return torch.arange(self.tokens.shape[1], device=self.tokens.device) < self.lengths[:, None]

    def select(self, rows: Tensor) -> "Batch":
        """The given rows, without the padding that they no longer need."""
        lengths = self.lengths[rows]
        return Batch(self.tokens[rows, : int(lengths.max())], lengths, self.labels[rows])

    def words(self, longest: int | None = None) -> "Batch":
        """Without the closing `BOUNDARY`, and cut to `longest`, for networks told the lengths."""
        tokens = self.tokens[:, : max(self.tokens.shape[1] - 1, 1)][:, :longest]
        return Batch(tokens, (self.lengths - 1).clamp(1, tokens.shape[1]), self.labels)

    def unlabelled(self) -> "Batch":
        return self._replace(labels=self.labels[:, :0])

    def masked(self, rate: float, unknown: int) -> "Batch":
        """With this share of the tokens, at random, made unknown."""
        chosen = torch.rand_like(self.tokens, dtype=torch.float32) < rate
        return self._replace(tokens=self.tokens.masked_fill(chosen, unknown))

    def sequences(self) -> Sequences:
        tensors = self.tokens[self.present], self.lengths, self.labels
        return Sequences(*(tensor.cpu().numpy() for tensor in tensors))


def rounded(rows: int) -> int:
    """Up by at most an eighth, to one of a few sizes.

    oneDNN makes and keeps a kernel for each shape, which costs more than some spare rows.
    """
    return rows + -rows % (1 << max(0, rows.bit_length() - 4))


def filled_up(rows: Integers) -> Integers:
    """To a `rounded` number, with the first ones again."""
    return np.resize(rows, rounded(len(rows)))


def by_length(work: Callable[[Integers], Tensor], lengths: Integers, batch_size: int) -> Tensor:
    """Do `work` on the rows of batches of similar length, and give its rows in the first order."""
    batches = length_batches(lengths, batch_size)
    found = [work(filled_up(rows))[: len(rows)] for rows in batches]
    return torch.cat(found)[np.argsort(np.concatenate(batches))]
