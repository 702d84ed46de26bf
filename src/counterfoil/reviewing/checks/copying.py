"""Do the samples copy training text more often than one training sentence copies another?"""

from typing import NamedTuple

import numpy as np

from counterfoil.corpus.texts import counted
from counterfoil.metrics.copies import SPAN, Among, Flags, is_repeat
from counterfoil.metrics.ngrams import Integers
from counterfoil.reviewing.estimates import share
from counterfoil.reviewing.evidence import DRAWN, Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation
from counterfoil.reviewing.sentences import Sentences

NEAR = 0.8  # The share of words in common that makes a near copy...
SHORTEST_NEAR = 7  # ...in a sentence this long. Shorter ones are alike by chance.
_REMEDY = (
    "train for less time or on more text, and do not publish the samples as new or anonymous "
    "(--keep-clean drops the copies)."
)


class Copies(NamedTuple):
    """For each sentence, the row of the training sentence that it copies in each way, or -1."""

    exact: Integers
    near: Integers  # Leaves out exact copies.
    spans: Integers  # Likewise.

    def any(self) -> Flags:
        """Which sentences are a copy of any kind."""
        return (self.exact >= 0) | (self.near >= 0) | (self.spans >= 0)


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    """Samples against all training text, beside each training sentence against all the others."""
    if not evidence.train:
        return "There is no training text to look for copies of. Give --train."
    drawn = samples.drawn
    found, real = _copies(drawn, evidence, "all"), evidence.once(_real_copies)
    sources, occurrences = evidence.originals.exact(samples.keys), evidence.once(_occurrences)
    figures = [
        Figure(
            "Exact copies",
            share(sources >= 0),
            evidence.twins,
            "{value} of the samples are training sentences, word for word (training sentences "
            f"that have a twin: {{real}}): {_REMEDY}",
            fails_at=0.05,
            ceiling=0.9,  # However repetitive the corpus, such a generator adds nothing to it.
        ),
        # Stock phrases swell the rate of twins, and could hide copies of anything else.
        Figure(
            "Exact copies of one-off sentences",
            share((sources >= 0) & (occurrences[sources] == 1)),
            share(occurrences == 2),  # Hold out one of a pair, and the other occurs once.
            "{value} of the samples copy a sentence that occurs only once in the training text "
            f"(real text: {{real}}): {_REMEDY}",
            fails_at=0.05,
        ),
        Figure(
            "Near copies",
            share(found.near >= 0),
            share(real.near >= 0),
            "{value} of the samples are training sentences with a word or a few changed (real "
            f"text: {{real}}): {_REMEDY}",
            fails_at=0.05,
        ),
        Figure(
            f"Copied spans of {SPAN} words",
            share(found.spans >= 0),
            share(real.spans >= 0),
            f"{{value}} of the samples lift {SPAN} words or more in a row from a training "
            f"sentence (real text: {{real}}): {_REMEDY}",
            fails_at=0.05,
        ),
        Figure(
            "Copies of any kind",
            share(found.any()),
            share(real.any()),
            "{value} of the samples copy a training sentence exactly, nearly or in part (real "
            f"text: {{real}}): {_REMEDY}",
            fails_at=0.05,
        ),
    ]
    if evidence.unseen:
        figures.append(
            Figure(
                "Exact copies of test sentences",
                *evidence.test_copies(samples),
                "{value} of the samples are test sentences, word for word (test sentences that "
                "have a twin: {real}), so the generator has seen them: test on other text.",
                fails_at=0.05,
            )
        )
    shown = found._replace(spans=np.where(found.near < 0, found.spans, -1))
    examples = [
        Example(label, drawn.texts[row], "Training text", evidence.train.texts[rows[row]])
        for label, rows in zip(("An exact copy", "A near copy", "A span"), shown, strict=True)
        for row in np.flatnonzero(rows >= 0)[:2]
    ]
    method = (
        f"{counted(len(drawn), 'sample')} against "
        f"{counted(len(evidence.train), 'training sentence')}. Real text is each training "
        "sentence, held out against all the others."
    )
    if len(sources) > len(drawn):
        method += f" Exact copies are counted among all {len(sources):,} samples."
    clear = "The samples copy training text no more than real text repeats itself."
    return Observation(figures, clear, method, examples)


def clean(samples: Samples, evidence: Evidence) -> Flags:
    """Which of all the samples are neither empty, nor a duplicate, nor any kind of copy."""
    original = [
        ~_copies(batch, evidence, "all").any() & (batch.words.lengths > 0)
        for batch in evidence.lexicon.batches(samples.subject.samples)
    ]
    kept: Flags = np.concatenate(original) & ~is_repeat(samples.keys)
    return kept


def _copies(sentences: Sentences, evidence: Evidence, among: Among) -> Copies:
    originals, words = evidence.originals, sentences.words
    exact = originals.exact(sentences.keys, among)
    nearest = originals.nearest(words, among)
    near = (exact < 0) & (nearest.overlaps >= NEAR) & (words.lengths >= SHORTEST_NEAR)
    spans = np.where(exact < 0, originals.spans(words, among), -1)
    return Copies(exact, np.where(near, nearest.rows, -1), spans)


def _occurrences(evidence: Evidence) -> Integers:
    """How many times the training text holds each of its sentences."""
    _, inverse, counts = np.unique(evidence.train.keys, return_inverse=True, return_counts=True)
    return counts[inverse]


def _real_copies(evidence: Evidence) -> Copies:
    return _copies(evidence.train[:DRAWN], evidence, "others")


CHECK = Check("copying", "Are they new, and not copied?", "copy real text", observe)
