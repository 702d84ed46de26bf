"""The one training loop."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from counterfoil.errors import CounterfoilError
from counterfoil.networks.hardware import Hardware
from counterfoil.training.alarm import is_healthy, is_hopeless
from counterfoil.training.phases import Moment, Phase, Steps
from counterfoil.training.schedule import Budget, Position, Schedule
from counterfoil.training.stepper import Stepper
from counterfoil.training.team import Team

_RECORD_EVERY = 100
"""Rounds between records, in a phase that has no validation."""
_LEAST_GAIN = 0.004
"""A validation that gains less than this counts as a stall."""


class Checkpoint(NamedTuple):
    """Everything that a run needs to go on as if it had never stopped."""

    position: Position
    tensors: dict[str, Tensor]

    def group(self, name: str, device: torch.device | None = None) -> dict[str, Tensor]:
        return {
            key.removeprefix(f"{name}/"): tensor.to(device)
            for key, tensor in self.tensors.items()
            if key.startswith(f"{name}/")
        }


class Loop:
    """Runs phases on a model, one tick at a time. It knows nothing of files or screens.

    `model` holds the weights. `workspace` holds state that training needs and the result does
    not, such as a pool of negatives.
    """

    def __init__(
        self,
        model: nn.Module,
        workspace: nn.Module,
        phases: Sequence[Phase],
        budget: Budget,
        hardware: Hardware,
        team: Team | None = None,
    ) -> None:
        self.model, self.workspace, self.hardware = model, workspace, hardware
        self.team = team or Team()
        phases = [_shared(phase, self.team.size) for phase in phases]
        steps = [part for phase in phases for part in phase.parts if isinstance(part, Steps)]
        optimisers = (each for part in steps for each in part.optimisers)
        self._stepper = Stepper(optimisers, hardware, self.team)
        self.position = Position(processes=self.team.size)
        self.schedule = Schedule(phases, budget, self.position)
        self._best: dict[str, Tensor] = {}
        self._losses: dict[str, tuple[Tensor | float, int]] = {}

    def run(self, proceed: Callable[[], bool] = lambda: True, started: float | None = None) -> None:
        """Train to the end, or until `proceed`, which is called after every tick, says no.

        The budget is charged from the `time.monotonic` reading `started`, or else from now.
        """
        if self.team.rank:
            torch.manual_seed(int(torch.randint(2**31, ())) + self.team.rank)
        try:
            self._run(proceed, started)
        except (ArithmeticError, LookupError, RuntimeError, ValueError):
            self._require_sound_weights()  # What is not a number breaks much before it is seen.
            raise

    def _run(self, proceed: Callable[[], bool], started: float | None) -> None:
        position, schedule = self.position, self.schedule
        origin = (started or time.monotonic()) - position.seconds
        while True:
            if (progress := schedule.progress()) < 1:
                position.finished = False
                self._tick(progress)
                position.seconds = self.team.greatest(time.monotonic() - origin)
                validation = schedule.phase.validation
                every = validation.every if validation else _RECORD_EVERY
                if schedule.rounds % every == 0 or schedule.progress() >= 1:
                    self._record()
                if self.team.greatest(not proceed()):
                    return
            elif schedule.phase is schedule.phases[-1]:
                position.finished = True
                return
            else:
                self.model.load_state_dict(self.weights())
                self._best = {}
                self._stepper.forget_graphs()
                schedule.next_phase()

    def weights(self) -> dict[str, Tensor]:
        """The best weights of the present phase, or its latest if it has not been validated."""
        return self._best or self.model.state_dict()

    def _tick(self, progress: float) -> None:
        if self.position.tick == 0:
            if self.schedule.phase.begin:
                self.schedule.phase.begin()
            self.team.copy_leaders(self.model.parameters())
        part, step = self.schedule.upcoming()
        if isinstance(part, Steps):
            batch = part.source(Moment(step * self.team.size + self.team.rank, progress))
            loss = self._stepper.step(part, batch, self.schedule.annealing(progress))
            total, count = self._losses.get(part.name, (0.0, 0))
            self._losses[part.name] = total + loss, count + 1
        else:
            with torch.no_grad():
                part()
        self.position.tick += 1

    def _record(self) -> None:
        position, phase = self.position, self.schedule.phase
        losses = {f"{name}_loss": total / count for name, (total, count) in self._sums().items()}
        figures = {"round": math.ceil(self.schedule.rounds), **losses}
        self._losses.clear()
        if validation := phase.validation:
            figures |= self.team.leaders(validation.figures())
            self._require_finite(validation.by, figures[validation.by])
            # Healthy weights always beat collapsed ones, and never give way to them.
            healthy = is_healthy(figures)
            earlier = [past for past in self.schedule.records() if is_healthy(past) >= healthy]
            lowest = min((float(past[validation.by]) for past in earlier), default=math.inf)
            gain = lowest - figures[validation.by]
            if gain > -validation.noise and (healthy or not any(map(is_healthy, earlier))):
                position.best = figures
                self._best = {key: value.clone() for key, value in self.model.state_dict().items()}
            position.stalls = 0 if gain > _LEAST_GAIN else position.stalls + 1
            if position.stalls == validation.patience:
                self.schedule.wind_down()
        position.history.append({"phase": phase.name, "seconds": position.seconds, **figures})
        position.abandoned = is_hopeless(self.schedule.records())

    def _sums(self) -> dict[str, tuple[float, int]]:
        sums = {name: (float(total), count) for name, (total, count) in self._losses.items()}
        for name, (total, _) in sums.items():
            self._require_finite(f"{name} loss", total)
        return sums

    def _require_sound_weights(self) -> None:
        self._sums()
        self._require_finite("weights", float(sum(p.data.sum() for p in self.model.parameters())))

    def _require_finite(self, name: str, value: float) -> None:
        if not math.isfinite(value):
            raise CounterfoilError(
                f"training diverged: the {name} became {value} in {self.schedule.phase.name}. "
                "The last checkpoint is untouched. Start a new run with a lower learning rate"
            )

    def checkpoint(self) -> Checkpoint:
        self.position.losses = self._sums()
        self._require_sound_weights()
        random = {"cpu": torch.get_rng_state()}
        if self.hardware.device.type == "cuda":
            random["cuda"] = torch.cuda.get_rng_state(self.hardware.device)
        groups = {
            "latest": self.model.state_dict(),
            "best": self._best,
            "workspace": self.workspace.state_dict(),
            "optimisers": self._stepper.state(),
            "random": random,
        }
        tensors = {f"{name}/{key}": group[key] for name, group in groups.items() for key in group}
        return Checkpoint(self.position, tensors)

    def restore(self, checkpoint: Checkpoint) -> None:
        device, random = self.hardware.device, checkpoint.group("random")
        self.position, self._losses = checkpoint.position, dict(checkpoint.position.losses)
        self.schedule = Schedule(self.schedule.phases, self.schedule.budget, self.position)
        self.schedule.share_among(self.team.size)
        self.model.load_state_dict(checkpoint.group("latest", device))
        self.workspace.load_state_dict(checkpoint.group("workspace", device))
        self._best = checkpoint.group("best", device)
        self._stepper.restore(checkpoint.group("optimisers"))
        torch.set_rng_state(random["cpu"])
        if device.type == "cuda" and "cuda" in random:
            torch.cuda.set_rng_state(random["cuda"], device)


def _shared(phase: Phase, processes: int) -> Phase:
    """Each process takes a batch, so as much text is read in fewer rounds."""
    if processes == 1 or not phase.share:
        return phase
    watch = phase.validation
    return replace(
        phase,
        rounds=math.ceil(phase.rounds / processes),
        rounds_per_epoch=phase.rounds_per_epoch / processes,
        validation=watch and replace(watch, every=math.ceil(watch.every / processes)),
    )
