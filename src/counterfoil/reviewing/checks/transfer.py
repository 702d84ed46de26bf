"""Do rewrites take the wanted label, keep the rest, and still read well? (Mir et al. 2019)"""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from counterfoil.corpus.texts import counted
from counterfoil.reviewing import rewrites
from counterfoil.reviewing.estimates import Estimate, around, exactly, ratio, share
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation

_SHOWN = 8
_LEAST_SPAN = 0.2
"""Between copying and real text, without which the judge cannot show anything."""
_ALLOWED_NATS = 0.5
"""A word, above the sources': a rewrite is bound to be a little stranger than what it was."""


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    assignment, texts = samples.subject.assignment, samples.subject.rewrites
    if assignment is None:
        return "This is for rewrites. Give --source and --to."
    if not any(source.strip() for source in assignment.sources):
        return "There is no held-out text to rewrite. Give --source and --to."
    if (judge := evidence.whole.once(rewrites.judge_of, assignment.column)) is None:
        return f"A judge needs {rewrites.FEWEST_OF_A_LABEL} training texts of each of two labels."
    own, copy = (
        rewrites.score(side, assignment, judge, evidence) for side in (texts, assignment.sources)
    )
    span = judge.ceiling.value - copy.accuracy.value
    telling = span >= _LEAST_SPAN
    missed = (
        "Only {value} of the rewrites have the wanted label, where copying the input gives "
        f"{copy.accuracy.value:.1%}: raise the strength, or train for longer."
    )
    figures = [
        Figure(
            "Have the wanted label",
            own.accuracy,
            judge.ceiling,
            missed if telling else "",
            worse="lower",
            fails_at=span / 3,
            expected=exactly(copy.accuracy.value + 2 * span / 3),
        ),
        Figure(
            "BLEU to the source",
            own.to_source,
            meaning="The rewrites keep little of their sources (BLEU {value}), so they are new "
            "sentences: lower the strength, or use edit.",
            worse="lower",
            fails_at=0.15,
            expected=exactly(0.25),
        ),
        *_fluency(texts, assignment.sources, evidence),
        Figure("Left unchanged", share(np.array(texts, object) == np.array(assignment.sources))),
        *_with_references(own, ""),
        Figure("Copying the input: wanted label", copy.accuracy),
        Figure("Copying the input: BLEU to the source", copy.to_source),
        *_with_references(copy, "Copying the input: "),
    ]
    rows = np.random.default_rng(evidence.seed).permutation(len(texts))[:_SHOWN]
    examples = [
        Example("Source", assignment.sources[row], f"As {assignment.targets[row]}", texts[row])
        for row in rows
    ]
    method = (
        f"{counted(own.accuracy.size, 'rewrite')}. The judge is a linear classifier of the "
        f"training text's words and word pairs, which is right about {judge.ceiling.value:.0%} of "
        "real text. It can be fooled by a word that is out of place, so read the examples."
    )
    clear = (
        f"{own.accuracy.value:.1%} have the wanted label, at a BLEU to the source of "
        f"{own.to_source.value:.1%}. Copying the input gives {copy.accuracy.value:.1%}."
    )
    if not telling:
        clear += " That leaves the judge too little room, so the label was not tested."
    return Observation(figures, clear, method, examples)


def _with_references(scores: rewrites.Scores, lead: str) -> list[Figure]:
    if (bleu := scores.to_references) is None:
        return []
    accuracy = scores.accuracy
    mean = sqrt(accuracy.value * bleu.value)
    error = np.hypot(accuracy.error * bleu.value, bleu.error * accuracy.value) / max(2 * mean, 1e-3)
    return [
        Figure(f"{lead}BLEU to the references", bleu),
        Figure(
            f"{lead}G, the geometric mean of label and that BLEU", around(mean, error, bleu.size)
        ),
    ]


def _fluency(texts: Sequence[str], sources: Sequence[str], evidence: Evidence) -> list[Figure]:
    if (judge := evidence.models.judge) is None:
        return []

    def lm_score(side: Sequence[str]) -> Estimate:
        sentences = evidence.lexicon.encode(side)
        return ratio(judge.losses(sentences), sentences.words.lengths + 1)

    real = lm_score(sources)
    return [
        Figure(
            "LM score (nats a word), beside the sources'",
            lm_score(texts),
            real,
            "The rewrites read worse than their sources ({value} nats a word against {real}): "
            "lower the strength.",
            fails_at=_ALLOWED_NATS,
            expected=exactly(real.value + _ALLOWED_NATS),
            unit="score",
        )
    ]


CHECK = Check(
    "transfer",
    "Do rewrites take the label and keep the rest?",
    "miss their label, or spoil their source",
    observe,
    applies=lambda samples, _: samples.subject.assignment is not None,
)
