"""Every check, in the order of the report."""

from counterfoil.reviewing.checks import (
    baseline,
    collapse,
    copying,
    coverage,
    distinguishable,
    fluency,
    setup,
)

CHECKS = (
    setup.CHECK,
    collapse.CHECK,
    copying.CHECK,
    coverage.CHECK,
    fluency.CHECK,
    distinguishable.CHECK,
    baseline.CHECK,
)
FALSE_ALARMS = 0.05  # The most that real text should be warned about, over a whole review.
LEVEL = FALSE_ALARMS / len(CHECKS)  # Each check's part of that.
