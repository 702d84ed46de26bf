"""What a check observes, and the one rule that turns observations into verdicts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

from counterfoil.reviewing.estimates import Estimate
from counterfoil.reviewing.evidence import Evidence, Samples

Verdict = Literal["skipped", "pass", "warn", "fail"]
VERDICTS: tuple[Verdict, ...] = ("skipped", "pass", "warn", "fail")  # From mild to grave.
FEW = 200  # With fewer sentences than this, a pass says little.
_FORMATS = {"share": ".1%", "mean": ",.1f", "count": ",.0f", "score": ".3f", "lead": "+.3f"}


@dataclass(frozen=True)
class Figure:
    """One measurement of the samples, beside the same measurement of real text."""

    name: str
    value: Estimate
    real: Estimate | None = None
    # What a fault means and what to do, with `{value}` and `{real}`. Without it, nothing is tested.
    meaning: str = ""
    worse: Literal["higher", "lower", "either"] = "higher"
    fails_at: float = inf  # The effect size: how far from real text a failure is.
    ceiling: float = inf  # A value above this fails, whatever real text does.
    expected: Estimate | None = None  # What to test against instead of `real`, if theory says.
    unit: Literal["share", "mean", "count", "score", "lead"] = "share"
    about_samples: bool = True  # False for a figure that concerns the real text alone.
    if_better: str = ""  # What to say instead of a plain pass, if it is significantly higher.

    def judge(self, level: float) -> Verdict | None:
        """`warn` if significantly worse than real text; `fail` if by `fails_at` or more."""
        other = self.expected or self.real
        if self.value.value > self.ceiling:
            return "fail"
        if not self.meaning or (other is None and self.ceiling == inf):
            return None
        if other is None:
            return "pass"
        higher, lower = self.value.chance_of_exceeding(other), other.chance_of_exceeding(self.value)
        if {"higher": higher, "lower": lower, "either": 2 * min(higher, lower)}[self.worse] > level:
            return "pass"
        return "fail" if abs(self.value.value - other.value) >= self.fails_at else "warn"

    def excels(self, level: float) -> bool:
        """Whether there is something to say for it: it is significantly higher than expected."""
        other = self.expected or self.real
        return bool(self.if_better and other and self.value.chance_of_exceeding(other) <= level)

    def spell(self, number: float) -> str:
        """A number in this figure's unit."""
        return format(number, _FORMATS[self.unit])

    def spell_interval(self, estimate: Estimate) -> str:
        """Both ends, with the unit once."""
        high = min(estimate.high, 1) if self.unit == "share" else estimate.high
        to = " to " if self.unit == "lead" else "–"
        return f"{self.spell(estimate.low).removesuffix('%')}{to}{self.spell(high)}"

    def explain(self, better: bool = False) -> str:
        """What it means that it is worse, or better, with the numbers filled in."""
        real = self.spell(self.real.value) if self.real else "not measured"
        meaning = self.if_better if better else self.meaning
        return meaning.replace("{value}", self.spell(self.value.value)).replace("{real}", real)


@dataclass(frozen=True)
class Example:
    """A text that shows what a figure counts, and perhaps the text that it resembles."""

    label: str
    text: str
    beside_label: str | None = None
    beside: str | None = None

    @classmethod
    def listing(cls, label: str, items: Iterable[str]) -> "Example":
        """Words or phrases, quoted because some are punctuation."""
        return cls(label, "  ".join(f"“{item}”" for item in items))


@dataclass(frozen=True)
class Observation:
    """What a check saw, before any verdict."""

    figures: Sequence[Figure]
    if_clear: str  # What to say when no figure is at fault.
    method: str  # What was compared with what, and at which sizes.
    examples: Sequence[Example] = ()


@dataclass(frozen=True)
class Finding:
    """One check's verdict on one subject."""

    check: str
    question: str
    verdict: Verdict
    summary: str
    fault: str | None = None  # Completes "They ...", if the samples are at fault.
    method: str = ""
    figures: Sequence[tuple[Figure, Verdict | None]] = ()
    examples: Sequence[Example] = ()


def is_sampled(samples: Samples, _: Evidence) -> bool:
    return samples.subject.sampled


@dataclass(frozen=True)
class Check:
    """A question about samples, and the function that looks into it or says why it cannot."""

    name: str
    question: str
    fault: str  # Completes "They ...".
    observe: Callable[[Samples, Evidence], Observation | str]
    # A check for special cases is left out of a review unless it applies to some subject.
    applies: Callable[[Samples, Evidence], bool] = is_sampled

    def run(self, samples: Samples, evidence: Evidence, level: float) -> Finding:
        """Observe and judge. The tested figures share `level` equally (Bonferroni's correction)."""
        seen: Observation | str = "This is for new text, and the subject wrote none."
        if self.applies is not is_sampled or samples.subject.sampled:
            seen = self.observe(samples, evidence.facing(samples))
        if isinstance(seen, str):
            return Finding(self.name, self.question, "skipped", seen)
        level /= sum(bool(figure.meaning) for figure in seen.figures) or 1
        judged = [(figure, figure.judge(level)) for figure in seen.figures]
        verdict = gravest(verdict or "skipped" for _, verdict in judged)
        fault = None
        if verdict == "skipped":
            summary = seen.if_clear
        elif verdict == "pass":
            praise = (
                figure.explain(better=True) for figure in seen.figures if figure.excels(level)
            )
            summary = next(praise, seen.if_clear)
            if min(figure.value.size for figure in seen.figures if figure.about_samples) < FEW:
                summary += " With so few sentences, though, only a gross fault would show."
        else:
            figure = next(figure for figure, its in judged if its == verdict)
            summary, fault = figure.explain(), self.fault if figure.about_samples else None
        return Finding(
            self.name, self.question, verdict, summary, fault, seen.method, judged, seen.examples
        )


def gravest(verdicts: Iterable[Verdict]) -> Verdict:
    """The worst of some verdicts."""
    return max(verdicts, key=VERDICTS.index)
