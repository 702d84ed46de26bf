"""Labels as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from counterfoil.corpus.batches import Integers
from counterfoil.corpus.texts import Corpus, fold
from counterfoil.errors import CounterfoilError


@dataclass(frozen=True)
class LabelSet:
    """The values of each label column, numbered from 1 across all columns. 0 means not given."""

    columns: dict[str, list[str]]

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        values = {name: sorted(set(filter(None, cells))) for name, cells in corpus.labels.items()}
        return cls({name: found for name, found in values.items() if found})

    def __len__(self) -> int:
        return len(self._ids)

    @cached_property
    def _ids(self) -> dict[tuple[str, str | None], int]:
        pairs = [(name, value) for name, values in self.columns.items() for value in values]
        return {pair: number for number, pair in enumerate(pairs, start=1)}

    def encode(self, corpus: Corpus) -> Integers:
        """The ids of a corpus's labels: [texts, columns]."""
        ids = np.zeros((len(corpus), len(self.columns)), np.int64)
        for column, name in enumerate(self.columns):
            if cells := corpus.labels.get(name):
                ids[:, column] = [self._ids.get((name, cell), 0) for cell in cells]
        return ids

    def parse(self, labels: Sequence[str]) -> Integers:
        """The ids, [columns], of labels written as `VALUE` or `COLUMN=VALUE` in any case."""
        ids = dict.fromkeys(self.columns, 0)
        for label in labels:
            matches = self.matching(label)
            if len(matches) != 1:
                problem = "is in several columns" if matches else "is not one of this run's"
                raise CounterfoilError(f"the label {label!r} {problem}. Use one of: {self}")
            name, number = matches[0]
            if ids[name] not in (0, number):
                raise CounterfoilError(f"a text has one label for {name!r}. Give only one")
            ids[name] = number
        return np.array(list(ids.values()), np.int64)

    def matching(self, label: str) -> list[tuple[str, int]]:
        """The column and id of each label that this could mean."""
        return [
            (name, number)
            for (name, value), number in self._ids.items()
            if fold(label) in (fold(f"{value}"), fold(f"{name}={value}"))
        ]

    def spell(self, number: int) -> tuple[str, str]:
        """An id's column and value."""
        name, value = list(self._ids)[number - 1]
        return name, f"{value}"

    def __str__(self) -> str:
        several = len(self.columns) > 1
        return ", ".join(f"{name}={value}" if several else f"{value}" for name, value in self._ids)


def genuineness(corpus: Corpus, positive: Sequence[str]) -> list[bool | None]:
    """Whether each text has one of the `positive` labels, or None if it lacks their column."""
    labels = LabelSet.of(corpus)
    found = [labels.spell(number) for label in positive for _, number in labels.matching(label)]
    column = found[0][0] if found else next(iter(labels.columns), "")
    values = {value for name, value in found if name == column}
    return [
        cell in values if cell else None for cell in corpus.labels.get(column, [""] * len(corpus))
    ]


def check_positive(corpus: Corpus, positive: Sequence[str]) -> None:
    """Refuse labels that do not part the corpus into genuine texts and others."""
    labels = LabelSet.of(corpus)
    if labels and not positive:
        raise CounterfoilError(
            f"the texts have labels ({labels!s:.200}). Name the genuine ones with --positive, or "
            "take all the texts as genuine with --label-column none"
        )
    if positive and not labels:
        raise CounterfoilError(
            "--positive needs labels. Give --label-column, or each file as LABEL=FILE"
        )
    if len({labels.spell(int(labels.parse([label]).max()))[0] for label in positive}) > 1:
        raise CounterfoilError("the labels of --positive must all be of one column")
    if positive and False not in genuineness(corpus, positive):
        raise CounterfoilError("every labelled text is --positive. Give some that are not genuine")
