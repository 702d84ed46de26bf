"""What a rewriter is asked to do: which texts, and which label each should get."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from counterfoil.corpus.labels import LabelSet
from counterfoil.corpus.texts import Corpus
from counterfoil.errors import CounterfoilError
from counterfoil.runs.run import Run

_TEST_TEXTS = 500


@dataclass(frozen=True, eq=False)
class Assignment:
    sources: Sequence[str]
    column: str
    targets: Sequence[str]  # A value of that column for each source.
    references: Sequence[Sequence[str]] = ()  # Each set has a person's rewrite of each source.

    @classmethod
    def given(
        cls, sources: Sequence[str], to: str, references: Sequence[Sequence[str]], train: Corpus
    ) -> Self:
        column, value = _find(to, train)
        for each in references:
            if len(each) != len(sources):
                raise CounterfoilError(
                    f"--references has {len(each):,} lines and --source has {len(sources):,}. "
                    "Give one for each, in the same order."
                )
        return cls(sources, column, [value] * len(sources), references)

    @classmethod
    def held_out(cls, test: Corpus, to: str | None, train: Corpus, seed: int) -> Self:
        """Test texts, each to a label that it lacks: `to`, or else one of the first column's."""
        columns, random = LabelSet.of(train).columns, np.random.default_rng(seed)
        column, value = (
            _find(to, train) if to else (max(columns, key=lambda c: len(columns[c]) > 1), "")
        )
        own, sources, targets = test.labels.get(column, [None] * len(test)), list[str](), []
        any_labelled = any(own)
        for row in random.permutation(len(test)):
            others = [each for each in ([value] if value else columns[column]) if each != own[row]]
            if others and (own[row] or not any_labelled) and len(sources) < _TEST_TEXTS:
                sources.append(test.texts[row])
                targets.append(others[random.integers(len(others))])
        return cls(sources, column, targets)

    def done_by(self, run: Run, strength: float = 1.0) -> list[str]:
        found = list(self.sources)
        for target in dict.fromkeys(self.targets):
            rows = [row for row, each in enumerate(self.targets) if each == target]
            to = f"{self.column}={target}" if self.column in run.labels.columns else target
            texts = run.transfer([found[row] for row in rows], to, strength=strength)
            for row, text in zip(rows, texts, strict=True):
                found[row] = text
        return found


def _find(label: str, train: Corpus) -> tuple[str, str]:
    labels = LabelSet.of(train)
    if not labels:
        raise CounterfoilError(
            "Judging rewrites needs labelled text. Give --train a table with --label-column, "
            "or once for each label as LABEL=FILE."
        )
    return labels.spell(int(labels.parse([label]).max()))
