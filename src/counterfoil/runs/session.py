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

from counterfoil.corpus.batches import Sequences
from counterfoil.errors import CounterfoilWarning
from counterfoil.methods.base import Likelihood, Materials, Samples
from counterfoil.networks.layers import Store
from counterfoil.runs.folder import Provenance, Summary
from counterfoil.runs.run import Run
from counterfoil.training.alarm import collapsed_since
from counterfoil.training.loop import Loop

_SAVE_EVERY = 30.0
_REPORT_EVERY = 0.25
_PREVIEW_EVERY = 5.0
_VALIDATION_TOKENS = 50_000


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


def fit(
    run: Run, encoded: Sequences | None, started: float, report: Callable[[Progress], None] | None
) -> Run:
    """Train the run to the end of its budget. `encoded` spares tokenising its texts again."""
    on_gpu = run.hardware.device.type == "cuda"
    with torch.random.fork_rng([run.hardware.device] if on_gpu else []), _signals() as received:
        torch.manual_seed(run.record.seed)
        run.model = run.build().to(run.hardware.device)
        materials = _materials(run, encoded)
        checkpoint = run.folder.read_checkpoint()
        phases = run.model.phases(materials)
        with run.folder.reading("checkpoint.safetensors"):
            loop = Loop(
                run.model, materials.workspace, phases, run.record.budget, run.hardware, checkpoint
            )
        session = _Session(run, loop, report, received)
        loop.run(session.proceed, started)
        provenance = session.save()
    if not loop.position.finished:
        raise Interrupted(run, received[0])
    if provenance.collapsed_since is not None:
        message = f"training collapsed. The run keeps the weights of {provenance.describe()}"
        warnings.warn(message, CounterfoilWarning, stacklevel=3)
    run.model.load_state_dict(loop.weights())
    run.summary = _summary(run, loop, provenance)
    run.folder.write_summary(run.summary)
    return run


def _materials(run: Run, encoded: Sequences | None) -> Materials:
    train, limit = run.splits.train, run.settings.max_tokens
    encoded = encoded or run.tokeniser.encode(train.texts, run.labels.encode(train))
    unseen = set(run.unseen(run.splits.valid.texts))
    held_out = run.splits.valid.select(
        row for row, text in enumerate(run.splits.valid.texts) if text in unseen
    )
    valid = run.tokeniser.encode((held_out or train).texts, run.labels.encode(held_out or train))
    order = np.random.default_rng(0).permutation(len(valid))
    enough = np.searchsorted(np.minimum(valid.lengths[order], limit).cumsum(), _VALIDATION_TOKENS)
    return Materials(
        encoded.select(np.arange(len(encoded)), limit),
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
        self.save_every = _SAVE_EVERY

    def proceed(self) -> bool:
        position = self.loop.position
        if self.first is None:
            self.first = position.seconds, self.loop.schedule.overall_progress()
            self.run.folder.write_summary(None)
        if len(position.history) > self.records:
            self.records = len(position.history)
            self.run.folder.write_metrics(position)
        if self._due("save", self.save_every):
            self.save()
            # A pretrained model's checkpoint is over a gigabyte.
            self.save_every = max(_SAVE_EVERY, 30 * (time.monotonic() - self.last["save"]))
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
        folder.write_checkpoint(loop.checkpoint())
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
