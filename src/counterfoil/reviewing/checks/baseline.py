"""Are the samples above, on or below the temperature curve of a plain language model?"""

from typing import NamedTuple

import numpy as np

from counterfoil.corpus.texts import counted
from counterfoil.reviewing import curves
from counterfoil.reviewing.estimates import exactly, repeated
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check, Figure, Observation
from counterfoil.reviewing.models import is_fair
from counterfoil.reviewing.subjects import draw_samples
from counterfoil.runs.run import Run

_COPIES = 0.05  # More exact copies than real text has twins, by this much, explain any lead.


class Gap(NamedTuple):
    name: str
    unit: str
    resolution: float  # The error of reading a curve between its temperatures.
    fails_at: float


_GAPS = {
    curves.BLEU: Gap("BLEU-4 at equal Self-BLEU", "", 0.002, 0.05),
    curves.LANGUAGE_MODELS: Gap("Reverse-LM score at equal LM score", " nats", 0.005, 0.25),
}


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    """The samples' lead over the curve in each plane, and the scores behind it."""
    if reason := curves.too_little(evidence, len(samples.drawn)):
        return reason
    if (baseline := evidence.models.mle) is None:
        return "A quick review trains no baseline. Leave out --quick, or add an mle run."
    scores = curves.curves_for(evidence, len(samples.drawn))
    point, sweep, count = scores.point(samples.drawn), scores.sweep(baseline), scores.size
    count *= curves.BLOCKS
    of_test, test_twins = evidence.test_copies(samples)
    of_train = np.mean(evidence.originals.exact(samples.keys) >= 0)
    if max(of_train - evidence.twins.value, of_test.value - test_twins.value) > _COPIES:
        above = "No better than mle: copies of real text explain the lead of {value} in "
    elif is_fair(baseline, samples.subject.run):
        above = "Above mle's temperature curve, by {value} in "
    else:
        above = "Not shown to beat mle, which had no fair chance, despite a lead of {value} in "

    figures = []
    for plane in scores.planes:
        gap = _GAPS[plane]
        lead, real_lead = (curves.gaps(each, sweep, plane) for each in (point, scores.real))
        # On small blocks a score can favour mle over real text. Then it shows no lead, and
        # a deficit counts only beyond that of real text.
        floor = min(0.0, real_lead.mean()) if real_lead is not None else 0.0
        if lead is not None:
            figures.append(
                Figure(
                    f"Lead over mle in {gap.name}",
                    repeated(lead, count),
                    None if real_lead is None else repeated(real_lead, count),
                    f"Below mle's temperature curve ({{value}}{gap.unit} in {gap.name}): a plain "
                    "language model is better at the same trade-off, so use that.",
                    worse="lower",
                    fails_at=gap.fails_at,
                    expected=exactly(floor, gap.resolution),
                    unit="lead",
                    if_better="" if floor else f"{above}{gap.name}.",
                )
            )
    if not figures:
        return "The samples lie beyond the ends of mle's curve, so there is no fair comparison."
    clear = "On mle's temperature curve: a tie with a plain language model."
    if samples.subject.run is baseline:
        clear, figures = "This run is the baseline.", []
    figures += [
        Figure(name, repeated(values, count), repeated(scores.real[name], count), unit="score")
        for name, values in point.items()
    ]
    if (run := samples.subject.run) and run.can("rewind"):
        figures += _before(run, scores, sweep, evidence)
    assert baseline.summary
    method = (
        f"{curves.BLOCKS} disjoint blocks of {counted(scores.size, 'sample')}, against as many "
        f"from mle at each of {len(curves.TEMPERATURES)} temperatures, scored on "
        f"{counted(len(scores.references), 'test sentence')}. Real text is training sentences. "
        f"That mle trained for {baseline.summary.seconds:.0f} seconds, and "
        f"{'converged' if baseline.summary.converged else 'had not converged'}."
    )
    return Observation(figures, clear, method)


def _before(
    run: Run, scores: curves.Curves, sweep: list[curves.Point], evidence: Evidence
) -> list[Figure]:
    """The same figures, for the weights with which its adversarial phase began."""
    count = scores.size * curves.BLOCKS
    point = scores.point(evidence.lexicon.encode(draw_samples(run.before, count, evidence.seed)))
    leads = {
        f"Lead over mle in {_GAPS[p].name}": curves.gaps(point, sweep, p) for p in scores.planes
    }
    return [
        Figure(
            f"{name}, before the game",
            repeated(values, count),
            unit="lead" if name in leads else "score",
        )
        for name, values in (leads | point).items()
        if values is not None
    ]


CHECK = Check(
    "baseline",
    "Do they match a plain language model?",
    "lose to a plain language model",
    observe,
)
