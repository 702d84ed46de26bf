"""Small parts that several networks share."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional


class Shape(NamedTuple):
    """What a corpus fixes about a network."""

    vocabulary: int  # Ids from here up are unknown tokens, which are read but never predicted.
    labels: int
    longest: int  # The most tokens that a sample may have.


class Embedding(nn.Module):
    """A token's vector, or zero for an unknown token, plus the vectors of the text's labels."""

    def __init__(self, shape: Shape, width: int, scale: float) -> None:
        super().__init__()
        self.tokens = nn.Parameter(torch.randn(shape.vocabulary, width) * scale)
        self.labels = nn.Parameter(torch.zeros(shape.labels + 1, width))

    def forward(self, tokens: Tensor, labels: Tensor) -> Tensor:
        """tokens [rows, time], labels [rows, columns] -> [rows, time, width]."""
        known = tokens < len(self.tokens)
        vectors = functional.embedding(tokens * known, self.tokens) * known[..., None]
        if labels.shape[1]:
            vectors = vectors + functional.embedding(labels, self.labels, 0).sum(1, keepdim=True)
        return vectors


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
