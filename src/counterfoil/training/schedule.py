"""How far a run has come, and how a budget is shared among its phases."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from pydantic import BaseModel

from counterfoil.errors import CounterfoilError
from counterfoil.training.phases import Action, Phase, Steps

_WARM_UP_ROUNDS = 40
_STEADY_SHARE = 0.6
"""An annealed rate holds for this share of a phase, and then falls in a straight line."""


@dataclass(frozen=True)
class Budget:
    """Minutes or epochs for all phases together. With neither, each phase stops by itself."""

    minutes: float | None = None
    epochs: int | None = None

    def __post_init__(self) -> None:
        if self.minutes is not None and self.epochs is not None:
            raise CounterfoilError("give minutes or epochs, not both")
        for name, value in vars(self).items():
            if value is not None and not 0 < value < math.inf:
                raise CounterfoilError(f"{name} must be above 0, not {value}")


class Position(BaseModel):
    """All that the loop remembers, apart from tensors."""

    phase: int = 0
    tick: int = 0  # Gradient steps and actions done in this phase.
    seconds: float = 0.0
    seconds_before: float = 0.0  # Spent before this phase.
    epochs_before: float = 0.0
    horizon: int | None = None  # The round at which to end, once validation has stalled.
    stalls: int = 0
    abandoned: bool = False  # Whether this phase was ended by a collapse.
    best: dict[str, int | float] | None = None  # The best validation of this phase.
    losses: dict[str, tuple[float, int]] = {}  # Sums and counts since the last record.
    history: list[dict[str, int | float | str]] = []
    budget: Budget = Budget()
    finished: bool = False
    processes: int = 1  # Whose rounds `tick` and `horizon` count.


class Schedule:
    """Reads a position against the phases and the budget."""

    def __init__(self, phases: Sequence[Phase], budget: Budget, position: Position) -> None:
        self.phases, self.budget, self.position = phases, budget, position
        if position.budget != budget:  # A new budget lifts an early end.
            position.budget, position.horizon, position.stalls = budget, None, 0
        self._ticks = [_ticks(phase) for phase in phases]

    @property
    def phase(self) -> Phase:
        return self.phases[self.position.phase]

    @property
    def rounds(self) -> float:
        """How many rounds of this phase are done."""
        return self.position.tick / len(self._ticks[self.position.phase])

    def records(self) -> list[dict[str, int | float | str]]:
        """This phase's part of the history."""
        return [record for record in self.position.history if record["phase"] == self.phase.name]

    def upcoming(self) -> tuple[Steps | Action, int]:
        """The part to run next, and how often it has run in this phase."""
        ticks = self._ticks[self.position.phase]
        rounds, tick = divmod(self.position.tick, len(ticks))
        part, step, each_round = ticks[tick]
        return part, rounds * each_round + step

    def progress(self) -> float:
        """From 0 to 1 through this phase, which always runs at least one tick."""
        phase, position, budget = self.phase, self.position, self.budget
        if position.abandoned:
            return 1.0
        if not phase.share:
            return self.rounds / phase.rounds
        # What an earlier phase left unspent goes to the later ones.
        share = phase.share / sum(later.share for later in self.phases[position.phase :])
        if budget.epochs:
            epochs = (budget.epochs - position.epochs_before) * share
            return min(1.0, self.rounds / max(1, round(epochs * phase.rounds_per_epoch)))
        if budget.minutes:
            allowed = max(1e-9, (60 * budget.minutes - position.seconds_before) * share)
            spent = min(position.tick, (position.seconds - position.seconds_before) / allowed)
            spent = max(spent, phase.capped * self.rounds / phase.rounds)
        else:
            spent = self.rounds / phase.rounds
        return min(1.0, max(spent, self.rounds / (position.horizon or math.inf)))

    def overall_progress(self) -> float:
        shares = [phase.share or 1e-9 for phase in self.phases]
        done = sum(shares[: self.position.phase]) + shares[self.position.phase] * self.progress()
        return done / sum(shares)

    def annealing(self, progress: float) -> float:
        """The factor on an annealed learning rate."""
        warm_up = max((self.rounds + 1) / _WARM_UP_ROUNDS, 10 * progress)
        return min(1.0, warm_up, (1 - progress) / (1 - _STEADY_SHARE))

    def wind_down(self) -> None:
        """Go straight to the part of the phase in which an annealed rate falls."""
        if self.position.horizon is None:
            self.position.horizon = math.ceil(self.rounds / _STEADY_SHARE)

    def share_among(self, processes: int) -> None:
        """Keep the progress so far, though a round now reads another number of batches."""
        position, factor = self.position, self.position.processes / processes
        if factor != 1 and self.phase.share:
            position.tick = math.ceil(self.rounds * factor) * len(self._ticks[position.phase])
            position.horizon = position.horizon and math.ceil(position.horizon * factor)
        position.processes = processes

    def next_phase(self) -> None:
        position = self.position
        if self.phase.share:
            position.epochs_before += self.rounds / self.phase.rounds_per_epoch
        position.phase += 1
        position.seconds_before = position.seconds
        position.tick = position.stalls = 0
        position.horizon = position.best = None
        position.abandoned = False


def _ticks(phase: Phase) -> list[tuple[Steps | Action, int, int]]:
    """Each tick's part, how often that has run in the round so far, and in the whole round."""
    parts = [p for p in phase.parts for _ in range(p.count if isinstance(p, Steps) else 1)]
    totals, steps = Counter(map(id, parts)), defaultdict[int, Iterator[int]](count)
    return [(part, next(steps[id(part)]), totals[id(part)]) for part in parts]
