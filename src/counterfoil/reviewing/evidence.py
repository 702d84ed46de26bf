"""The real text of a review, prepared once and shared by every subject and check."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from counterfoil.corpus.texts import Corpus, counted
from counterfoil.metrics.copies import Keys, Originals, is_repeat
from counterfoil.metrics.telling_apart import Telling, tell_apart, word_distance
from counterfoil.reviewing.estimates import CHANCE, Estimate, share
from counterfoil.reviewing.models import Means, Models
from counterfoil.reviewing.sentences import Lexicon, Sentences
from counterfoil.reviewing.subjects import Subject
from counterfoil.runs.run import Run

COMPARED = 5_000  # Sentences a side: enough to measure a share to about one point.
DRAWN = 10_000  # Samples that are looked at closely.
FEWEST = 8  # Sentences a side for a check that learns from one half and tests on the other.
_REFERENCE = 100_000
_UNLIKE = 0.01  # The significance level at which test text stops standing for training text.

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Samples:
    """A subject made ready for the checks."""

    subject: Subject
    drawn: Sentences  # Up to `DRAWN` of its samples in random order, so any first few are a draw.
    keys: Keys  # Of all its samples, in their own order.


class Evidence:
    """Training and test text, either of which may be empty, each in a seeded random order.

    Samples are compared with `real`: test text where that is fair, topped up with training text.
    Whatever must be learned first (kinds of sentence, word order) is learned from `reference`,
    the rest of the `pool`.
    """

    def __init__(
        self,
        train: Sequence[str],
        test: Sequence[str],
        seed: int = 0,
        runs: Sequence[Run | None] = (),
        means: Means | None = None,
        labelled: Corpus | None = None,
    ) -> None:
        self.seed, self.lexicon = seed, Lexicon()
        self.labelled = labelled or Corpus([])  # What a judge of labels may learn from.
        self.whole = self  # Also of what `facing` gives, for work that does not depend on `real`.
        both = self.lexicon.encode(
            self._draw(test, len(test), 1) + self._draw(train, len(train), 2)
        )
        self.test, self.train = both[: len(test)], both[len(test) :]
        self.originals = Originals(self.train.words)
        self.models = Models(self.train, self.test, runs, means or Means())
        if train and (self.shifted or self._repeats_unlike_train()):
            self._compare_with(self.train, held_out=0)
        else:
            self._compare_with(both, held_out=len(test))

    def facing(self, *subjects: Samples) -> "Evidence":
        """Where test and training text differ, the evidence of the one that the samples imitate."""
        if not self.shifted:
            return self
        size = min(len(self.test), len(self.train), COMPARED)
        test, train = self.test[:size].words, self.train[:size].words
        drawn = [samples.drawn.words for samples in subjects]
        like_test = all(word_distance(one, test) < word_distance(one, train) for one in drawn)
        return self._test_alone if like_test else self

    def prepare(self, subject: Subject) -> Samples:
        """Tokenise a subject, keeping only a hash of each sample beyond those drawn."""
        texts = subject.samples
        keys = np.concatenate([batch.keys for batch in self.lexicon.batches(texts)])
        return Samples(subject, self.lexicon.encode(self._draw(texts, DRAWN, 3)), keys)

    def once(self, work: Callable[..., Result], *arguments: Hashable) -> Result:
        """`work(self, *arguments)`, computed once a review however many subjects ask."""
        if (work, arguments) not in self._results:
            self._results[work, arguments] = work(self, *arguments)
        return cast(Result, self._results[work, arguments])

    def describe(self, size: int) -> str:
        """Where the first `size` sentences of `pool`, and so of `real`, come from."""
        held_out = min(size, self.held_out)
        parts = {"test sentence": held_out, "training sentence": size - held_out}
        return " and ".join(counted(count, noun) for noun, count in parts.items() if count)

    def too_little(self, samples: Samples) -> str | None:
        """Why samples cannot be compared with `real` by way of `reference`, if they cannot."""
        if not self.pool:
            return "There is no real text to compare with. Give --train or --test."
        if min(len(samples.drawn), int(np.sum(self.reference.words.lengths > 0))) < FEWEST:
            return f"This needs at least {FEWEST} samples and {2 * FEWEST} real sentences."
        return None

    @cached_property
    def shift(self) -> Telling | None:
        """A classifier's attempt to tell test from training text, if there is enough of both."""
        test, train = (side[:DRAWN].distinct()[:COMPARED] for side in (self.test, self.train))
        return tell_apart(test.words, train.words) if min(len(test), len(train)) >= FEWEST else None

    @cached_property
    def unseen(self) -> Sentences:
        """The test sentences that are not training sentences."""
        return self.test.select(np.flatnonzero(self.originals.exact(self.test.keys) < 0))

    def test_copies(self, samples: Samples) -> tuple[Estimate, Estimate]:
        """The share of samples that are `unseen` sentences, and of those that have a twin there."""
        keys = self.unseen.keys
        return share(np.isin(samples.keys, keys)), share(np.isin(keys, keys[is_repeat(keys)]))

    @cached_property
    def leakage(self) -> Estimate:
        """The share of test sentences that are also training sentences."""
        return share(self.originals.exact(self.test.keys) >= 0)

    @cached_property
    def twins(self) -> Estimate:
        """The share of training sentences that another one repeats: the leave-one-out rate."""
        return share(self.originals.exact(self.train.keys, "others") >= 0)

    @cached_property
    def shifted(self) -> bool:
        """Whether test text is significantly unlike training text."""
        return bool(self.shift and share(self.shift.correct).chance_of_exceeding(CHANCE) < _UNLIKE)

    @cached_property
    def _test_alone(self) -> "Evidence":
        other = copy(self)
        other._compare_with(self.test, held_out=len(self.test))
        return other

    def _compare_with(self, pool: Sentences, held_out: int) -> None:
        """Take real text from this pool, whose first `held_out` sentences are test text."""
        self.pool, self.held_out = pool[: COMPARED + _REFERENCE], held_out
        size = min(COMPARED, (len(pool) + 1) // 2)
        self.real, self.reference = self.pool[:size], self.pool[size:]
        self._results: dict[Hashable, Any] = {}

    def _repeats_unlike_train(self) -> bool:
        """Whether test text leaks, or was rid of the repeats that a faithful generator writes."""
        chance = self.leakage.chance_of_exceeding(self.twins)
        return abs(self.leakage.value - self.twins.value) > 0.02 and not 0.05 < chance < 0.95

    def _draw(self, texts: Sequence[str], count: int, stream: int) -> list[str]:
        rows = np.random.default_rng([self.seed, stream]).permutation(len(texts))[:count]
        return [texts[row] for row in rows]
