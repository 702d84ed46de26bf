"""A relational memory of one slot (Santoro et al. 2018), as RelGAN uses it."""

import torch
from torch import Tensor, nn

from counterfoil.networks.caching import CachingGenerator
from counterfoil.networks.generator import GeneratorSettings, State
from counterfoil.networks.layers import Shape, drop


class RelationalGenerator(CachingGenerator):
    """The memory attends to itself and to the new token, and gates decide how much changes."""

    def __init__(self, settings: GeneratorSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        width = settings.width
        self.of_input = nn.Linear(width, 4 * width)  # A key, a value and two gates.
        self.of_memory = nn.Linear(width, 5 * width)  # The same, and a query.
        self.mix = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def extend(self, inputs: Tensor, past: State, dropout: float = 0.0) -> State:
        width, heads = self.settings.width, self.settings.heads
        projected = self.of_input(drop(inputs * width**0.5, dropout))
        memory, states = past[0] if past else projected.new_zeros(len(inputs), width), []
        for step in projected.unbind(1):
            new_key, new_value, new_gates = step.split([width, width, 2 * width], 1)
            key, value, gates, query = self.of_memory(memory).split(
                [width, width, 2 * width, width], 1
            )
            # A softmax over two keys is the sigmoid of their difference.
            leads = (query * (new_key - key)).unflatten(1, (heads, -1)).sum(2, keepdim=True)
            shares = torch.sigmoid(leads * (width / heads) ** -0.5).to(value.dtype)
            attended = value.unflatten(1, (heads, -1)).lerp(
                new_value.unflatten(1, (heads, -1)), shares
            )
            candidate = self.first_norm(memory + attended.flatten(1))
            candidate = self.second_norm(candidate + self.mix(candidate))
            write, keep = torch.sigmoid(gates + new_gates).chunk(2, 1)
            memory = (write * candidate.tanh() + keep * memory).to(step.dtype)
            states.append(memory)
        return torch.stack(states, 1), memory
