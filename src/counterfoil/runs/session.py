"""Drive the loop for one run: save it, report on it, and stop cleanly when told to."""

import math
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import torch

from counterfoil.errors import CounterfoilWarning
from counterfoil.methods.base import Likelihood, Materials, Samples
from counterfoil.networks.layers import Store
from counterfoil.runs.records import Provenance, Summary
from counterfoil.runs.run import Run
from counterfoil.training.alarm import collapsed_since
from counterfoil.training.loop import Loop
from counterfoil.training.team import Team, TeamBrokenError

_SAVE_EVERY = 30.0
_TRAINING_TO_SAVING = 30
_REPORT_EVERY = 0.25
_PREVIEW_EVERY = 5.0
_VALIDATION_TOKENS = 50_000
_VALIDATION_TEXTS = 50_000


@dataclass(frozen=True)
class Progress:
    """How training stands."""

    name: str
    phase: str
    fraction: float
    seconds: float
    seconds_left: float | None  # At most: a phase ends early when it stops gaining.
    figures: dict[str, float]
    samples: list[str]


class Interrupted(KeyboardInterrupt):
    """Training was stopped by a signal, and the run was saved."""

    def __init__(self, run: Run, signal_number: int) -> None:
        super().__init__(f"stopped, and saved {run.folder.path}")
        self.folder, self.signal_number = run.folder.path, signal_number


def fit(run: Run, started: float, report: Callable[[Progress], None] | None, team: Team) -> Run:
    """Train the run to the end of its budget. Only the team's leader writes to the folder."""
    on_gpu = run.hardware.device.type == "cuda"
    with torch.random.fork_rng([run.hardware.device] if on_gpu else []), _signals() as received:
        torch.manual_seed(run.record.seed)
        loop = _loop(run, team)
        session = _Session(run, loop, report, received)
        try:
            loop.run(session.proceed if not team.rank else lambda: not received, started)
        except TeamBrokenError:
            session.save()
            raise
        provenance = session.save()
    if not loop.position.finished:
        team.wait()  # torchrun would end the leader, if it saw another process go first.
        raise Interrupted(run, received[0] if received else signal.SIGTERM)
    run.model.load_state_dict(loop.weights())
    if not team.rank:
        if provenance.collapsed_since is not None:
            message = f"training collapsed. The run keeps the weights of {provenance.describe()}"
            warnings.warn(message, CounterfoilWarning, stacklevel=3)
        run.folder.write_summary(_summary(run, loop, provenance))
    run.summary = team.leaders(run.folder.read_summary())
    return run


def _loop(run: Run, team: Team) -> Loop:
    """Where the run's checkpoint left it, if it has one."""
    run.model, checkpoint = run.build(), run.folder.read_checkpoint()
    if checkpoint:  # Already, so that a pretrained model comes from the run and is not fetched.
        with run.folder.reading("checkpoint.safetensors"):
            run.model.load_state_dict(checkpoint.group("latest"))
    materials = _materials(run)
    phases = run.model.to(run.hardware.device).phases(materials)
    loop = Loop(run.model, materials.workspace, phases, run.record.budget, run.hardware, team)
    if checkpoint:
        with run.folder.reading("checkpoint.safetensors"):
            loop.restore(checkpoint)
    return loop


def _materials(run: Run) -> Materials:
    train, limit = run.splits.train, run.settings.max_tokens
    encoded = run.folder.read_tokens(run.record, run.tokeniser, run.labels.encode(train))
    held_out = run.splits.valid.select(np.flatnonzero(~run.knows(run.splits.valid.texts)))
    if run.splits.valid and not held_out:  # Right for a language so small that all of it is known.
        message = "every validation text is a training text, so weights that memorise will be kept"
        warnings.warn(message, CounterfoilWarning, stacklevel=5)
    watched = held_out or train.select(range(0, len(train), 1 + len(train) // _VALIDATION_TEXTS))
    valid = run.tokeniser.encode(watched.texts, run.labels.encode(watched))
    order = np.random.default_rng(0).permutation(len(valid))
    enough = np.searchsorted(np.minimum(valid.lengths[order], limit).cumsum(), _VALIDATION_TOKENS)
    return Materials(
        encoded,
        valid.select(order[: enough + 1], limit),
        run.hardware,
        run.record.seed,
        Store(),
        run.tokeniser,
        replace(run.splits, valid=held_out),
    )


class _Session:
    def __init__(
        self, run: Run, loop: Loop, report: Callable[[Progress], None] | None, received: list[int]
    ) -> None:
        self.run, self.loop, self.report, self.received = run, loop, report, received
        self.last = {"save": time.monotonic(), "report": -math.inf, "preview": -math.inf}
        self.first: tuple[float, float] | None = None  # Seconds and progress at the first tick.
        self.records = len(loop.position.history)
        self.samples: list[str] = []
        self.save_every = 0.0  # At once, so that the run opens whenever it is killed.

    def proceed(self) -> bool:
        position = self.loop.position
        if self.first is None:
            self.first = position.seconds, self.loop.schedule.overall_progress()
        if len(position.history) > self.records:
            self.records = len(position.history)
            self.run.folder.write_metrics(position)
        if self._due("save", self.save_every):
            self.save()
            # A pretrained model's checkpoint is over a gigabyte.
            slow = _TRAINING_TO_SAVING * (time.monotonic() - self.last["save"])
            self.save_every = max(min(1 + position.seconds, _SAVE_EVERY), slow)
        if self.report and self._due("report", _REPORT_EVERY):
            self.report(self._progress(*self.first))
        return not self.received

    def save(self) -> Provenance:
        loop, folder = self.loop, self.run.folder
        phase, best, rounds = loop.schedule.phase, loop.position.best, loop.schedule.rounds
        provenance = Provenance(
            phase=phase.name,
            round=int(best["round"]) if best else math.ceil(rounds),
            rounds=math.ceil(rounds),
            chosen_by=phase.validation.by if best and phase.validation else None,
            collapsed_since=collapsed_since(loop.schedule.records()),
        )
        if not loop.team.rank:
            folder.write_checkpoint(loop.checkpoint())
            folder.write_summary(None)
            folder.write_record(self.run.record)  # With any new budget.
            folder.write_weights(loop.weights(), provenance)
            folder.write_metrics(loop.position)
        return provenance

    def _due(self, task: str, interval: float) -> bool:
        if due := time.monotonic() - self.last[task] >= interval:
            self.last[task] = time.monotonic()
        return due

    def _progress(self, first_seconds: float, first_fraction: float) -> Progress:
        position, schedule = self.loop.position, self.loop.schedule
        fraction, left = schedule.overall_progress(), None
        if fraction > first_fraction:
            left = (position.seconds - first_seconds) * (1 - fraction) / (fraction - first_fraction)
        if minutes := schedule.budget.minutes:
            left = max(0, min(60 * minutes - position.seconds, left or math.inf))
        if (
            position.history
            and isinstance(self.run.model, Samples)
            and self._due("preview", _PREVIEW_EVERY)
        ):
            with warnings.catch_warnings(action="ignore", category=CounterfoilWarning):
                self.samples = self.run.sample(3, seed=len(position.history))
        latest = {key: value for record in position.history for key, value in record.items()}
        figures = {
            key: value
            for key, value in latest.items()
            if key not in ("round", "seconds") and not isinstance(value, str)
        }
        return Progress(
            self.run.record.method,
            schedule.phase.name,
            fraction,
            position.seconds,
            left,
            figures,
            self.samples,
        )


@contextmanager
def _signals() -> Iterator[list[int]]:
    """Note the first Ctrl-C or SIGTERM instead of obeying it. A second one is obeyed."""
    received: list[int] = []
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if in_main_thread else []
    earlier = {number: signal.getsignal(number) for number in numbers}

    def restore() -> None:
        for number, handler in earlier.items():
            signal.signal(number, handler)

    def note(number: int, _: object) -> None:
        received.append(number)
        restore()

    for number in numbers:
        signal.signal(number, note)
    try:
        yield received
    finally:
        restore()


def _summary(run: Run, loop: Loop, provenance: Provenance) -> Summary:
    nll = bits = None
    if (texts := run.unseen(run.splits.test.texts)) and isinstance(run.model, Likelihood):
        tokens = run.encode_tokens(texts)
        nats = -run.score_tokens(tokens).sum()
        nll = nats / len(tokens.tokens)
        spelling = 8 * run.tokeniser.unspelled_bytes(texts, tokens)
        bits = (nats / math.log(2) + spelling) / sum(len(text) + 1 for text in texts)
    watch = loop.schedule.phase.validation
    trained = [tensor for tensor in run.model.parameters() if tensor.requires_grad]
    counted = [tensor for tensor in run.model.buffers() if tensor.is_floating_point()]
    splits = {side: len(corpus) for side, corpus in vars(run.splits).items()}
    return Summary(
        method=run.record.method,
        sentences=sum(splits.values()),
        splits=splits,
        cut_texts=run.record.cut_texts,
        vocabulary=run.tokeniser.size,
        parameters=sum(tensor.numel() for tensor in trained or counted),
        seconds=loop.position.seconds,
        converged=bool(loop.position.horizon) if watch and watch.patience else None,
        test_overlap=len(run.splits.test) - len(texts),
        test_nll_per_token=nll,
        test_bits_per_character=bits,
        weights=provenance,
    )
