"""A finished review, in words and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from counterfoil import notebook
from counterfoil.corpus.texts import counted
from counterfoil.reviewing.findings import FEW, Figure, Finding, Verdict, gravest
from counterfoil.reviewing.league import Entry
from counterfoil.reviewing.plots import Plot
from counterfoil.reviewing.scores import Scoreboard
from counterfoil.version import __version__

MADE_BY = "counterfoil review"  # Marks the files that a later review may replace.


@dataclass(frozen=True)
class Assessment:
    """All that was found about one subject."""

    name: str
    size: int
    findings: Sequence[Finding]
    random_samples: Sequence[str]
    noun: str = "sample"  # What it has `size` of.

    def __getitem__(self, check: str) -> Finding:
        return {finding.check: finding for finding in self.findings}[check]

    @property
    def verdict(self) -> Verdict:
        """The gravest finding for which the samples are to blame."""
        return gravest(["pass", *(finding.verdict for finding in self.findings if finding.fault)])

    @property
    def headline(self) -> str:
        """The verdict for someone who will read nothing else."""
        faults = _listed([f.fault for f in self.findings if f.fault and f.verdict == self.verdict])
        skipped = sum(finding.verdict == "skipped" for finding in self.findings)
        headline = {
            "fail": f"Do not rely on these {self.noun}s. They {faults}.",
            "warn": f"No serious fault. To a modest degree, these {self.noun}s {faults}.",
            "pass": f"No fault was found in {counted(self.size, self.noun)}.",
        }[self.verdict]
        if self.verdict != "fail" and self.size < FEW:
            headline += f" With so few {self.noun}s, only a gross fault would show."
        if skipped:
            headline += f" Checks skipped: {skipped} of {len(self.findings)}."
        return headline

    @property
    def tone(self) -> Verdict:
        """The verdict's colour. A pass on part of the checks is not shown as a clean bill."""
        partial = any(finding.verdict == "skipped" for finding in self.findings)
        return "skipped" if partial and self.verdict == "pass" else self.verdict


@dataclass(frozen=True, repr=False)
class Review:
    """What `review` found."""

    subjects: Sequence[Assessment]
    league: Sequence[Entry]
    scores: Scoreboard | str  # Or the reason why there are none.
    plots: Sequence[Plot]
    real_samples: Sequence[str]
    limitations: str
    read: dict[str, str]  # For the training and the test text, what was read.
    seed: int
    kept: int | None = None  # How many samples went to `keep_clean`.

    def __repr__(self) -> str:
        return "\n".join(f"<Review of {each.name!r}: {each.headline}>" for each in self.subjects)

    def _repr_html_(self) -> str:
        from counterfoil.reviewing.report import render

        return notebook.frame(render(self))

    @property
    def verdict(self) -> Verdict:
        """The gravest of all findings."""
        return gravest(f.verdict for subject in self.subjects for f in subject.findings)

    @property
    def cautions(self) -> list[str]:
        """What is wrong with the real text, whatever the samples are like."""
        found = (
            figure.explain()
            for subject in self.subjects
            for finding in subject.findings
            for figure, verdict in finding.figures
            if verdict == "warn" and not figure.about_samples
        )
        return list(dict.fromkeys(found))

    def to_dict(self) -> dict[str, Any]:
        """The object in `review.json`."""
        subjects = [
            {
                "name": subject.name,
                "samples": subject.size,
                "verdict": subject.verdict,
                "headline": subject.headline,
                "findings": [
                    asdict(finding) | {"figures": [_figure(*judged) for judged in finding.figures]}
                    for finding in subject.findings
                ],
                "random_samples": subject.random_samples,
            }
            for subject in self.subjects
        ]
        scores = {"skipped": self.scores} if isinstance(self.scores, str) else asdict(self.scores)
        return {
            "made_by": MADE_BY,
            "version": __version__,
            "seed": self.seed,
            "read": self.read,
            "verdict": self.verdict,
            "cautions": self.cautions,
            "subjects": subjects,
            "league": [asdict(entry) for entry in self.league],
            "scores": scores,
            "plots": [asdict(plot) for plot in self.plots],
            "limitations": self.limitations,
            "kept": self.kept,
        }


def _figure(figure: Figure, verdict: Verdict | None) -> dict[str, Any]:
    return {
        "name": figure.name,
        "unit": figure.unit,
        "about_samples": figure.about_samples,
        "verdict": verdict,
        **asdict(figure.value),
        "real": figure.real and asdict(figure.real),
    }


def _listed(phrases: Sequence[str]) -> str:
    *first, last = phrases or [""]
    return f"{', '.join(first)}{',' * (len(first) > 1)} and {last}" if first else last
