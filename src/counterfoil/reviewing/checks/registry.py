"""Every check, in the order of the report."""

from collections.abc import Sequence

from counterfoil.reviewing.checks import (
    baseline,
    collapse,
    copying,
    coverage,
    detection,
    distinguishable,
    exposure,
    fluency,
    grammar,
    latent,
    oracle,
    people,
    setup,
    spikiness,
    transfer,
    wellformed,
)
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check

CHECKS = (
    setup.CHECK,
    collapse.CHECK,
    copying.CHECK,
    coverage.CHECK,
    fluency.CHECK,
    distinguishable.CHECK,
    baseline.CHECK,
    people.CHECK,
    exposure.CHECK,
    oracle.CHECK,
    spikiness.CHECK,
    grammar.CHECK,
    latent.CHECK,
    transfer.CHECK,
    wellformed.CHECK,
    detection.CHECK,
)
FALSE_ALARMS = 0.05  # The most that real text should be warned about, over a whole review.


def checks_for(subjects: Sequence[Samples], evidence: Evidence) -> tuple[list[Check], float]:
    """The checks of a review, and each one's part of `FALSE_ALARMS`."""
    checks = [c for c in CHECKS if any(c.applies(samples, evidence) for samples in subjects)]
    return checks, FALSE_ALARMS / len(checks)
