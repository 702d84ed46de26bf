"""Reading a text in both directions."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.batch import Batch
from counterfoil.networks.layers import drop, recur
from counterfoil.settings import Settings


class ReaderSettings(Settings):
    embedding: int = Field(default=128, ge=1, le=8192, description="Embedding size")
    width: int = Field(default=128, ge=1, le=8192, description="Hidden size in each direction")


class Reader(nn.Module):
    """An embedding and two LSTMs. It describes the gap before each token, from either side."""

    def __init__(self, vocabulary: int, embedding: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.randn(vocabulary + 1, embedding) * 0.1)
        self.rightwards = nn.LSTM(embedding, width, batch_first=True)
        self.leftwards = nn.LSTM(embedding, width, batch_first=True)

    def embed(self, batch: Batch, dropout: float = 0.0, rows: Tensor | None = None) -> Tensor:
        """`rows`, [rows, time, vocabulary], are distributions to read in the tokens' place."""
        if rows is None:
            known = batch.tokens.clamp(max=len(self.embedding) - 1)
            vectors = functional.embedding(known, self.embedding)
        else:
            vectors = (rows @ self.embedding[:-1]).to(self.embedding.dtype)
        return drop(4 * vectors, dropout)

    def forward(self, vectors: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """What precedes each token, and what starts with it: [rows, time, width] each."""
        # Each row is reversed within its own length, so that padding is never read first.
        count, time = batch.tokens.shape
        places = torch.arange(count * time, device=vectors.device).view(count, time)
        mirror = (places.flip(1) - time + batch.lengths[:, None]).where(batch.present, places)
        before = recur(self.rightwards, functional.pad(vectors[:, :-1], (0, 0, 1, 0)))
        after = recur(self.leftwards, _reorder(vectors, mirror))
        return before, _reorder(after, mirror)


def _reorder(values: Tensor, places: Tensor) -> Tensor:
    return values.flatten(0, 1).index_select(0, places.flatten()).view_as(values)
