"""Do the samples repeat each other, or themselves, more than as much real text does?"""

from math import inf
from typing import NamedTuple

import numpy as np

from counterfoil.corpus.texts import counted
from counterfoil.metrics.copies import Flags, Originals, hash_ngrams, is_repeat, looped_share
from counterfoil.metrics.ngrams import Integers
from counterfoil.reviewing.estimates import share
from counterfoil.reviewing.evidence import COMPARED, FEWEST, Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation
from counterfoil.reviewing.sentences import Sentences

OPENING = 4  # Words.
_FEWEST_REAL = 50  # Fewer would cut the samples down to too few to show anything.
_REMEDY = "sample at a higher temperature, vary the prompts, or stop adversarial training sooner."


class Repetition(NamedTuple):
    """Which sentences repeat an earlier one in each way, and which loop."""

    duplicates: Flags
    near_duplicates: Flags
    templates: Flags
    openings: Flags
    loops: Flags
    nearest: Integers


# For each kind: its name, what it means, its effect size, and its ceiling without real text.
_KINDS = (
    ("Duplicates", "repeat an earlier one word for word", 0.10, 0.3),
    ("Near-duplicates", "share four fifths of their words with an earlier one", 0.10, 0.6),
    ("Templates", "share most of their words with an earlier one", 0.10, 0.95),
    ("Repeated openings", f"open with the same {OPENING} words as an earlier one", 0.20, 0.9),
    ("Loops", "go round in a loop of their own words", 0.05, 0.2),
)


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    """Repetition grows with the number of sentences, so both sides have the same number."""
    wanted = samples.drawn[:COMPARED]
    if len(wanted) < FEWEST:
        return f"This needs at least {FEWEST} samples."
    compared = len(evidence.pool) >= min(len(wanted), _FEWEST_REAL)
    drawn = wanted[: len(evidence.pool)] if compared else wanted
    size, found = len(drawn), _repetition(drawn)
    real = evidence.once(_real_repetition, size) if compared else None
    figures = [
        Figure(
            name,
            share(found[kind]),
            share(real[kind]) if real else None,
            f"{{value}} of the samples {meaning} (real text: {{real}}): {_REMEDY}",
            fails_at=fails_at,
            ceiling=inf if real else ceiling,
        )
        for kind, (name, meaning, fails_at, ceiling) in enumerate(_KINDS)
    ]
    if real and size < len(wanted) and real.duplicates.mean() < 0.01:
        # A small corpus that hardly repeats itself must not excuse what more samples show.
        name, value = f"Duplicates among {len(wanted):,}", share(is_repeat(wanted.keys))
        figures.append(Figure(name, value, meaning=figures[0].meaning, ceiling=0.5))
    if len(samples.keys) > len(wanted):
        name = f"Duplicates among all {len(samples.keys):,}"
        figures.append(Figure(name, share(is_repeat(samples.keys))))
    if real:
        clear = "The samples repeat themselves no more than real text does."
        method = f"{counted(size, 'sample')} against {evidence.describe(size)}."
    else:
        clear = "There is no gross repetition; a finer test needs real text (--train or --test)."
        method = f"{counted(size, 'sample')} against fixed limits, for want of real text."
    return Observation(figures, clear, method, _examples(samples, drawn, found))


def _repetition(sentences: Sentences) -> Repetition:
    words = sentences.words
    duplicates = is_repeat(sentences.keys)
    nearest = Originals(words).nearest(words, "earlier")
    hashes, rows = hash_ngrams(words, OPENING)
    rows, first = np.unique(rows, return_index=True)
    openings = np.zeros(len(words), np.bool_)
    openings[rows] = is_repeat(hashes[first])
    return Repetition(
        duplicates,
        duplicates | (nearest.overlaps >= 0.8),
        duplicates | (nearest.overlaps > 0.5),
        duplicates | openings,
        looped_share(words) >= 0.2,
        nearest.rows,
    )


def _real_repetition(evidence: Evidence, size: int) -> Repetition:
    return _repetition(evidence.pool[:size])


def _examples(samples: Samples, drawn: Sentences, found: Repetition) -> list[Example]:
    _, rows, counts = np.unique(samples.keys, return_index=True, return_counts=True)
    examples = [
        Example(f"Written {counts[index]:,} times", samples.subject.samples[rows[index]])
        for index in np.argsort(-counts, kind="stable")[:3]
        if counts[index] > 1
    ]
    for label, flags in (
        ("A near-duplicate", found.near_duplicates & ~found.duplicates),
        ("A template", found.templates & ~found.near_duplicates),
    ):
        examples += [
            Example(label, drawn.texts[row], "An earlier sample", drawn.texts[found.nearest[row]])
            for row in np.flatnonzero(flags)[-2:]
        ]
    return examples + [
        Example("A loop", drawn.texts[row]) for row in np.flatnonzero(found.loops)[:2]
    ]


CHECK = Check("collapse", "Are the samples as varied as real text?", "repeat themselves", observe)
