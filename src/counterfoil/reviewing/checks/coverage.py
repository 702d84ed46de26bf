"""Which words, lengths and kinds of sentence do the samples lack, and which do they overuse?

One half of the samples names the suspects. The other half is then compared with real text on
them, so that searching thousands of words cannot turn up a fault by luck.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from counterfoil.corpus.texts import counted
from counterfoil.metrics.copies import word_counts
from counterfoil.metrics.kinds import Kinds
from counterfoil.metrics.ngrams import Integers
from counterfoil.metrics.words import Words
from counterfoil.reviewing.distances import distance_figures
from counterfoil.reviewing.estimates import Estimate, ratio
from counterfoil.reviewing.evidence import DRAWN, Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation

_FACTOR = 1.5  # A suspect is this many times rarer or commoner than in real text...
_ERRORS = 2.5  # ...and by this many standard errors.
_LISTED = 10


@dataclass(frozen=True)
class Aspect:
    """A way to sort text into cells: by word, by length or by kind."""

    name: str
    whole: str  # What a share of it is a share of.
    fails_at: float
    count: Callable[[Words], csr_array]  # [texts, cells]
    spell: Callable[[int], str]
    remedy: str = "sample at a higher temperature, or check what the generator was trained on."


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    """For each aspect, the share of text in the cells that are lacking, and in those overused."""
    if reason := evidence.too_little(samples):
        return reason
    naming, testing = samples.drawn[::2], samples.drawn[1::2]
    reference = evidence.reference[:DRAWN]
    figures, examples = [], []
    for aspect in evidence.once(_aspects):
        tested, real = aspect.count(testing.words), aspect.count(evidence.real.words)
        seen, usual = (aspect.count(side.words).sum(axis=0) for side in (naming, reference))
        for lacking in (True, False):
            cells = _suspects(seen, usual) if lacking else _suspects(usual, seen)
            name = f"{aspect.name} {'lacking' if lacking else 'overused'}"
            listed = [aspect.spell(cell) for cell in cells[:_LISTED]]
            quoted = " and ".join(f"“{cell}”" for cell in listed[:2])
            figures.append(
                Figure(
                    f"{name} (share of {aspect.whole})",
                    _share_in(tested, cells),
                    _share_in(real, cells),
                    f"The samples {'are short of' if lacking else 'overuse'} some "
                    f"{aspect.name.lower()}, such as {quoted} ({{value}} of their {aspect.whole}; "
                    f"real text: {{real}}): {aspect.remedy}",
                    worse="lower" if lacking else "higher",
                    fails_at=aspect.fails_at,
                )
            )
            if listed:
                examples.append(Example.listing(name, listed))
    distances, remark = distance_figures(samples, evidence)
    method = (
        f"{counted(len(naming), 'sample')} chose what to count, and {len(testing):,} others were "
        f"compared with {evidence.describe(len(evidence.real))}. A kind is a cluster of real "
        f"sentences, named by its typical words. {remark}"
    )
    clear = "The samples cover the words, lengths and kinds of sentence in real text."
    return Observation(figures + distances, clear, method, examples)


def _suspects(rarer: Integers, commoner: Integers) -> Integers:
    """The cells with a clearly smaller share of the first counts, the clearest first."""
    totals = max(rarer.sum(), 1), max(commoner.sum(), 1)
    low, high = rarer / totals[0], commoner / totals[1]
    pooled = (rarer + commoner + 1) / sum(totals)
    errors = (high - low) / np.sqrt(pooled * (1 / totals[0] + 1 / totals[1]))
    cells = np.flatnonzero((high >= _FACTOR * low) & (errors >= _ERRORS))
    return cells[np.argsort(-errors[cells], kind="stable")]


def _share_in(counts: csr_array, cells: Integers) -> Estimate:
    return ratio(counts[:, cells].sum(axis=1), counts.sum(axis=1))


def _aspects(evidence: Evidence) -> list[Aspect]:
    reference = evidence.reference[:DRAWN].words
    kinds = Kinds(reference, evidence.seed)
    # Each band of lengths starts at an edge. The outer two hold what real text seldom reaches.
    quantiles = np.quantile(reference.lengths, np.linspace(0.01, 0.99, 12), method="lower")
    edges = np.unique([0, *quantiles, quantiles[-1] + 1])

    def count_kinds(words: Words) -> csr_array:
        return _one_hot(kinds.assign(words), len(kinds.names))

    def count_lengths(words: Words) -> csr_array:
        return _one_hot(np.searchsorted(edges, words.lengths, side="right") - 1, len(edges))

    def spell_band(band: int) -> str:
        if band + 1 == len(edges):
            return f"{edges[band]} words or more"
        low, high = edges[band], edges[band + 1] - 1
        return counted(low, "word") if low == high else f"{low} to {high} words"

    return [
        Aspect("Kinds of sentence", "sentences", 0.15, count_kinds, kinds.names.__getitem__),
        Aspect(
            "Lengths",
            "sentences",
            0.2,
            count_lengths,
            spell_band,
            "check the length limit, or train for longer.",
        ),
        Aspect("Words", "words", 0.1, word_counts, reference.vocabulary.__getitem__),
    ]


def _one_hot(cells: Integers, count: int) -> csr_array:
    return csr_array(np.eye(count))[cells]


CHECK = Check(
    "coverage",
    "Do they cover what real text covers?",
    "cover the real text unevenly",
    observe,
)
