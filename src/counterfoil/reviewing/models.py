"""The models that a review trains for itself: two baselines and a judge."""

import json
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from counterfoil.corpus.pieces import words_of
from counterfoil.corpus.splits import Splits, split_corpus
from counterfoil.corpus.texts import Corpus
from counterfoil.grammar.grammars import Grammar
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.pretrained import Pretrained
from counterfoil.reviewing.sentences import Sentences
from counterfoil.runs.run import Run, load
from counterfoil.runs.session import Progress
from counterfoil.runs.stored import digests
from counterfoil.runs.training import train
from counterfoil.settings import flatten
from counterfoil.version import __version__

FEWEST_TO_LEARN = 200
"""Distinct sentences, below which no judge is trained."""
_JUDGE_SENTENCES = {"quick": 20_000, "full": 100_000}
_JUDGE_WORDS = 4e6  # That a neural judge reads in all its epochs: about a minute on two cores.
_UNBUDGETED_MINUTES = 5


@dataclass(frozen=True)
class Means:
    """What a review may use."""

    quick: bool = True
    encoder: str | None = None
    grammar: Grammar | None = None
    device: str | None = None
    threads: int | None = None
    progress: Callable[[Progress], None] | None = None
    detector: Run | None = None


@dataclass(frozen=True)
class Judge:
    """A language model of real text. It trains no generator, and picks no samples."""

    run: Run
    held_out: Sequence[str]

    def losses(self, sentences: Sentences) -> NDArray[np.float64]:
        """Nats for each sentence, its end included."""
        return -self.run.log_likelihood(sentences.plain())


class Models:
    """Trains each model when it is first needed. Neural ones are kept for later reviews."""

    def __init__(
        self, train: Sentences, test: Sentences, subjects: Sequence[Run | None], means: Means
    ):
        self.means, self._train, self._test, self._subjects = means, train, test, subjects
        hardware = Hardware.choose(means.device, threads=means.threads)
        self._encoder = Pretrained(means.encoder, "AutoModel", hardware) if means.encoder else None

    @cached_property
    def judge(self) -> Judge | None:
        """An n-gram model in a quick review and an LSTM in a full one, if there is enough text."""
        real = self._train or self._test
        # In an order that does not depend on the review's seed, so that the judge can be reused.
        rows = np.random.default_rng(0).permutation(
            sorted(range(len(real)), key=real.texts.__getitem__)
        )
        chosen = real.select(rows[: _JUDGE_SENTENCES["quick" if self.means.quick else "full"]])
        if len(chosen.distinct()) < FEWEST_TO_LEARN:
            return None
        splits = split_corpus(Corpus(chosen.plain()))
        untested = replace(splits, test=Corpus([]))
        if self.means.quick:
            return Judge(self._count(untested), splits.test.texts)
        return Judge(self._learn_briefly(untested, len(chosen.words.ids)), splits.test.texts)

    def of_texts(self, texts: Sequence[str]) -> dict[str, Run]:
        """An n-gram model of these texts, and in a full review an LSTM."""
        splits = split_corpus(Corpus(sorted(texts)), test=Corpus([]))
        found = {"n-gram": self._count(splits)}
        if not self.means.quick:
            found["LSTM"] = self._learn_briefly(splits, sum(len(words_of(t)) for t in texts))
        return found

    @cached_property
    def ngram(self) -> Run:
        """The `ngram` baseline: a subject, if one is that."""
        return next(iter(self._peers("ngram")), None) or self._count(self._splits)

    @cached_property
    def mle(self) -> Run | None:
        """The `mle` baseline: a subject that is fair to the others, or else one trained here."""
        peers = self._peers("mle")
        for peer in peers:
            # Alone, it has to be fair to anyone.
            others = [run for run in self._subjects if run is not peer] or [None]
            if all(is_fair(peer, run) for run in others):
                return peer
        if self.means.quick:
            return next(iter(peers), None)
        longest = max((run.summary.seconds / 60 for run in self._peers() if run.summary), default=0)
        minutes = math.ceil(longest) if longest > _UNBUDGETED_MINUTES else None
        return self._learn("baseline", self._splits, minutes=minutes)

    def features(self, sentences: Sentences) -> NDArray[np.float32]:
        """[sentences, features], from the named encoder or else the neural judge."""
        if self._encoder:
            return self._encoder.each(sentences.plain(), self._encoder.features)
        assert self.judge
        return self.judge.run.features(sentences.plain())

    @cached_property
    def _splits(self) -> Splits:
        """What a baseline learns from: the same as a subject, as far as that is known."""
        for splits in (run.splits for run in self._peers() if run.splits.valid):
            return Splits(Corpus(splits.train.texts), Corpus(splits.valid.texts), Corpus([]))
        return split_corpus(Corpus(sorted(self._train.texts)), test=Corpus([]))

    def _peers(self, method: str | None = None) -> list[Run]:
        """The subjects that are finished runs, of this method."""
        runs = [run for run in self._subjects if run and run.summary]
        return [run for run in runs if method in (None, run.record.method)]

    def _count(self, splits: Splits) -> Run:
        with TemporaryDirectory() as folder:
            return train(splits, folder, method="ngram", device=self.means.device)

    def _learn_briefly(self, splits: Splits, words: int) -> Run:
        epochs = int(np.clip(_JUDGE_WORDS / words, 1, 12))
        return self._learn("judge", splits, epochs=epochs, seed=7919)

    def _learn(self, role: str, splits: Splits, **options: Any) -> Run:
        """Train `mle`, or load it from the cache, which keeps weights and no text."""
        recipe = json.dumps([__version__, options, digests(splits)])
        cache = Path(os.environ.get("COUNTERFOIL_CACHE") or user_cache_path("counterfoil"))
        kept = cache / f"{role}-{sha256(recipe.encode()).hexdigest()[:24]}"
        hardware: dict[str, Any] = {"device": self.means.device, "threads": self.means.threads}

        def report(progress: Progress) -> None:
            if self.means.progress:
                self.means.progress(replace(progress, name=f"the review's {role}"))

        if not kept.exists():
            cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            with TemporaryDirectory() as work, TemporaryDirectory(dir=cache) as staging:
                run = train(splits, work, progress=report, **hardware, **options)
                run.export(Path(staging, "model"))
                if not kept.exists():  # Another review may have been quicker.
                    Path(staging, "model").rename(kept)
        return load(kept, **hardware)


def is_fair(baseline: Run, subject: Run | None) -> bool:
    """Whether beating the baseline counts for a subject, which is a file if it is None.

    The baseline has its default settings, or the subject's. And it converged, or it had the
    subject's epochs or training time.
    """
    asked, summary = baseline.record.asked, baseline.summary
    if subject is None or subject.summary is None or summary is None:
        return bool(summary and summary.converged and not asked)
    theirs, own = flatten(subject.record.settings), flatten(baseline.record.settings)
    if any(theirs.get(key, own[key]) != own[key] for key in asked):
        return False
    epochs = subject.record.budget.epochs
    same_epochs = epochs is not None and epochs == baseline.record.budget.epochs
    return summary.converged or same_epochs or summary.seconds >= 0.9 * subject.summary.seconds
