"""A language model of dilated causal convolutions (Yang et al. 2017), which sees only so far."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.caching import CachingGenerator
from counterfoil.networks.generator import GeneratorSettings, State
from counterfoil.networks.layers import Shape, drop

_TAPS = 3
_DILATIONS = (1, 2, 4)
"""Of each layer's blocks. One layer sees 15 tokens, as the paper's small decoder does."""


class _Block(nn.Module):
    """A bottleneck: narrow the width, convolve, and widen it again."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation, narrow = dilation, (width + 1) // 2
        self.narrow = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, narrow), nn.ReLU())
        self.widen = nn.Sequential(
            nn.Linear(_TAPS * narrow, narrow), nn.ReLU(), nn.Linear(narrow, width)
        )

    def forward(self, inputs: Tensor, past: Tensor | None, dropout: float) -> tuple[Tensor, Tensor]:
        """inputs [rows, time, width] -> the same shape, and what later positions will need."""
        reach, time, new = (_TAPS - 1) * self.dilation, inputs.shape[1], self.narrow(inputs)
        seen = functional.pad(new, (0, 0, reach, 0)) if past is None else torch.cat([past, new], 1)
        taps = [seen[:, at : at + time] for at in range(0, reach + 1, self.dilation)]
        return inputs + drop(self.widen(torch.cat(taps, 2)), dropout), seen[:, -reach:]


class DilatedGenerator(CachingGenerator):
    def __init__(self, settings: GeneratorSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        dilations = _DILATIONS * settings.layers
        self.blocks = nn.ModuleList(_Block(settings.width, dilation) for dilation in dilations)
        self.norm = nn.LayerNorm(settings.width)

    def extend(self, inputs: Tensor, past: State, dropout: float = 0.0) -> State:
        inputs, caches = drop(inputs * self.settings.width**0.5, dropout), []
        for depth, block in enumerate(self.blocks):
            inputs, cache = block(inputs, past[depth] if past else None, dropout)
            caches.append(cache)
        return self.norm(inputs), *caches
