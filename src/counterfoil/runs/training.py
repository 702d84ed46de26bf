"""Start a run, or check that a request to resume one is the same run."""

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args

import numpy as np

from counterfoil.corpus.labels import LabelSet
from counterfoil.corpus.reading import Source, read_corpus
from counterfoil.corpus.splits import Splits, split_corpus
from counterfoil.corpus.tokenisers import Kind, Tokeniser
from counterfoil.errors import CounterfoilError
from counterfoil.methods.base import Method, Scale
from counterfoil.methods.registry import find_method
from counterfoil.networks.hardware import Hardware
from counterfoil.runs.folder import Folder, Record, digests
from counterfoil.runs.run import Run
from counterfoil.runs.session import Progress, fit
from counterfoil.settings import flatten
from counterfoil.training.schedule import Budget

_TOKENS_PER_MINUTE = 3e6
"""A nominal rate, so that the settings chosen for a budget do not depend on the machine."""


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
    resume: bool = False,
    device: str | None = None,
    threads: int | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Run:
    """Train a method on a corpus, into the folder `out`.

    A new run defaults to `mle`, subword tokens and seed 0. A resumed one takes whatever is not
    given from its folder, the corpus included, and refuses anything that differs but the budget.
    Ctrl-C or SIGTERM saves the run, and then raises `Interrupted`.
    """
    started = time.monotonic()
    folder, budget = Folder(Path(out)), Budget(minutes, epochs)
    if seed is not None and not 0 <= seed < 2**32:
        raise CounterfoilError(f"the seed must be from 0 to {2**32 - 1}, not {seed}")
    Hardware.choose(device)  # Refuse a wrong device before any work.
    record = folder.read_record() if resume and folder.holds_run() else None
    if record is None:
        folder.require_free()
    method_type = find_method(name := method or (record.method if record else "mle"))
    if record:
        earlier = {**record.model_dump(), "tokens": folder.read_tokeniser().kind}
        given = {"method": method, "seed": seed, "tokens": tokens}
        _refuse_changes(folder, earlier, {key: v for key, v in given.items() if v is not None})
    layers = [record.settings if record else {}, _preset(method_type, preset), settings or {}]
    asked = method_type.settings_type.resolve(*layers)
    splits = (
        corpus
        if isinstance(corpus, Splits | None)
        else read_splits(corpus, valid, test, asked.split_seed)
    )

    if record:
        _refuse_changes(folder, flatten(record.settings), flatten(asked.model_dump(mode="json")))
        if digests(splits) != record.digests if splits else valid or test:
            raise CounterfoilError(
                f"{folder.path} was trained on other texts or labels, so its vocabulary and "
                "splits would be stale. Give the same corpus or none, or choose another --out"
            )
        with folder.locked():
            if budget not in (Budget(), record.budget):
                folder.write_record(record.model_copy(update={"budget": budget}))
            return fit(Run(folder, device, threads), None, started, progress)

    if splits is None or not splits.train:
        raise CounterfoilError("there is no text to train on. Give a corpus of at least one line")
    labels = LabelSet.of(splits.train) if method_type.conditional else LabelSet({})
    tokeniser = Tokeniser.learn(splits.train.texts, _kind(tokens), asked.vocabulary)
    encoded = tokeniser.encode(splits.train.texts, labels.encode(splits.train))
    size = int(np.minimum(encoded.lengths, asked.max_tokens).sum())
    affordable = epochs * size if epochs else minutes and minutes * _TOKENS_PER_MINUTE
    suited = method_type.suited_to(Scale(len(encoded), size, tokeniser.size, affordable))
    record = Record(
        method=name,
        settings=method_type.settings_type.resolve(suited, *layers).model_dump(mode="json"),
        asked=sorted({key for layer in layers for key in flatten(layer)}),
        seed=seed or 0,
        budget=budget,
        labels=labels.columns,
        longest=min(asked.max_tokens, 2 * int(encoded.lengths.max())),
        read_texts=sum(origin.rows for origin in splits.train.sources) or len(splits.train),
        skipped_rows=sum(sum(origin.skipped.values()) for origin in splits.train.sources),
        texts_with_unknowns=int(
            np.sum(np.maximum.reduceat(encoded.tokens, encoded.starts) >= tokeniser.size)
        ),
        cut_texts=int(np.count_nonzero(encoded.lengths > asked.max_tokens)),
        digests=digests(splits),
    )
    with folder.locked():
        folder.require_free()  # Another process may have been quicker.
        folder.create(record, tokeniser, splits)
        run = Run(folder, device, threads)
        run.splits = splits
        return fit(run, encoded, started, progress)


def read_splits(corpus: Source, valid: Source | None, test: Source | None, seed: int) -> Splits:
    """The corpus, with the held-out sides that are not given carved out of it."""
    given = [None if side is None else read_corpus(side) for side in (valid, test)]
    return split_corpus(read_corpus(corpus), seed=seed, valid=given[0], test=given[1])


def _preset(method: type[Method], preset: str | None) -> Mapping[str, Any]:
    if preset not in (None, "paper"):
        raise CounterfoilError(f"there is no preset {preset!r}. Use: paper")
    return method.paper_preset if preset else {}


def _kind(tokens: str | None) -> Kind:
    kinds: tuple[Kind, ...] = get_args(Kind)
    for kind in kinds:
        if kind == (tokens or "bpe"):
            return kind
    raise CounterfoilError(f"there are no {tokens!r} tokens. Use: {', '.join(kinds)}")


def _refuse_changes(folder: Folder, earlier: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
    for name, value in asked.items():
        if value != earlier[name]:
            raise CounterfoilError(
                f"{folder.path} was started with {name} {earlier[name]}, not {value}. "
                "Resume it as it was, or choose another --out"
            )
