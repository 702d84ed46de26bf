"""Classifiers of labels: of any features, and of texts."""

from collections.abc import Callable
from itertools import accumulate

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.corpus.batches import Integers
from counterfoil.networks.batch import Batch
from counterfoil.networks.layers import ResidualConvolutions, Shape, highest
from counterfoil.networks.reader import Reader
from counterfoil.settings import Settings


class ClassifierSettings(Settings):
    width: int = Field(default=64, ge=1, le=8192, description="Embedding and hidden size")
    dropout: float = Field(default=0.2, ge=0, lt=1, description="Of the embedding")


class LabelHead(nn.Linear):
    """A softmax for each label column, as if all its labels were equally common.

    The labels' real shares enter only the loss (Menon et al. 2021, logit adjustment).
    """

    log_shares: Tensor

    def __init__(self, features: int, shape: Shape) -> None:
        super().__init__(features, shape.labels)
        self.columns = list(shape.columns)
        self.register_buffer("log_shares", torch.zeros(shape.labels))

    def count(self, labels: Integers) -> None:
        """Note how common each label is among the training texts' [texts, columns]."""
        counts = torch.from_numpy(labels).flatten().bincount(minlength=self.out_features + 1)[1:]
        self.log_shares.copy_((counts + 1).log())

    def forward(self, features: Tensor) -> Tensor:
        """[..., features] -> log-probabilities [..., 1 + labels], with 0 for the id of no label."""
        return self.normalise(super().forward(features).float())

    def loss(self, found: Tensor, labels: Tensor) -> Tensor:
        """The cross-entropy of `forward`'s result, for the labels [..., columns] that are given."""
        return -self.normalise(found[..., 1:] + self.log_shares).gather(-1, labels).sum(-1)

    def choose(self, logits: Tensor, pick: Callable[[Tensor], Tensor]) -> Tensor:
        """logits [rows, labels] -> the id that `pick` chooses in each column, [rows, columns]."""
        parts, firsts = logits.split(self.columns, 1), accumulate(self.columns, initial=1)
        return torch.stack([pick(p) + first for p, first in zip(parts, firsts, strict=False)], 1)

    def normalise(self, logits: Tensor) -> Tensor:
        """[..., labels] -> [..., 1 + labels]."""
        parts = [part.log_softmax(-1) for part in logits.split(self.columns, -1)]
        return functional.pad(torch.cat(parts, -1), (1, 0))


class TextClassifier(nn.Module):
    """Two discriminators that err differently, so that a search cannot easily fool both.

    LSTMs read the whole text, and one strong word can sway them. Convolutions weigh five tokens at
    a time, and their evidence is added up, so that no clause can hide another.
    """

    def __init__(self, settings: ClassifierSettings, shape: Shape) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.reader = Reader(shape.vocabulary, width, width)
        self.head = LabelHead(2 * width, shape)
        self.windows = ResidualConvolutions(width, blocks=1, reach=1)
        self.evidence = nn.Linear(width, shape.labels, bias=False)

    def forward(self, batch: Batch, rows: Tensor | None = None) -> Tensor:
        """Each label's log-probability: [rows, 1 + labels]."""
        read, evidence = self._members(batch, 0, rows)
        return self.head.normalise((read[:, 1:] + evidence.sum(1)) / 2)

    def loss(self, batch: Batch) -> Tensor:
        """Each discriminator learns by itself: [rows]."""
        read, evidence = self._members(batch, self.settings.dropout)
        summed = self.head.normalise(evidence.sum(1))
        return self.head.loss(read, batch.labels) + self.head.loss(summed, batch.labels)

    def _members(
        self, batch: Batch, dropout: float, rows: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Log-probabilities [rows, 1 + labels], and each token's evidence [rows, time, labels]."""
        vectors, present = self.reader.embed(batch, dropout, rows), batch.present
        evidence = self.evidence(self.windows(vectors, present)).float() * present[..., None]
        return self.head(highest(torch.cat(self.reader(vectors, batch), 2), present)), evidence
