"""The convolutional discriminator of SeqGAN (Yu et al. 2017, after Kim 2014)."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, Any, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.batch import Batch
from counterfoil.networks.generator import Generator
from counterfoil.networks.hardware import product_type
from counterfoil.networks.layers import Embedding, Shape, drop
from counterfoil.settings import Listed, Settings

_BANK = 256
"""Filters share a bank if their windows hold the same multiple of this many numbers."""
_Sizes = Annotated[Listed[Annotated[int, Field(ge=1, le=4096)]], Field(min_length=1)]


class DiscriminatorSettings(Settings):
    width: int = Field(default=64, ge=1, le=8192, description="Embedding size")
    windows: _Sizes = Field(default=(2, 3, 4, 6), description="Filter widths, in tokens")
    filters: _Sizes = Field(default=(96, 96, 64, 64), description="Filters of each width")
    dropout: float = Field(default=0.25, ge=0, lt=1, description="Before the last layer")
    slices: int = Field(default=1, ge=1, description="Parts of the embedding, each judged alone")

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.windows) != len(self.filters):
            raise ValueError("windows and filters must be lists of the same length")
        if self.width % self.slices:
            raise ValueError("the width must be a multiple of the slices")
        return self


class ConvolutionalDiscriminator(nn.Module):
    """Filters, their maxima over time, and a highway layer.

    One window ends at each token, with zeros before the text's start. So a text may be shorter
    than a filter, and its score does not depend on padding.
    """

    def __init__(self, settings: DiscriminatorSettings, shape: Shape) -> None:
        super().__init__()
        self.settings = settings
        self.embedding = Embedding(shape, settings.width, scale=0.1)
        self.filters = nn.ModuleList(
            nn.Linear(window * settings.width // settings.slices, count)
            for window, count in zip(settings.windows, settings.filters, strict=True)
        )
        features = sum(settings.filters)
        self.highway = nn.Linear(features, features)
        self.output = nn.Linear(features, 1)

    @torch.no_grad()
    def borrow(self, generator: Generator) -> None:
        """From a random embedding, a discriminator is still guessing when a short budget ends."""
        source, target = generator.embedding.tokens, self.embedding.tokens
        centred = source - source.mean(0)
        components = (
            centred @ torch.linalg.svd(centred, full_matrices=False).Vh[: target.shape[1]].T
        )
        target[:, : components.shape[1]] = 0.3 * components / components.std()

    def forward(self, batch: Batch, dropout: float = 0.0) -> Tensor:
        """The log-odds that each text is real: [rows]."""
        return self.judge(self.embedding(batch.tokens, batch.labels), batch.present, dropout).mean(
            1
        )

    def judge(self, vectors: Tensor, present: Tensor, dropout: float = 0.0) -> Tensor:
        """vectors [rows, time, width] -> the log-odds by each slice of them, [rows, slices]."""
        odds: Tensor = self.output(drop(self._features(vectors, present)[:, None], dropout))
        return odds.view(len(vectors), -1).float()

    def features(self, batch: Batch) -> Tensor:
        """What the last layer sees: [rows, features]."""
        found = self._features(self.embedding(batch.tokens, batch.labels), batch.present)
        return found.view(len(batch.tokens), self.settings.slices, -1).mean(1)

    def prefix_maxima(self, batch: Batch) -> Tensor:
        """The filters' maxima up to and with each token: [rows, time, features]."""
        found = self._filtered(self.embedding(batch.tokens, batch.labels), batch.present)
        return self._activated(torch.cat(found, 2)).cummax(1).values

    def next_maxima(
        self, inputs: Tensor, maxima: Tensor, tokens: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`prefix_maxima` a token at a time. `inputs` holds the last vectors, end to end."""
        width, new = self.settings.width, self.embedding(tokens[:, None], labels)[:, 0]
        inputs = torch.cat([inputs, new.to(inputs.dtype)], 1)[
            :, -max(self.settings.windows) * width :
        ]
        return inputs, maxima.maximum(self._activated(torch.cat([*self._by_bank(inputs)], 1)))

    def _features(self, vectors: Tensor, present: Tensor) -> Tensor:
        """[rows * slices, features]."""
        slices = self.settings.slices
        sliced = vectors.unflatten(2, (slices, -1)).transpose(1, 2).flatten(0, 1)
        filtered = self._filtered(sliced, present.repeat_interleave(slices, 0))
        # Pooling notes where each maximum is, so its backward pass is far cheaper than amax's.
        images = (found[:, None].movedim(3, 1) for found in filtered)
        maxima = [functional.adaptive_max_pool2d(image, 1).flatten(1) for image in images]
        features = self._activated(torch.cat(maxima, 1))
        carried = self.highway(features)
        return features.lerp(carried.relu(), carried.sigmoid())

    def _activated(self, found: Tensor) -> Tensor:
        """[..., features]. A bias does not move a maximum, so it can be added after pooling."""
        layers: Any = self.filters
        return (found + torch.cat([layer.bias for layer in layers]).to(found.dtype)).relu()

    def _filtered(self, inputs: Tensor, present: Tensor) -> list[Tensor]:
        """inputs [rows, time, width] -> for each bank, [rows, time, its filters], less biases."""
        rows, time, _ = inputs.shape
        taps = min(max(self.settings.windows), time)  # More would only meet zeros.
        padded = functional.pad(inputs.to(product_type(inputs)), (0, 0, taps - 1, 0))
        # Not by `unfold`, whose backward pass is slower.
        windows = torch.cat([padded[:, tap : tap + time] for tap in range(taps)], 2).flatten(0, 1)
        barred = present.reshape(-1, 1).to(windows.dtype).log()
        return [found.add_(barred).view(rows, time, -1) for found in self._by_bank(windows)]

    def _by_bank(self, windows: Tensor) -> Iterator[Tensor]:
        """windows [rows, the last vectors end to end] -> for each bank, [rows, its filters].

        A bank is the filters of similar widths, with zeros for the taps that some lack. A few
        large products cost less than many small ones.
        """
        reach, dtype = windows.shape[1], product_type(windows)
        weights: list[Any] = [layer.weight for layer in self.filters]
        for _, group in groupby(weights, lambda weight: min(weight.shape[1], reach) // _BANK):
            bank = [weight.to(dtype) for weight in group]
            span = min(max(weight.shape[1] for weight in bank), reach)
            joined = torch.cat([functional.pad(each, (span - each.shape[1], 0)) for each in bank])
            yield (windows if span == reach else windows[:, -span:]) @ joined.T
