"""How many of the samples does a detector take for forgeries?"""

from collections.abc import Sequence

import numpy as np

from counterfoil.corpus.texts import counted
from counterfoil.reviewing.estimates import mean, share
from counterfoil.reviewing.evidence import COMPARED, FEWEST, Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation

_SHOWN = 5


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    detector = evidence.models.means.detector
    assert detector
    if not samples.subject.sampled and not samples.subject.rewrites:
        return "This is for a subject that wrote text."
    # It would pass its own training text too easily.
    real: Sequence[str] = evidence.test.texts
    if detector.has_text:
        real = detector.unseen(evidence.pool.texts) or detector.splits.test.texts
    elif not real:
        return "An exported detector cannot say what it learned from. Give --test that it has not."
    real = real[:COMPARED]
    if len(real) < FEWEST:
        return f"This needs {FEWEST} real sentences that the detector has not learned from."
    texts = samples.drawn.texts[:COMPARED]
    own, theirs = (np.nan_to_num(detector.score(side)) for side in (texts, real))
    figures = [
        Figure(
            "Taken for forgeries",
            share(own < 0.5),
            share(theirs < 0.5),
            "The detector flags {value} of the samples, and {real} of real text: filter them with "
            "score --keep, or lower the temperature.",
            fails_at=0.25,
        ),
        Figure("Mean score", mean(own), mean(theirs), unit="score"),
    ]
    flagged = [texts[row] for row in np.flatnonzero(own < 0.5)[:_SHOWN]]
    examples = [
        Example(f"Suspect: {', '.join(each.word for each in suspects) or 'the whole'}", text)
        for text, (_, suspects) in zip(flagged, detector.explain(flagged), strict=True)
    ]
    method = (
        f"{counted(len(texts), 'sample')} against {counted(len(real), 'real sentence')} that the "
        "detector has not learned from. If it also filtered the samples, this shows nothing."
    )
    return Observation(figures, "The detector flags them no more than real text.", method, examples)


CHECK = Check(
    "wellformed",
    "Does a detector pass them?",
    "are ill-formed to a detector",
    observe,
    applies=lambda _, evidence: evidence.models.means.detector is not None,
)
