"""Small parts that several networks share."""

import json
from bisect import bisect_left
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.batch import Batch


class Shape(NamedTuple):
    """What a corpus fixes about a network."""

    vocabulary: int  # Ids from here up are unknown tokens, which are read but never predicted.
    labels: int
    longest: int  # The most tokens that a sample may have.
    columns: tuple[int, ...] = ()  # How many of the labels each label column has.

    def column_of(self, label: int) -> int:
        return bisect_left(list(accumulate(self.columns)), label)


class Embedding(nn.Module):
    """A token's vector, or zero for an unknown token, plus the vectors of the text's labels."""

    def __init__(self, shape: Shape, width: int, scale: float) -> None:
        super().__init__()
        self.tokens = nn.Parameter(torch.randn(shape.vocabulary, width) * scale)
        self.labels = nn.Parameter(torch.zeros(shape.labels + 1, width))

    def forward(self, tokens: Tensor, labels: Tensor) -> Tensor:
        """tokens [rows, time], labels [rows, columns] -> [rows, time, width]."""
        vectors = self.of_tokens(tokens)
        return vectors + self.of_labels(labels)[:, None] if labels.shape[1] else vectors

    def of_tokens(self, tokens: Tensor) -> Tensor:
        """[...] -> [..., width]."""
        known = tokens < len(self.tokens)
        return functional.embedding(tokens * known, self.tokens) * known[..., None]

    def of_labels(self, labels: Tensor) -> Tensor:
        """[rows, columns] -> [rows, width]."""
        return functional.embedding(labels, self.labels, 0).sum(1)


class Context(nn.Module):
    """What a position knows apart from words: its distance from each end, and the text's labels."""

    def __init__(self, shape: Shape, width: int, scale: float = 0.5) -> None:
        super().__init__()
        self.from_start, self.from_end, self.labels = (
            nn.Parameter(torch.randn(rows, width) * scale)
            for rows in (shape.longest, shape.longest, shape.labels + 1)
        )

    def forward(self, like: Batch) -> Tensor:
        """[rows, time, width]."""
        time = like.tokens.shape[1]
        left = like.lengths[:, None] - 1 - torch.arange(time, device=like.lengths.device)
        vectors = self.from_start[:time] + functional.embedding(left.clamp(min=0), self.from_end)
        return vectors + functional.embedding(like.labels, self.labels).sum(1, keepdim=True)


class ResidualConvolutions(nn.Module):
    """Blocks of two convolutions whose branch is scaled by 0.3 (Gulrajani et al. 2017)."""

    def __init__(self, width: int, blocks: int, reach: int) -> None:
        super().__init__()
        # Two-dimensional, as only those can read channels last: [rows, time, width] with no copy.
        self.layers = nn.ModuleList(
            nn.Conv2d(width, width, (1, 2 * reach + 1), padding=(0, reach))
            for _ in range(2 * blocks)
        )

    def forward(self, values: Tensor, present: Tensor) -> Tensor:
        """values [rows, time, width], present [rows, time] -> the shape of the values."""
        branch = values = values[:, None].movedim(3, 1)
        for depth, layer in enumerate(self.layers):
            branch = layer(branch.relu() * present[:, None, None].to(branch.dtype))
            if depth % 2:
                branch = values = values.add(branch, alpha=0.3)
        return values.movedim(1, 3).squeeze(1)


def recur(layer: nn.Module, inputs: Tensor) -> Tensor:
    """[rows, time, inputs] -> [rows, time, width]."""
    # Under autocast cuDNN's layers choose float16, which would need loss scaling.
    with torch.autocast("cuda", enabled=False):
        states: Tensor = layer(inputs)[0]
    return states


def perceptron(inputs: int, width: int, outputs: int) -> nn.Sequential:
    """Two hidden layers."""
    first, second = nn.Linear(inputs, width), nn.Linear(width, width)
    return nn.Sequential(first, nn.LeakyReLU(), second, nn.LeakyReLU(), nn.Linear(width, outputs))


def drop(values: Tensor, rate: float) -> Tensor:
    """Dropout with one mask for all of a row's positions (Gal and Ghahramani 2016).

    values [rows, time, width]. The rate is an argument and not a mode of the module, because
    policy gradients need it off while cuDNN has no backward pass in evaluation mode.
    """
    if not rate:
        return values
    kept = torch.rand(len(values), 1, values.shape[2], device=values.device) >= rate
    return values * (kept.to(values.dtype) / (1 - rate))


def mean_over_time(values: Tensor, present: Tensor) -> Tensor:
    """values [rows, time, width], present [rows, time] -> [rows, width], in float32."""
    return (values.float() * present[..., None]).sum(1) / present.sum(1, keepdim=True).clamp(min=1)


def highest(values: Tensor, present: Tensor) -> Tensor:
    """values [rows, time, width], present [rows, time] -> [rows, width]."""
    return values.masked_fill(~present[..., None], -torch.inf).amax(1)


def packed(value: object) -> Tensor:
    """JSON as a tensor of bytes, to be saved among weights."""
    return torch.frombuffer(bytearray(json.dumps(value), "ascii"), dtype=torch.uint8)


def unpacked(tensor: Tensor) -> Any:
    return json.loads(tensor.cpu().numpy().tobytes())


class Store(nn.Module):
    """Named tensors whose shapes depend on the data. They are saved and loaded like weights."""

    def __getitem__(self, name: str) -> Tensor:
        return self.get_buffer(name)

    def __setitem__(self, name: str, tensor: Tensor) -> None:
        self.register_buffer(name, tensor)

    def _load_from_state_dict(self, state_dict: dict[str, Tensor], prefix: str, *_: Any) -> None:
        self._buffers = {
            key.removeprefix(prefix): tensor
            for key, tensor in state_dict.items()
            if key.startswith(prefix)
        }
