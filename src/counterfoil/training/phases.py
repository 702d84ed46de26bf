"""What a method hands to the loop: phases, made of gradient steps and actions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import Field
from torch import Tensor, nn

from counterfoil.settings import Settings


class OptimiserSettings(Settings):
    rate: float = Field(default=1e-3, gt=0, description="AdamW's learning rate")
    momentum: float = Field(default=0.9, ge=0, lt=1, description="AdamW's first beta")
    memory: float = Field(default=0.999, ge=0, lt=1, description="AdamW's second beta")
    weight_decay: float = Field(default=0.0, ge=0, description="Of matrices, not of biases")
    clip: float = Field(default=1.0, ge=0, description="The gradient's largest norm; 0 for any")
    anneal: bool = Field(default=False, description="Warm the rate up, and end the phase at 0")


@dataclass(frozen=True)
class Optimiser:
    """AdamW on a network. Its state is kept under its name, from phase to phase."""

    name: str
    network: nn.Module
    settings: OptimiserSettings
    limit: float | None = None  # After each step, weights are clipped to this size.


class Moment(NamedTuple):
    """When a batch is wanted."""

    step: int  # How many batches this source has given in this phase, to all the processes.
    progress: float  # From 0 to 1 through the phase, for curricula and annealing.


@dataclass(frozen=True, eq=False)
class Steps:
    """Gradient steps on a loss.

    `source` may do anything, but must depend only on the moment, the saved state and PyTorch's
    random numbers, or a resumed run would differ. `loss` must not wait for the device, so that
    the step can be captured as a graph: whatever varies reaches it as a tensor in the batch.
    """

    name: str
    source: Callable[[Moment], Any]
    loss: Callable[[Any], Tensor]
    optimisers: Sequence[Optimiser]
    count: int = 1
    replayable: bool = True  # False if the loss has to wait, or its shapes never repeat.


Action = Callable[[], None]
"""Work without gradients. What it makes goes into one of the method's stores."""


@dataclass(frozen=True)
class Validation:
    """How a phase's weights are compared: by the figure named `by`, of which less is better."""

    figures: Callable[[], Mapping[str, float]]
    by: str
    every: int  # Rounds.
    patience: int | None = None  # Validations without a gain, after which the phase winds down.
    noise: float = 0.0  # Later weights are preferred unless they are worse than the best by this.


@dataclass(frozen=True)
class Phase:
    """A round of parts, repeated. It ends on its best weights if it has a validation."""

    name: str
    parts: Sequence[Steps | Action]
    rounds: int = 1  # The most that it runs when no budget is given.
    share: float = 0.0  # Of a budget. A phase with no share runs its `rounds` whatever the budget.
    rounds_per_epoch: float = 1.0
    validation: Validation | None = None
    begin: Action | None = None
    capped: bool = False  # Whether it stops at its `rounds` even when there are minutes to spare.
