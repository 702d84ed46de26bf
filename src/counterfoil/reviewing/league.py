"""The runs of a review side by side, by method, with the spread over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from counterfoil.reviewing.findings import Finding
from counterfoil.runs.run import Run


@dataclass(frozen=True)
class Spread:
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Entry:
    """Runs that differ only in their seed."""

    name: str
    seeds: list[int]
    figures: dict[str, Spread]
    weights: list[str]  # Where each run's weights come from.


def league(subjects: Sequence[tuple[str, Run, list[Finding]]]) -> list[Entry]:
    """An entry for each recipe, from each run's name, the run and the findings to compare."""
    recipes: dict[str, list[tuple[str, Run, list[Finding]]]] = {}
    for subject in subjects:
        recipes.setdefault(recipe_of(subject[1]), []).append(subject)
    entries = []
    for group in recipes.values():
        names, runs, findings = zip(*group, strict=True)
        rows = list(map(_figures, runs, findings))
        columns = {name: [row[name] for row in rows if name in row] for row in rows for name in row}
        entries.append(
            Entry(
                runs[0].record.method if len(runs) > 1 else names[0],
                [run.record.seed for run in runs],
                {name: Spread(float(np.mean(v)), min(v), max(v)) for name, v in columns.items()},
                [run.summary.weights.describe() if run.summary else "unfinished" for run in runs],
            )
        )
    return entries


def recipe_of(run: Run) -> str:
    """Equal for runs that differ only in their seed."""
    return run.record.model_dump_json(exclude={"seed"})


def _figures(run: Run, findings: list[Finding]) -> dict[str, float]:
    figures = {}
    if summary := run.summary:
        figures["Seconds"] = summary.seconds
        if summary.test_bits_per_character is not None:
            figures["Test bits a character"] = summary.test_bits_per_character
    return figures | {f.name: f.value.value for finding in findings for f, _ in finding.figures}
