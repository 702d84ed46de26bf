"""The usual scores, for real text, for the subjects, and for three cheats that fool them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from counterfoil.metrics.bleu import bleu, self_bleu
from counterfoil.metrics.ngrams import distinct_shares
from counterfoil.metrics.telling_apart import word_distance
from counterfoil.metrics.words import Words
from counterfoil.reviewing.evidence import Evidence, Samples

REAL = "Real text"
GOOD_SENTENCES = 100
TOLERANCE = 0.02  # A cheat that comes this close to real text has fooled the metric.
# Each metric, and whether more of it is better.
METRICS = {
    "BLEU-4": True,
    "Self-BLEU-4": False,
    "Distinct-2": True,
    "Word distance": False,
    "Copies": False,
}


@dataclass(frozen=True)
class Row:
    """One set of texts and its scores. `fools` lists the metrics that take a cheat for good."""

    name: str
    role: Literal["real", "subject", "cheat"]
    scores: dict[str, float]
    fools: Sequence[str] = ()


@dataclass(frozen=True)
class Scoreboard:
    """Rows of `size` texts each, scored against `references` real sentences."""

    size: int
    references: int
    rows: list[Row]


def score_all(subjects: Sequence[Samples], evidence: Evidence) -> Scoreboard | str:
    """Score everything at one size, since most scores move with it, or say why not."""
    for samples in subjects:
        if reason := evidence.too_little(samples):
            return reason
    size = min(len(evidence.real), len(evidence.reference), *(len(s.drawn) for s in subjects))
    references = evidence.real.words

    def score(words: Words) -> dict[str, float]:
        values = [
            bleu(words, references)[4].mean(),
            self_bleu(words)[4].mean(),
            distinct_shares(words, 2)[2] or 0,
            word_distance(words, references),
        ]
        if evidence.train:
            values.append(np.mean(evidence.originals.exact(words.sentence_keys()) >= 0))
        return dict(zip(METRICS, map(float, values), strict=False))

    other = evidence.reference[:size].words
    real = score(other)
    if evidence.train:
        real["Copies"] = evidence.twins.value
    rows = [Row(REAL, "real", real)]
    rows += [Row(s.subject.name, "subject", score(s.drawn[:size].words)) for s in subjects]
    for name, words in _cheats(other, references, evidence).items():
        scores = score(words)
        behind = {m: (real[m] - scores[m]) * (1 if METRICS[m] else -1) for m in scores}
        rows.append(Row(name, "cheat", scores, [m for m in scores if behind[m] <= TOLERANCE]))
    return Scoreboard(size, len(references), rows)


def _cheats(real: Words, references: Words, evidence: Evidence) -> dict[str, Words]:
    """Three generators that learn nothing, made of real text other than the references."""
    size, cheats = len(real), {}
    if evidence.train:
        rows = np.arange(len(evidence.train))[-size:]
        cheats["Copy the training set"] = evidence.train.words.select(np.resize(rows, size))
    good = np.argsort(-bleu(real, references)[4], kind="stable")[: min(GOOD_SENTENCES, size // 2)]
    cheats[f"Repeat {len(good)} good sentences"] = real.select(np.resize(good, size))
    noise = np.random.default_rng(evidence.seed).random(len(real.ids))
    shuffled = real.ids[np.argsort(np.repeat(np.arange(size), real.lengths) + noise)]
    cheats["Shuffle words"] = Words(shuffled, real.offsets, real.vocabulary)
    return cheats
