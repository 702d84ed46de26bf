"""A discriminator that judges a text again after each token."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.architectures import language_model
from counterfoil.networks.batch import Batch
from counterfoil.networks.generator import Generator, GeneratorSettings
from counterfoil.networks.layers import Shape


class PrefixDiscriminator(nn.Module):
    """A language model's body with a few outputs for its vocabulary, so it decodes as one does."""

    def __init__(self, settings: GeneratorSettings, shape: Shape, outputs: int = 1) -> None:
        super().__init__()
        self.body = language_model(settings, shape)
        self.body.untied = nn.Parameter(torch.zeros(outputs, settings.width))
        self.body.bias = nn.Parameter(torch.zeros(outputs))
        self.body.gates = None

    def borrow(self, generator: Generator) -> None:
        """Start from what a language model of the same shape knows."""
        own = {"untied": self.body.output, "bias": self.body.bias}
        self.body.load_state_dict(generator.state_dict() | own, strict=False)

    def hidden(self, batch: Batch, dropout: float = 0.0) -> Tensor:
        """The state after each token: [rows, time, width]."""
        longer = batch._replace(tokens=functional.pad(batch.tokens, (0, 1)))
        return self.body.hidden(longer, dropout)[:, 1:]

    def outputs(self, hidden: Tensor) -> Tensor:
        """[rows, time, width] -> [rows, time, outputs]."""
        return self.body.softmax.logits(hidden).float()

    def forward(self, batch: Batch, dropout: float = 0.0) -> Tensor:
        """The first output after each token: [rows, time]."""
        return self.outputs(self.hidden(batch, dropout))[..., 0]
