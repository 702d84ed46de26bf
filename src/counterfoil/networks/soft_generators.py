"""Generators that turn noise into a softmax row for each position (Rajeswar et al. 2017)."""

from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.batch import Batch
from counterfoil.networks.layers import Context, ResidualConvolutions, Shape, recur
from counterfoil.settings import Settings

_CONTEXT = 24
"""The size of what an LSTM is told at each step about its place and the labels."""


class SoftGeneratorSettings(Settings):
    architecture: Literal["lstm", "peephole", "convolutional", "feed-forward"] = Field(
        default="lstm", description="lstm, peephole, convolutional or feed-forward"
    )
    width: int = Field(default=128, ge=1, le=8192, description="Hidden size at each position")
    noise: int = Field(default=8, ge=1, le=8192, description="Random numbers in a seed")
    sharpness: float = Field(default=3, gt=0, description="Multiplies the logits")
    blocks: int = Field(default=3, ge=1, le=64, description="Residual blocks, if convolutional")
    hidden: int = Field(default=512, ge=1, le=8192, description="Layer size, if feed-forward")


class SoftGenerator(nn.Module):
    """Writes a text of a given length and labels. Its words are 0 to `vocabulary`, the unknown."""

    def __init__(self, settings: SoftGeneratorSettings, shape: Shape, context: int) -> None:
        super().__init__()
        self.settings = settings
        self.context = Context(shape, context)
        self.output = nn.Linear(settings.width, shape.vocabulary + 1)

    def forward(
        self, like: Batch, scale: float = 1, random: torch.Generator | None = None
    ) -> Tensor:
        """Logits, [rows, time, vocabulary + 1], with the lengths and labels of `like`."""
        rows, time = like.tokens.shape
        seeds = 1 if self.settings.architecture == "feed-forward" else time
        noise = torch.randn(
            rows, seeds, self.settings.noise, generator=random, device=like.tokens.device
        )
        return self.write(scale * noise, like)

    def write(self, noise: Tensor, like: Batch) -> Tensor:
        raise NotImplementedError

    def logits(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self.output(self.settings.sharpness * hidden)
        return logits


class _Recurrent(SoftGenerator):
    """Fresh noise enters at each step."""

    def __init__(self, settings: SoftGeneratorSettings, shape: Shape) -> None:
        super().__init__(settings, shape, _CONTEXT)
        self.lstm = nn.LSTM(settings.noise + _CONTEXT, settings.width, batch_first=True)

    def write(self, noise: Tensor, like: Batch) -> Tensor:
        return self.logits(recur(self.lstm, torch.cat([noise, self.context(like)], 2)))


class _Peephole(SoftGenerator):
    """Each step also sees the row before it."""

    def __init__(self, settings: SoftGeneratorSettings, shape: Shape) -> None:
        super().__init__(settings, shape, settings.width)
        self.cell = nn.LSTMCell(settings.noise + settings.width, settings.width)
        self.feedback = nn.Parameter(torch.randn(shape.vocabulary + 1, settings.width) / 3)

    def write(self, noise: Tensor, like: Batch) -> Tensor:
        logits: list[Tensor] = []
        state = None
        for seed, context in zip(noise.unbind(1), self.context(like).unbind(1), strict=True):
            if logits:
                context = context + logits[-1].softmax(1) @ self.feedback
            state = self.cell(torch.cat([seed, context], 1), state)
            logits.append(self.logits(state[0]))
        return torch.stack(logits, 1)


class _Convolutional(SoftGenerator):
    """Gulrajani et al.'s (2017), with a seed at each position so that any length will do."""

    def __init__(self, settings: SoftGeneratorSettings, shape: Shape) -> None:
        super().__init__(settings, shape, settings.width)
        self.input = nn.Linear(settings.noise, settings.width)
        self.blocks = ResidualConvolutions(settings.width, settings.blocks, reach=2)

    def write(self, noise: Tensor, like: Batch) -> Tensor:
        hidden = self.blocks(self.input(noise) + self.context(like), like.present)
        return self.logits(hidden)


class _FeedForward(SoftGenerator):
    """One seed for the whole text, as in Stevens's question GAN."""

    def __init__(self, settings: SoftGeneratorSettings, shape: Shape) -> None:
        super().__init__(settings, shape, settings.width)
        hidden, width = settings.hidden, settings.width
        self.layers = nn.Sequential(
            nn.Linear(settings.noise, hidden), nn.ELU(), nn.Linear(hidden, hidden), nn.ELU()
        )
        self.spread = nn.Parameter(torch.randn(shape.longest * width, hidden) / hidden**0.5)
        self.mix = nn.Sequential(nn.ELU(), nn.Linear(width, width), nn.ELU())

    def write(self, noise: Tensor, like: Batch) -> Tensor:
        context = self.context(like)
        spread = functional.linear(self.layers(noise), self.spread[: context[0].numel()])
        return self.logits(self.mix(spread.view_as(context) + context))


def soft_generator(settings: SoftGeneratorSettings, shape: Shape) -> SoftGenerator:
    kinds = {
        "lstm": _Recurrent,
        "peephole": _Peephole,
        "convolutional": _Convolutional,
        "feed-forward": _FeedForward,
    }
    return kinds[settings.architecture](settings, shape)
