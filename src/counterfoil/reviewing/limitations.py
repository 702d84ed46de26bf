"""The paragraph that says what a review does not show, written from its own facts."""

from collections.abc import Sequence

import numpy as np

from counterfoil.corpus.texts import counted
from counterfoil.reviewing.evidence import DRAWN, Evidence
from counterfoil.reviewing.findings import FEW
from counterfoil.reviewing.results import Assessment
from counterfoil.reviewing.subjects import Subject

_SHORT = 15  # Words. Much of what was claimed for text GANs was shown only on such sentences.


def limitations(
    subjects: Sequence[Assessment], given: Sequence[Subject], evidence: Evidence
) -> str:
    """Sizes, the nature of the real text, what was skipped, and what no check can see."""
    fewest, most = (extreme(subject.size for subject in subjects) for extreme in (min, max))
    sizes = counted(most, "sample") if fewest == most else f"{fewest:,} to {most:,} samples"
    lines = [f"This review rests on one set of {sizes} a generator; another run may differ."]
    if most > DRAWN:
        lines.append(f"Exact copies and duplicates aside, it looked at {DRAWN:,} of them at most.")
    if min(fewest, len(evidence.real) or FEW) < FEW:
        lines.append(f"With under {FEW} sentences a side, only gross faults can show.")
    if any(subject.assignment for subject in given):
        lines.append("A classifier and BLEU judged the rewrites, and neither knows what they mean.")
    if (real := evidence.real) and any(subject.sampled for subject in given):
        length = real.words.lengths.mean()
        lines.append(
            f"The samples were compared with {evidence.describe(len(real))}, of {length:.0f} words "
            f"on average and {len(np.unique(real.words.ids)):,} different words in all"
            + (", so nothing follows about longer text." if length < _SHORT else ".")
        )
    if evidence.test and not evidence.held_out:
        lines.append(
            "Training text stood in for the test text, which differs from it in wording or in how "
            "often it repeats it, except where a finding says otherwise."
        )
    if evidence.held_out < len(real):
        lines.append(
            "The generator has seen the training sentences, which favours one that memorises, in "
            "every check but copying."
        )
    if runs := [subject.run for subject in given if subject.run and subject.sampled]:
        seeds = counted(len({run.record.seed for run in runs}), "training seed")
        lines.append(f"Runs were sampled at temperature 1, without labels, and come from {seeds}.")
    if unfinished := [subject.name for subject in given if subject.run and not subject.run.summary]:
        lines.append(f"These runs are unfinished: {', '.join(unfinished)}.")
    if evidence.models.means.quick:
        lines.append("This is a quick review, with no neural judge and no reverse-LM score.")
    skipped = {f.check: None for s in subjects for f in s.findings if f.verdict == "skipped"}
    if skipped:
        lines.append(f"These checks were skipped for some subject: {', '.join(skipped)}.")
    voted = any(f.check == "people" and f.figures for s in subjects for f in s.findings)
    lines.append(
        "Every check is statistical and ignores case and spacing. None can tell whether a sentence "
        "is true, safe or useful, a paraphrase does not count as a copy, and "
        + ("the voters are unknown." if voted else "no person has rated the samples.")
    )
    return " ".join(lines)
