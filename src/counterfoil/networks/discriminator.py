"""The convolutional discriminator of SeqGAN (Yu et al. 2017, after Kim 2014)."""

from typing import Annotated, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.batch import Batch
from counterfoil.networks.layers import Embedding, Shape, drop
from counterfoil.settings import Listed, Settings

_Sizes = Annotated[Listed[Annotated[int, Field(ge=1, le=4096)]], Field(min_length=1)]


class DiscriminatorSettings(Settings):
    width: int = Field(default=64, ge=1, le=8192, description="Embedding size")
    windows: _Sizes = Field(default=(2, 3, 4, 6), description="Filter widths, in tokens")
    filters: _Sizes = Field(default=(96, 96, 64, 64), description="Filters of each width")
    dropout: float = Field(default=0.25, ge=0, lt=1, description="Before the last layer")

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.windows) != len(self.filters):
            raise ValueError("windows and filters must be lists of the same length")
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
            nn.Linear(window * settings.width, count)
            for window, count in zip(settings.windows, settings.filters, strict=True)
        )
        features = sum(settings.filters)
        self.highway = nn.Linear(features, features)
        self.output = nn.Linear(features, 1)

    def forward(self, batch: Batch, dropout: float = 0.0) -> Tensor:
        """The log-odds that each text is real: [rows]."""
        inputs = self.embedding(batch.tokens, batch.labels)
        rows, time, width = inputs.shape
        reach = min(max(self.settings.windows), time)
        padded = functional.pad(inputs, (0, 0, reach - 1, 0)).flatten(1)
        absent = ~batch.present[..., None]
        maxima = []
        for window, layer in zip(self.settings.windows, self.filters, strict=True):
            assert isinstance(layer, nn.Linear)
            span = min(window, time) * width  # Taps before the start would only meet zeros.
            windows = padded[:, reach * width - span :].unfold(1, span, width)
            found = functional.linear(windows.flatten(0, 1), layer.weight[:, -span:], layer.bias)
            maxima.append(found.view(rows, time, -1).masked_fill(absent, 0).amax(1))
        features = torch.cat(maxima, 1).relu()
        carried = self.highway(features)
        features = features.lerp(carried.relu(), carried.sigmoid())
        odds: Tensor = self.output(drop(features[:, None], dropout))
        return odds.flatten().float()
