"""Train several methods on one split with one budget, and review them beside the baselines."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from counterfoil.corpus.reading import Source
from counterfoil.errors import CounterfoilError
from counterfoil.grammar.grammars import Grammar
from counterfoil.methods.registry import find_method
from counterfoil.reviewing.report import check_folder
from counterfoil.reviewing.results import Review
from counterfoil.reviewing.reviews import review
from counterfoil.runs.folder import Folder
from counterfoil.runs.recipe import Recipe, labels_for
from counterfoil.runs.session import Progress
from counterfoil.runs.training import read_splits, train, usual_tokens
from counterfoil.settings import flatten
from counterfoil.training.schedule import Budget

BASELINES = ("mle", "ngram")
DEFAULT_MINUTES = 2.0


def compare(
    corpus: Source,
    out: str | os.PathLike[str],
    *,
    methods: Sequence[str],
    seeds: int = 3,
    minutes: float | None = None,
    epochs: int | None = None,
    valid: Source | None = None,
    test: Source | None = None,
    tokens: str | None = None,
    seed: int = 0,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    source: Source | None = None,
    to: str | None = None,
    references: Sequence[Source] = (),
    quick: bool = False,
    encoder: str | None = None,
    grammar: Grammar | str | os.PathLike[str] | None = None,
    device: str | None = None,
    threads: int | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Review:
    """Train each method, `mle` and `ngram` into `out/runs`, and write their review to `out`.

    The budget is each run's. A setting goes to the methods that have it, and the preset to those
    that were asked for. Called again, it goes on from where it was stopped.
    """
    if seeds < 1:
        raise CounterfoilError(f"seeds must be 1 or more, not {seeds}")
    methods = [methods] if isinstance(methods, str) else methods
    if minutes is None and epochs is None:
        minutes = DEFAULT_MINUTES
    budget, names = Budget(minutes, epochs), list(dict.fromkeys([*methods, *BASELINES]))
    shared = _share_out(flatten(settings or {}), names)
    tokens = tokens or usual_tokens(corpus)
    check_folder(Path(out))
    if isinstance(grammar, str | os.PathLike):
        grammar = Grammar.read(grammar)
    plan: list[tuple[str, int, Folder]] = []
    for name in names:
        # Counting is not random, so a second seed of `ngram` would be the same model.
        count = 1 if name == "ngram" else seeds
        for each in range(seed, seed + count):
            folder = Folder(Path(out, "runs", f"{name}-seed{each}" if count > 1 else name))
            plan.append((name, each, folder))
    presets = {name: preset if name in methods else None for name in names}
    for name, each, folder in plan:
        recipe = Recipe.of(name, tokens, presets[name], shared[name], each, budget)
        if folder.holds_run():
            record, kind = folder.read_record(), folder.read_tokeniser().kind
            if (record.budget, record.asked, kind) != (budget, sorted(recipe.asked), recipe.tokens):
                raise CounterfoilError(
                    f"{folder.path} had another budget, tokens or settings, so the comparison "
                    "would be unfair. Give the same ones, or choose another --out"
                )
    split_seed = find_method("mle").settings_type.resolve(shared["mle"]).split_seed
    splits = read_splits(corpus, valid, test, split_seed)
    for name in names:
        labels_for(name, splits.train)
        method = find_method(name)
        method.check(method.settings_type.resolve(shared[name]), splits)

    def report(name: str, update: Progress) -> None:
        if progress:
            progress(replace(update, name=name))

    runs = [
        train(
            splits,
            folder.path,
            method=name,
            minutes=minutes,
            epochs=epochs,
            tokens=tokens,
            seed=each,
            preset=presets[name],
            settings=shared[name],
            resume=True,
            device=device,
            threads=threads,
            progress=partial(report, folder.path.name),
        )
        for name, each, folder in plan
    ]
    return review(
        *runs,
        out=out,
        source=source,
        to=to,
        references=references,
        seed=seed,
        quick=quick,
        encoder=encoder,
        grammar=grammar,
        device=device,
        threads=threads,
        progress=progress,
    )


def _share_out(settings: Mapping[str, Any], names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Each method's own settings. A wrong one is refused now, and not after hours of training."""
    kinds = {name: find_method(name).settings_type for name in names}
    known = {name: dict(kind.descriptions()) for name, kind in kinds.items()}
    unknown = [key for key in settings if not any(key in keys for keys in known.values())]
    shared = {
        name: {key: value for key, value in settings.items() if key in keys or key in unknown}
        for name, keys in known.items()
    }
    for name, kind in kinds.items():
        kind.resolve(shared[name])
    return shared
