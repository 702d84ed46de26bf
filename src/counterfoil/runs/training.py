"""Start a run, or check that a request to resume one is the same run."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from counterfoil.corpus.reading import Source, read_corpus
from counterfoil.corpus.splits import Splits, split_corpus
from counterfoil.corpus.texts import Corpus
from counterfoil.errors import CounterfoilError
from counterfoil.networks.hardware import Hardware
from counterfoil.runs.folder import Folder
from counterfoil.runs.recipe import Recipe
from counterfoil.runs.run import Run
from counterfoil.runs.session import Progress, fit
from counterfoil.runs.stored import digests
from counterfoil.settings import flatten
from counterfoil.training.schedule import Budget
from counterfoil.training.team import Team


def train(
    corpus: Source | Splits | None,
    out: str | os.PathLike[str],
    *,
    method: str | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    valid: Source | None = None,
    test: Source | None = None,
    tokens: str | None = None,
    seed: int | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    positive: str | Sequence[str] = (),
    resume: bool = False,
    device: str | None = None,
    threads: int | None = None,
    distributed: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> Run:
    """Train a method on a corpus, into the folder `out`.

    A new run defaults to `mle`, the method's own tokens and seed 0. A resumed one takes whatever
    is not given from its folder, the corpus included, and refuses anything that differs but the
    budget. Ctrl-C or SIGTERM saves the run, and then raises `Interrupted`.

    With `distributed`, every process that torchrun started calls this, and the first one's
    arguments count. All must see the same `out`.
    """
    started = time.monotonic()
    folder, budget = Folder(Path(out)), Budget(minutes, epochs)
    if distributed and device in (None, "cuda") and torch.cuda.is_available():
        device = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    hardware = Hardware.choose(device)  # Refuse a wrong device before any work.
    team = Team.join(hardware.device) if distributed else Team()
    if team.rank:
        return _follow(folder, device, threads, team)
    record = folder.read_record() if resume and folder.holds_run() else None
    if record:
        folder.require_text()
        kind = folder.read_tokeniser().kind
        earlier = {**record.model_dump(), "tokens": "word" if kind == "folded" else kind}
        given = {"method": method, "seed": seed, "tokens": tokens}
        _refuse_changes(folder, earlier, {key: v for key, v in given.items() if v is not None})
        method = record.method
    else:
        folder.require_free()
    if positive:
        if method != "detector":
            raise CounterfoilError(
                "--positive names a detector's genuine class. Add --method detector"
            )
        settings = {**(settings or {}), "positive": positive}
    tokens = tokens or (None if record else usual_tokens(corpus))
    recipe = Recipe.of(method or "mle", tokens, preset, settings, seed or 0, budget)
    asked = recipe.resolve(record.settings if record else {})
    if not isinstance(corpus, Splits | None):
        corpus = read_splits(corpus, valid, test, asked.split_seed)

    if record:
        run = Run(folder, device, threads)
        _refuse_changes(folder, *(flatten(each.model_dump()) for each in (run.settings, asked)))
        stale = digests(corpus).items() - record.digests.items() if corpus else ()
        if stale or (corpus is None and (valid is not None or test is not None)):
            raise CounterfoilError(
                f"{folder.path} was trained on other texts or labels, so its vocabulary and "
                "splits would be stale. Give the same corpus or none, or choose another --out"
            )
        with folder.locked():
            if budget not in (Budget(), record.budget):
                run.record = record.model_copy(update={"budget": budget})
            elif run.summary and team.size == 1:
                return run
            team.leaders(run.record)
            return fit(run, started, progress, team)

    if corpus is None or not corpus.train:
        raise CounterfoilError("there is no text to train on. Give a corpus of at least one line")
    tokenising = recipe.prepare(corpus)
    with folder.locked():
        folder.require_free()  # Another process may have been quicker.
        folder.write_record(recipe.record(tokenising, folder.write_texts(corpus, tokenising)))
        run = Run(folder, device, threads)
        run.splits = corpus
        team.leaders(run.record)
        return fit(run, started, progress, team)


def _follow(folder: Folder, device: str | None, threads: int | None, team: Team) -> Run:
    """Wait until the leader has made the run, and then train it too."""
    record: Any = team.leaders(None)
    if not folder.holds_run() or folder.read_record().digests != record.digests:
        raise CounterfoilError(
            f"process {team.rank} does not find the run in {folder.path}. Give --out a folder "
            "that all the machines share"
        )
    run = Run(folder, device, threads)
    run.record = record  # Its budget may be newer than the folder's.
    return fit(run, time.monotonic(), None, team)


def usual_tokens(corpus: Source | Splits | None) -> str | None:
    """Words for the built-in `oracle`, as subwords would spell numbers that it does not have."""
    read = corpus.train if isinstance(corpus, Splits) else corpus
    names = [origin.name for origin in read.sources] if isinstance(read, Corpus) else [read]
    return "word" if all(isinstance(name, str) for name in names) and names == ["oracle"] else None


def read_splits(corpus: Source, valid: Source | None, test: Source | None, seed: int) -> Splits:
    """The corpus, with the held-out sides that are not given carved out of it."""
    given = [None if side is None else read_corpus(side) for side in (valid, test)]
    return split_corpus(read_corpus(corpus), seed=seed, valid=given[0], test=given[1])


def _refuse_changes(folder: Folder, earlier: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
    for name, value in asked.items():
        if value != earlier[name]:
            raise CounterfoilError(
                f"{folder.path} was started with {name} {earlier[name]}, not {value}. "
                "Resume it as it was, or choose another --out"
            )
