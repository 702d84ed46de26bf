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
