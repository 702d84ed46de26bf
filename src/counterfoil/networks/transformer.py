"""A causal Transformer (Vaswani et al. 2017), normalised before each sublayer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.caching import CachingGenerator
from counterfoil.networks.generator import GeneratorSettings, State
from counterfoil.networks.layers import Shape, drop


class _Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.mix = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
        )

    def forward(self, inputs: Tensor, past: Tensor | None, dropout: float) -> tuple[Tensor, Tensor]:
        """inputs [rows, time, width] -> the same shape, and the keys and values so far.

        With `past`, [rows, 2, heads, earlier time, head width], time is 1.
        """
        projected = self.project(inputs).unflatten(2, (3, self.heads, -1)).permute(0, 2, 3, 1, 4)
        cache = projected[:, 1:] if past is None else torch.cat([past, projected[:, 1:]], 3)
        attended = functional.scaled_dot_product_attention(
            projected[:, 0], cache[:, 0], cache[:, 1], is_causal=past is None
        )
        inputs = inputs + drop(self.mix(attended.transpose(1, 2).flatten(2)), dropout)
        return inputs + drop(self.feed_forward(inputs), dropout), cache


class TransformerGenerator(CachingGenerator):
    cache_grows = True

    def __init__(self, settings: GeneratorSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.blocks = nn.ModuleList(
            _Block(settings.width, settings.heads) for _ in range(settings.layers)
        )
        self.norm = nn.LayerNorm(settings.width)

    def extend(self, inputs: Tensor, past: State, dropout: float = 0.0) -> State:
        width, start = self.settings.width, past[0].shape[3] if past else 0
        positions = torch.arange(start, start + inputs.shape[1], device=inputs.device)
        angles = positions[:, None] * 1e-4 ** (
            torch.arange(0, width, 2, device=inputs.device) / width
        )
        inputs = drop(inputs * width**0.5, dropout) + torch.cat([angles.sin(), angles.cos()], 1)
        caches = []
        for depth, block in enumerate(self.blocks):
            inputs, cache = block(inputs, past[depth] if past else None, dropout)
            caches.append(cache)
        return self.norm(inputs), *caches
