"""A language model's output layer. A large vocabulary's is in tiers (Grave et al. 2017)."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.batch import rounded
from counterfoil.networks.graphs import fixes_shapes
from counterfoil.networks.softmax_loss import softmax_loss, target_log_probabilities

_COMMONEST = 1536


def tier_sizes(vocabulary: int) -> list[int]:
    """Each twice the last, since by Zipf's law it is then wanted about as often or less."""
    sizes = [min(_COMMONEST, (vocabulary + 1) // 2)]
    while left := vocabulary - sum(sizes):
        sizes.append(left if left < 3 * sizes[-1] else 2 * sizes[-1])
    return sizes


class Tier(NamedTuple):
    """One softmax, of the tokens from `first` on."""

    weight: Tensor  # [choices, width]
    bias: Tensor  # [choices]
    first: int

    def logits(self, hidden: Tensor) -> Tensor:
        return functional.linear(hidden, self.weight, self.bias)


class Softmax(NamedTuple):
    """The head chooses a common token, or the gate of a tail, which then chooses a rare one.

    The probabilities are exact, and sum to 1. The head's last choices are the gates.
    """

    head: Tier
    tails: tuple[Tier, ...] = ()

    @classmethod
    def of(cls, weight: Tensor, bias: Tensor, gates: nn.Linear | None) -> Self:
        """weight [vocabulary, width] and bias [vocabulary], with the commonest tokens first."""
        if gates is None:
            return cls(Tier(weight, bias, 0))
        sizes = tier_sizes(len(bias))
        parts = enumerate(zip(weight.split(sizes), bias.split(sizes), strict=True))
        common, *tails = (Tier(*part, sum(sizes[:at])) for at, part in parts)
        joined = torch.cat([common.weight, gates.weight]), torch.cat([common.bias, gates.bias])
        return cls(Tier(*joined, 0), tuple(tails))

    def frozen(self, dtype: torch.dtype) -> "Softmax":
        head, *tails = (
            Tier(weight.detach().to(dtype), bias.detach().to(dtype), first)
            for weight, bias, first in (self.head, *self.tails)
        )
        return Softmax(head, tuple(tails))

    def logits(self, hidden: Tensor) -> Tensor:
        """[..., width] -> unnormalised log-probabilities, [..., vocabulary]."""
        found = self.head.logits(hidden)
        if not self.tails:
            return found
        common, *gates = found.split([self.tails[0].first, *[1] * len(self.tails)], -1)
        rare = (tail.logits(hidden).log_softmax(-1, torch.float32) for tail in self.tails)
        return torch.cat([common, *map(torch.add, rare, gates)], -1)

    def loss(self, hidden: Tensor, targets: Tensor, scales: Tensor) -> Tensor:
        """The sum of -scale * log-probability. hidden [rows, width], the others [rows]."""
        head = self.head
        loss = softmax_loss(hidden, head.weight, head.bias, self._in_head(targets), scales)
        for tail, rows, places, inside in self._in_tails(targets):
            own = hidden.index_select(0, rows)
            loss = loss + softmax_loss(own, tail.weight, tail.bias, places, scales[rows] * inside)
        return loss

    def log_probabilities(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """hidden [rows, width], targets [rows] -> [rows]."""
        head = self.head
        found = target_log_probabilities(hidden, head.weight, head.bias, self._in_head(targets))
        for tail, rows, places, inside in self._in_tails(targets):
            within = target_log_probabilities(hidden[rows], tail.weight, tail.bias, places)
            found[rows] += within * inside
        return found

    def _in_head(self, targets: Tensor) -> Tensor:
        """Each target itself, or its tail's gate."""
        places = targets
        for at, tail in enumerate(self.tails):
            places = places.masked_fill(targets >= tail.first, self.tails[0].first + at)
        return places

    def _in_tails(self, targets: Tensor) -> Iterator[tuple[Tier, Tensor, Tensor, Tensor]]:
        """Each tail with some rows, their targets' places in it, and whether they are in it."""
        for tail in self.tails:
            inside = (targets >= tail.first) & (targets < tail.first + len(tail.bias))
            count = len(targets) if fixes_shapes(targets.device) else int(inside.sum())
            if count:
                rows = (~inside).argsort(stable=True)[: rounded(count)]
                yield tail, rows, ((targets - tail.first) * inside)[rows], inside[rows]
