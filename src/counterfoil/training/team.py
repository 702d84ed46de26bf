"""The processes that train one run together. Each has all the weights, and its own batches."""

import atexit
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self, TypeVar

import torch
from torch import Tensor, distributed

from counterfoil.errors import CounterfoilError

_Value = TypeVar("_Value")


class TeamBrokenError(CounterfoilError):
    """Another process has gone. This one's weights are those of the last whole step."""


@dataclass(frozen=True)
class Team:
    """Every process must make the same calls, in the same order. Rank 0 leads."""

    rank: int = 0
    size: int = 1

    @classmethod
    def join(cls, device: torch.device) -> Self:
        """The processes that torchrun started."""
        if not distributed.is_initialized():
            if "RANK" not in os.environ:
                raise CounterfoilError("several processes are started by torchrun. Use that")
            if device.type == "cuda":
                torch.cuda.set_device(device)
            with _together():
                distributed.init_process_group(
                    "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
                )
            atexit.register(_leave)
        return cls(distributed.get_rank(), distributed.get_world_size())

    def average_gradients(self, parameters: Sequence[Tensor]) -> None:
        """In one exchange. `DistributedDataParallel` gets a gradient penalty's wrong."""
        if self.size == 1:
            return
        own = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        used = own[0].new_tensor([p.grad is not None for p in parameters])
        joined = torch.cat([*(gradient.flatten() for gradient in own), used])
        with _together():
            distributed.all_reduce(joined)
        *means, used = joined.div_(self.size).split([*map(Tensor.numel, own), len(used)])
        for parameter, mean, users in zip(parameters, means, used.tolist(), strict=True):
            parameter.grad = mean.view_as(parameter) if users else None

    def copy_leaders(self, tensors: Iterable[Tensor]) -> None:
        """Make each tensor what it is in the leader."""
        for tensor in tensors if self.size > 1 else ():
            with _together():
                distributed.broadcast(tensor.data, 0)

    def leaders(self, value: _Value) -> _Value:
        """The leader's value."""
        values = [value]
        if self.size > 1:
            with _together():
                distributed.broadcast_object_list(values, 0, device=torch.device("cpu"))
        return values[0]

    def wait(self) -> None:
        """Until all the others are here."""
        self.greatest(0)

    def greatest(self, value: float) -> float:
        """Of the processes' values."""
        if self.size == 1:
            return value
        with _together():
            shared = torch.tensor(value, dtype=torch.float64)
            distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.item()


def _leave() -> None:
    """Or its threads would abort the process as it ends."""
    if distributed.is_initialized():
        distributed.destroy_process_group()


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise TeamBrokenError(
            "another process of this job has ended, or cannot be reached. What was saved is "
            "whole: go on with --resume"
        ) from error
