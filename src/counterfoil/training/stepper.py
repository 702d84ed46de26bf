"""One gradient step, and the optimisers' state."""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor

from counterfoil.networks.hardware import Hardware
from counterfoil.training.phases import Optimiser, Steps


class Stepper:
    """Takes gradient steps without ever waiting for the device."""

    def __init__(self, optimisers: Iterable[Optimiser], hardware: Hardware) -> None:
        self.hardware = hardware
        self._adams = {optimiser.name: _adam(optimiser) for optimiser in optimisers}

    def step(self, steps: Steps, batch: Any, annealing: float) -> Tensor:
        """Step the optimisers that `steps` drives, and return the loss."""
        with self.hardware.autocast():
            loss = steps.loss(batch)
        driven = [_trainable(optimiser) for optimiser in steps.optimisers]
        loss.backward(inputs=[parameter for parameters in driven for parameter in parameters])
        for optimiser, parameters in zip(steps.optimisers, driven, strict=True):
            settings, adam = optimiser.settings, self._adams[optimiser.name]
            if settings.clip:
                torch.nn.utils.clip_grad_norm_(parameters, settings.clip, foreach=True)
            for group in adam.param_groups:
                group["lr"] = settings.rate * (annealing if settings.anneal else 1)
            adam.step()
            adam.zero_grad()
            if optimiser.limit:
                for parameter in parameters:
                    parameter.data.clamp_(-optimiser.limit, optimiser.limit)
        return loss.detach()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{name}/{index}/{key}": tensor
            for name, adam in self._adams.items()
            for index, moments in adam.state_dict()["state"].items()
            for key, tensor in moments.items()
        }

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        saved = {name: adam.state_dict() for name, adam in self._adams.items()}
        for path, tensor in tensors.items():
            name, index, key = path.split("/")
            saved[name]["state"].setdefault(int(index), {})[key] = tensor
        for name, adam in self._adams.items():
            adam.load_state_dict(saved[name])


def _trainable(optimiser: Optimiser) -> list[Tensor]:
    return [parameter for parameter in optimiser.network.parameters() if parameter.requires_grad]


def _adam(optimiser: Optimiser) -> torch.optim.AdamW:
    settings, parameters = optimiser.settings, _trainable(optimiser)
    groups = [
        {"params": [p for p in parameters if p.ndim > 1], "weight_decay": settings.weight_decay},
        {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, betas=(settings.momentum, settings.memory), fused=True)
