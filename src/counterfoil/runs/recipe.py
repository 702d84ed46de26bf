"""What a user asks of a run, and what that comes to on a given corpus."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from counterfoil.corpus.batches import Sequences
from counterfoil.corpus.labels import LabelSet
from counterfoil.corpus.splits import Splits
from counterfoil.corpus.texts import Corpus
from counterfoil.corpus.tokenisers import Kind, Tokeniser
from counterfoil.errors import CounterfoilError
from counterfoil.methods.base import MethodSettings, Scale
from counterfoil.methods.registry import find_method
from counterfoil.runs.folder import Record, digests
from counterfoil.settings import flatten
from counterfoil.training.schedule import Budget

_KINDS = ("bpe", "word", "char")
_TOKENS_PER_MINUTE = 3e6
"""A nominal rate, so that the settings chosen for a budget do not depend on the machine."""


@dataclass(frozen=True)
class Recipe:
    method: str
    tokens: Kind
    asked: dict[str, Any]  # The preset's settings and then the user's, under dotted keys.
    seed: int
    budget: Budget

    @classmethod
    def of(
        cls,
        method: str,
        tokens: str | None,
        preset: str | None,
        settings: Mapping[str, Any] | None,
        seed: int,
        budget: Budget,
    ) -> Self:
        """Check what was asked, and fill in the method's own tokens."""
        found = find_method(method)
        kinds = {"word": "folded"} if found.tokens == "folded" else {kind: kind for kind in _KINDS}
        if tokens not in (None, *kinds):
            raise CounterfoilError(f"{method} has no {tokens!r} tokens. Use: {', '.join(kinds)}")
        if preset not in (None, "paper"):
            raise CounterfoilError(f"there is no preset {preset!r}. Use: paper")
        if not 0 <= seed < 2**32:
            raise CounterfoilError(f"the seed must be from 0 to {2**32 - 1}, not {seed}")
        asked = flatten(found.paper_preset if preset else {}) | flatten(settings or {})
        return cls(
            method, cast(Kind, kinds[tokens]) if tokens else found.tokens, asked, seed, budget
        )

    def resolve(self, defaults: Mapping[str, Any]) -> MethodSettings:
        """What was asked, laid over these changes to the method's defaults."""
        return find_method(self.method).settings_type.resolve(defaults, self.asked)

    def apply(self, splits: Splits) -> tuple[Record, Tokeniser, Sequences]:
        """Learn the tokens, and suit the settings to the corpus and the budget."""
        method, settings, train = find_method(self.method), self.resolve({}), splits.train
        method.check(settings, splits)
        labels = labels_for(self.method, train)
        tokeniser = Tokeniser.learn(train.texts, self.tokens, settings.vocabulary)
        encoded = tokeniser.encode(train.texts, labels.encode(train))
        size = int(np.minimum(encoded.lengths, settings.max_tokens).sum())
        minutes, epochs = self.budget.minutes, self.budget.epochs
        affordable = epochs * size if epochs else minutes and minutes * _TOKENS_PER_MINUTE
        suited = method.suited_to(Scale(len(encoded), size, tokeniser.size, affordable, settings))
        highest = np.maximum.reduceat(encoded.tokens, encoded.starts)
        record = Record(
            method=self.method,
            settings=self.resolve(suited).model_dump(mode="json"),
            asked=sorted(self.asked),
            seed=self.seed,
            budget=self.budget,
            labels=labels.columns,
            longest=min(settings.max_tokens, 2 * int(encoded.lengths.max())),
            read_texts=sum(origin.rows for origin in train.sources) or len(train),
            skipped_rows=sum(sum(origin.skipped.values()) for origin in train.sources),
            cut_texts=int(np.count_nonzero(encoded.lengths > settings.max_tokens)),
            texts_with_unknowns=int(np.count_nonzero(highest >= tokeniser.size)),
            digests=digests(splits),
        )
        return record, tokeniser, encoded


def labels_for(name: str, train: Corpus) -> LabelSet:
    """Those that the method of this name learns."""
    method = find_method(name)
    labels = LabelSet.of(train) if method.conditional else LabelSet({})
    if method.needs_labels and max(map(len, labels.columns.values()), default=0) < 2:
        raise CounterfoilError(
            f"{name} needs training texts with two or more labels. Give --label-column, "
            "--label-words, or each file as LABEL=FILE"
        )
    return labels
