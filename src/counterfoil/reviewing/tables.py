"""A review's tables as Markdown and LaTeX, with every cell kept as text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from counterfoil.reviewing.estimates import Estimate
from counterfoil.reviewing.findings import Figure
from counterfoil.reviewing.league import Entry
from counterfoil.reviewing.results import Review
from counterfoil.reviewing.scores import REAL

_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%&_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # They would modify a `\\`.
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
    }
)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|$~&]")


@dataclass(frozen=True)
class Table:
    """A header and rows. The first column names the row."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        """A pipe table."""
        rule = ["---"] + ["---:"] * (len(self.header) - 1)
        header, *rows = ([_MARKDOWN.sub(r"\\\g<0>", cell) for cell in row] for row in self._lines())
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))

    def latex(self) -> str:
        """A `tabular` that needs no package."""
        header, *rows = (
            " & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in self._lines()
        )
        begin = rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}"
        return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"])

    def _lines(self) -> list[list[str]]:
        return [[" ".join(cell.split()) for cell in row] for row in (self.header, *self.rows)]


def tables(review: Review) -> list[Table]:
    """The verdicts, the scores, and each subject's figures."""
    checks = [finding.check for finding in review.subjects[0].findings]
    rows = [[s.name, *(finding.verdict for finding in s.findings)] for s in review.subjects]
    found = [Table("Verdicts", ["Samples", *checks], rows)]
    if review.league:
        found.append(league_table(review))
    if not isinstance(board := review.scores, str):
        rows = [[row.name, *(f"{x:.3f}" for x in row.scores.values())] for row in board.rows]
        found.append(Table("Scores", [f"{board.size:,} texts each", *board.rows[0].scores], rows))
    for subject in review.subjects:
        rows = [
            [figure.name, _cell(figure, figure.value), _cell(figure, figure.real), verdict or ""]
            for finding in subject.findings
            for figure, verdict in finding.figures
            if figure.about_samples
        ]
        header = ["Figure (95% interval)", subject.name, REAL, "Verdict"]
        found.append(Table(f"Figures of {subject.name}", header, rows))
    return found


def league_table(review: Review) -> Table:
    """A column for each method, and a row for each figure."""

    def cell(entry: Entry, name: str) -> str:
        if (spread := entry.figures.get(name)) is None:
            return "skipped"
        form = "+.3f" if name.startswith("Lead") else ".0f" if name == "Seconds" else ".3f"
        ends = f" ({spread.low:{form}} to {spread.high:{form}})" if len(entry.seeds) > 1 else ""
        return f"{spread.mean:{form}}{ends}"

    entries = review.league
    names = dict.fromkeys(name for entry in entries for name in entry.figures)
    rows = [[name, *(cell(entry, name) for entry in entries)] for name in names]
    seeds = ["Seeds", *(str(len(entry.seeds)) for entry in entries)]
    return Table("Runs", ["", *(entry.name for entry in entries)], [seeds, *rows])


def _cell(figure: Figure, estimate: Estimate | None) -> str:
    return f"{figure.spell(estimate.value)} ({figure.spell_interval(estimate)})" if estimate else ""
