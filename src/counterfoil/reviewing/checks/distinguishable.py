"""Can a fresh classifier tell the samples from real text, and what gives them away?"""

from counterfoil.corpus.texts import counted
from counterfoil.metrics.telling_apart import tell_apart
from counterfoil.metrics.word_order import WordOrder
from counterfoil.reviewing.estimates import CHANCE, Estimate, share
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation

_NOTABLE = 0.1  # Standard deviations between the sides that make a trait worth naming.


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    """The classifier sees word ids, so case and spacing cannot decide it."""
    if reason := evidence.too_little(samples):
        return reason
    telling = tell_apart(samples.drawn.words, evidence.real.words, evidence.once(_word_order))
    figure = Figure(
        "Accuracy at telling them from real text",
        share(telling.correct),
        evidence.once(_real_accuracy),
        "A simple classifier tells samples from real text {value} of the time, where guessing "
        "gets 50%: see what gives them away before using them in place of real text.",
        fails_at=0.25,
        expected=CHANCE,
    )
    traits = sorted(telling.traits.items(), key=lambda trait: -abs(trait[1]))
    clues = {"Points to a sample": telling.first_clues, "Points to real text": telling.second_clues}
    examples = [Example.listing(label, found) for label, found in clues.items() if found]
    for label, sign in (("The samples have more", 1), ("The samples have fewer", -1)):
        if names := [name for name, gap in traits if sign * gap > _NOTABLE]:
            examples.append(Example(label, "; ".join(names)))
    size = min(len(samples.drawn), len(evidence.real))
    return Observation(
        [figure],
        "A simple classifier does no better than guessing at telling samples from real text.",
        f"Logistic regression on words, word pairs, length and word order, fitted to half of "
        f"{counted(size, 'sample')} and {evidence.describe(size)}, and tested on the other half. "
        "The figure for real text sets one part of it against another.",
        examples,
    )


def _word_order(evidence: Evidence) -> WordOrder:
    return WordOrder(evidence.reference.words)


def _real_accuracy(evidence: Evidence) -> Estimate:
    halves = evidence.real[::2].words, evidence.real[1::2].words
    return share(tell_apart(*halves, evidence.once(_word_order)).correct)


CHECK = Check(
    "distinguishable",
    "Do they pass for real text?",
    "can be told from real text",
    observe,
)
