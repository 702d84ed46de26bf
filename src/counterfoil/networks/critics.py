"""Critics of one-hot and softmax rows. Each starts with a linear map, which is its embedding."""

from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.batch import Batch
from counterfoil.networks.layers import Context, ResidualConvolutions, Shape, highest
from counterfoil.settings import Settings


class CriticSettings(Settings):
    architecture: Literal["convolutional", "lstm"] = Field(
        default="convolutional", description="convolutional or lstm"
    )
    width: int = Field(default=64, ge=1, le=8192, description="Embedding and hidden size")
    blocks: int = Field(default=1, ge=1, le=64, description="Residual blocks, if convolutional")
    reach: int = Field(default=1, ge=0, le=32, description="Tokens a filter sees on each side")


class Critic(nn.Module):
    """A score for each text. Rows become vectors first, so that real text is a look-up."""

    def __init__(self, settings: CriticSettings, shape: Shape) -> None:
        super().__init__()
        width = settings.width
        self.embedding = nn.Parameter(torch.randn(shape.vocabulary + 1, width) / width**0.5)
        self.context = Context(shape, width, scale=width**-0.5)
        self.body = (
            _Recurrence(width)
            if settings.architecture == "lstm"
            else ResidualConvolutions(width, settings.blocks, settings.reach)
        )
        self.output = nn.Parameter(torch.randn(width) / width**0.5)
        self.by_label = nn.Parameter(torch.zeros(shape.labels + 1, width))

    def embed_tokens(self, tokens: Tensor) -> Tensor:
        """[rows, time] -> [rows, time, width]."""
        return functional.embedding(tokens.clamp(max=len(self.embedding) - 1), self.embedding)

    def embed_rows(self, rows: Tensor) -> Tensor:
        """[rows, time, vocabulary + 1] -> [rows, time, width]."""
        return (rows @ self.embedding).to(self.embedding.dtype)

    def forward(self, vectors: Tensor, like: Batch) -> Tensor:
        """vectors [rows, time, width], with the lengths and labels of `like` -> [rows]."""
        present = like.present
        hidden = self.body(vectors + self.context(like), present)
        # Maxima tell whether a text holds something anywhere. With sums, one with no verb passed.
        pooled = highest(hidden, present)
        # Each label has a direction of its own (Miyato and Koyama 2018).
        direction = self.output + functional.embedding(like.labels, self.by_label, 0).sum(1)
        # In float32, as the objectives take small differences of scores.
        return (pooled * direction).sum(1)

    def gradient_penalty(self, between: Tensor, like: Batch) -> Tensor:
        """(|gradient of the score with respect to the rows| - 1)² for each text: [rows].

        `between` is the embedding of the rows. If g is the gradient there and E the embedding,
        the gradient at the rows is gEᵀ, whose square is g(EᵀE)gᵀ: nothing of the vocabulary's
        size is made for any position (Gulrajani et al. 2017, equation 3).
        """
        (slope,) = torch.autograd.grad(self(between, like).sum(), between, create_graph=True)
        square = (slope @ (self.embedding.T @ self.embedding) * slope).sum((1, 2))
        return (square.clamp(min=1e-12).sqrt() - 1).square()


class _Recurrence(nn.Module):
    """An LSTM step by step, because cuDNN's has no second derivative."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(width, width)

    def forward(self, inputs: Tensor, _: Tensor) -> Tensor:
        hidden, state = [], None
        for step in inputs.unbind(1):
            state = self.cell(step, state)
            hidden.append(state[0])
        return torch.stack(hidden, 1)
