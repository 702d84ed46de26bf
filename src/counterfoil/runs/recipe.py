"""What a user asks of a run, and what that comes to on a given corpus."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

from counterfoil.corpus.labels import LabelSet
from counterfoil.corpus.splits import Splits
from counterfoil.corpus.texts import Corpus
from counterfoil.corpus.tokenisers import Kind, Tokeniser
from counterfoil.errors import CounterfoilError
from counterfoil.methods.base import MethodSettings, Scale
from counterfoil.methods.registry import find_method
from counterfoil.runs.records import Record
from counterfoil.runs.stored import Tokenising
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

    def prepare(self, splits: Splits) -> Tokenising:
        """Check the corpus against what was asked, and learn its tokens."""
        settings = self.resolve({})
        find_method(self.method).check(settings, splits)
        labels_for(self.method, splits.train)
        tokeniser = Tokeniser.learn(splits.train.texts, self.tokens, settings.vocabulary)
        return Tokenising(splits.train, tokeniser, settings.max_tokens)

    def record(self, done: Tokenising, digests: dict[str, str]) -> Record:
        """With the settings suited to the corpus and the budget."""
        method, settings, train = find_method(self.method), self.resolve({}), done.corpus
        size, minutes, epochs = int(done.lengths.sum()), self.budget.minutes, self.budget.epochs
        affordable = epochs * size if epochs else minutes and minutes * _TOKENS_PER_MINUTE
        scale = Scale(len(train), size, done.tokeniser.size, affordable, settings)
        return Record(
            method=self.method,
            settings=self.resolve(method.suited_to(scale)).model_dump(mode="json"),
            asked=sorted(self.asked),
            seed=self.seed,
            budget=self.budget,
            labels=labels_for(self.method, train).columns,
            longest=min(settings.max_tokens, 2 * int(done.lengths.max())),
            read_texts=sum(origin.rows for origin in train.sources) or len(train),
            skipped_rows=sum(sum(origin.skipped.values()) for origin in train.sources),
            cut_texts=done.cut_texts,
            texts_with_unknowns=done.texts_with_unknowns,
            digests=digests,
        )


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
