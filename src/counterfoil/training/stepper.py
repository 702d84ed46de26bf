"""One gradient step, and the optimisers' state."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from counterfoil.networks.graphs import Replayed
from counterfoil.networks.hardware import Hardware
from counterfoil.training.phases import Optimiser, Steps
from counterfoil.training.team import Team


class Stepper:
    """Takes gradient steps without ever waiting for the device. On a GPU each is one graph."""

    def __init__(
        self, optimisers: Iterable[Optimiser], hardware: Hardware, team: Team | None = None
    ) -> None:
        self.hardware, self._team = hardware, team or Team()
        named = {optimiser.name: optimiser for optimiser in optimisers}
        self._adams = {name: _Adam(each, hardware.device) for name, each in named.items()}
        self._replayed: dict[Steps, Replayed] = {}

    def step(self, steps: Steps, batch: Any, annealing: float) -> Tensor:
        """Step the optimisers that `steps` drives, and return the loss."""
        for optimiser in steps.optimisers:
            settings = optimiser.settings
            rate = settings.rate * (annealing if settings.anneal else 1)
            self._adams[optimiser.name].rate.fill_(rate)
        # Processes would have to record their exchange together, and their shapes differ.
        if self._team.size > 1 or not steps.replayable:
            return self._step(steps, batch)
        if steps not in self._replayed:
            self._replayed[steps] = Replayed(partial(self._step, steps), self.hardware.device)
        loss: Tensor = self._replayed[steps](batch)
        return loss

    def forget_graphs(self) -> None:
        self._replayed.clear()

    def _step(self, steps: Steps, batch: Any) -> Tensor:
        with self.hardware.autocast():
            loss = steps.loss(batch)
        adams = [self._adams[optimiser.name] for optimiser in steps.optimisers]
        driven = [parameter for adam in adams for parameter in adam.parameters]
        loss.backward(inputs=driven)
        self._team.average_gradients(driven)
        for adam, optimiser in zip(adams, steps.optimisers, strict=True):
            adam.step(optimiser)
        return loss.detach()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{name}/{index}/{key}": tensor
            for name, adam in self._adams.items()
            for index, moments in enumerate(adam.moments)
            for key, tensor in moments.items()
        }

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        for name, tensor in self.state().items():
            tensor.copy_(tensors[name])


class _Adam:
    """PyTorch's fused AdamW. Its class would take a second to import the compiler."""

    def __init__(self, optimiser: Optimiser, device: torch.device) -> None:
        self.parameters: list[Tensor] = [
            parameter for parameter in optimiser.network.parameters() if parameter.requires_grad
        ]
        self.rate = torch.zeros((), device=device)  # A graph would keep a number for ever.
        self.moments = [
            {"mean": torch.zeros_like(p), "square": torch.zeros_like(p), "steps": p.new_zeros(())}
            for p in self.parameters
        ]

    @torch.no_grad()
    def step(self, optimiser: Optimiser) -> None:
        settings, excess = optimiser.settings, None
        rows = [
            (parameter, parameter.grad, *moments.values())
            for parameter, moments in zip(self.parameters, self.moments, strict=True)
            if parameter.grad is not None
        ]
        if settings.clip and rows:  # The kernel divides by this, which saves a pass.
            norm = torch.nn.utils.get_total_norm([row[1] for row in rows], foreach=True)
            excess = (norm / settings.clip).clamp(min=1)
        for matrices in (True, False):
            if group := [row for row in rows if (row[0].ndim > 1) == matrices]:
                parameters, gradients, means, squares, steps = map(list, zip(*group, strict=True))
                adamw(
                    parameters,
                    gradients,
                    means,
                    squares,
                    [],
                    steps,
                    fused=True,
                    grad_scale=excess,
                    amsgrad=False,
                    beta1=settings.momentum,
                    beta2=settings.memory,
                    lr=self.rate,
                    weight_decay=settings.weight_decay * matrices,
                    eps=1e-8,
                    maximize=False,
                )
        for parameter in self.parameters:
            parameter.grad = None
            if optimiser.limit:
                parameter.clamp_(-optimiser.limit, optimiser.limit)
