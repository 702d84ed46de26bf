"""Drawing one token from each row of logits."""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn import functional

from counterfoil.errors import CounterfoilError
from counterfoil.networks.graphs import fixes_shapes

_BLOCK = 64
GREEDY_BELOW = 1e-4


@dataclass
class Draw:
    """Temperature, then top-k, then the nucleus (Holtzman et al. 2020) of what is left."""

    temperature: float = 1.0
    top_k: int | None = None
    top_p: float = 1.0
    random: torch.Generator | None = None
    # Reused, because fresh memory of this size costs more to map than to fill.
    _scratch: Tensor = field(default_factory=lambda: torch.empty(0), init=False, repr=False)

    def __post_init__(self) -> None:
        if not 0 <= self.temperature <= 100:
            raise CounterfoilError(f"the temperature must be from 0 to 100, not {self.temperature}")
        if self.top_k is not None and self.top_k < 1:
            raise CounterfoilError(f"top-k must be 1 or more, not {self.top_k}")
        if not 0 < self.top_p <= 1:
            raise CounterfoilError(f"top-p must be above 0 and at most 1, not {self.top_p}")

    def __call__(self, logits: Tensor) -> Tensor:
        """logits [rows, vocabulary] -> tokens [rows]."""
        if self.temperature < GREEDY_BELOW:
            return logits.argmax(1)
        if self.top_k is None or self.top_k >= logits.shape[1]:
            return self._nucleus(self._weights(logits))[:, 0]
        logits, tokens = logits.topk(self.top_k, sorted=False)
        return tokens.gather(1, self._nucleus(self._weights(logits)))[:, 0]

    def _weights(self, logits: Tensor) -> Tensor:
        """Unnormalised probabilities in float32, padded with zeros to whole blocks."""
        rows, vocabulary = logits.shape
        size = rows * (vocabulary + -vocabulary % _BLOCK)
        if len(self._scratch) < size or fixes_shapes(logits.device):  # A graph needs its own.
            self._scratch = logits.new_empty(size, dtype=torch.float32)
        weights = self._scratch[:size].view(rows, -1)
        weights[:, :vocabulary] = logits
        weights[:, vocabulary:].fill_(-math.inf)
        scale = math.log2(math.e) / self.temperature  # exp2 is several times faster than exp.
        shift = weights.amax(1, keepdim=True).mul_(-scale)
        return torch.add(shift, weights, alpha=scale, out=weights).exp2_()

    def _nucleus(self, weights: Tensor) -> Tensor:
        """Draw until the likelier tokens hold under `top_p` of the mass, which needs no sort."""
        picks = self._two_level(weights)
        if self.top_p == 1:
            return picks
        allowed = weights.sum(1) * self.top_p
        rows = torch.arange(len(weights), device=weights.device)
        while True:
            # A rejected token rules out every token that is no likelier.
            weights *= functional.relu_(weights - weights.gather(1, picks[rows])).sign_()
            rejected = (weights.sum(1) >= allowed[rows]).nonzero()[:, 0]
            if not len(rejected):
                return picks
            rows, weights = rows[rejected], weights[rejected]
            picks[rows] = self._two_level(weights)

    def _two_level(self, weights: Tensor) -> Tensor:
        """Draw a block and then a place in it, so that no whole row is summed cumulatively."""
        blocks = weights.view(len(weights), -1, _BLOCK)
        block = self._invert(blocks.sum(2))
        within = blocks.gather(1, block[..., None].expand(-1, 1, _BLOCK))[:, 0]
        return self._invert(within).add_(block, alpha=_BLOCK)

    def _invert(self, weights: Tensor) -> Tensor:
        totals = weights.cumsum(1)
        # In (0, 1], so that neither end can land on a weight of zero.
        shares = 1 - torch.rand(len(totals), 1, generator=self.random, device=totals.device)
        # What is not a number would land past the end, and on a GPU that ends the process.
        return torch.searchsorted(totals, shares * totals[:, -1:]).fmod_(totals.shape[1])
