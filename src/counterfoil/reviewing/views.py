"""What the report plots."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from counterfoil.metrics.detection import reliability, roc_curve
from counterfoil.metrics.words import Words
from counterfoil.reviewing import curves, detections, rewrites
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.league import recipe_of
from counterfoil.reviewing.plots import Plot, Series
from counterfoil.reviewing.scores import REAL, Scoreboard

Curve = tuple[NDArray[np.number], NDArray[np.number]]
_POINTS = 50
_STRENGTHS = (0.5, 1, 1.5, 2)
_BLEU_AXES = "Self-BLEU-4 (higher: more repetitive)", "BLEU-4 (higher: more familiar)"


def text_plots(subjects: Sequence[Samples], evidence: Evidence) -> list[Plot]:
    """Lengths and vocabulary, of each subject and of real text."""
    sides: list[tuple[str, int | None, Words]] = [
        (name, place, group[0].drawn.words)
        for place, (name, group) in enumerate(_by_recipe(subjects))
    ]
    if evidence.real:
        sides.insert(0, (REAL, None, evidence.real.words))
    longest = int(max(np.quantile(words.lengths, 0.99) for _, _, words in sides)) + 1
    width = longest // _POINTS + 1
    most_words = len(evidence.real.words.ids) or max(len(words.ids) for _, _, words in sides)

    def lengths(words: Words) -> Curve:
        counts, edges = np.histogram(words.lengths, np.arange(0, longest + 2 * width, width))
        return edges[:-1], 100 * counts / len(words)

    def vocabulary(words: Words) -> Curve:
        read = np.linspace(0, min(len(words.ids), most_words), _POINTS).round()
        return read, np.searchsorted(np.sort(np.unique(words.ids, return_index=True)[1]), read)

    def series(curve: Callable[[Words], Curve]) -> list[Series]:
        curves = [(name, curve(words), place) for name, place, words in sides]
        return [Series(name, x.tolist(), y.tolist(), place) for name, (x, y), place in curves]

    return [
        Plot(
            "Sentence lengths",
            "Short sentences are easy to get right, so a generator that favours them scores better "
            "than it writes.",
            "Words in a sentence, with punctuation",
            "Sentences (%)",
            series(lengths),
        ),
        Plot(
            "Vocabulary",
            "Real text keeps bringing new words. A curve that flattens early has run out of them.",
            "Words read",
            "Different words",
            series(vocabulary),
        ),
    ]


def curve_plots(subjects: Sequence[Samples], evidence: Evidence) -> list[Plot]:
    """Each subject, over temperatures if it is a run, beside the baselines and real text."""
    count = min(len(samples.drawn) for samples in subjects)
    if curves.too_little(evidence, count):
        return []
    scores, runs = curves.curves_for(evidence, count), [each.subject.run for each in subjects]
    lines: list[tuple[str, int | None, list[curves.Point]]] = [(REAL, None, [scores.real])]
    for place, (name, group) in enumerate(_by_recipe(subjects)):
        sweeps = [
            scores.sweep(s.subject.run) if s.subject.run else [scores.point(s.drawn)] for s in group
        ]
        pooled = [
            {k: np.concatenate([p[k] for p in seeds]) for k in seeds[0]}
            for seeds in zip(*sweeps, strict=True)
        ]
        lines.append((name, place, pooled))
    for name, run in (("mle", evidence.models.mle), ("ngram", evidence.models.ngram)):
        if run and run not in runs:
            lines.append((f"{name} baseline", len(lines) - 1, scores.sweep(run)))

    def series(plane: curves.Plane) -> list[Series]:
        return [
            Series(name, _means(points, plane.x), _means(points, plane.y), place)
            for name, place, points in lines
        ]

    heats = curves.TEMPERATURES
    sizes = f"Temperatures run from {heats[-1]} to {heats[0]}, on blocks of {scores.size:,}."
    words = {
        curves.BLEU: (
            "Quality against variety",
            f"Up and to the left is better. Cooling a model moves it up and right. {sizes}",
            *_BLEU_AXES,
        ),
        curves.LANGUAGE_MODELS: (
            "Fluency against coverage",
            f"Down and to the left is better. Cooling a model moves it up and left. {sizes}",
            "LM score (lower: more fluent)",
            "Reverse-LM score (lower: covers more)",
        ),
    }
    return [Plot(*words[plane], series(plane)) for plane in scores.planes]


def trade_off_plots(subjects: Sequence[Samples], evidence: Evidence) -> list[Plot]:
    """Rewrites' labels against what they keep: a run over strengths, and copying the input."""
    assignment = next(
        (each.subject.assignment for each in subjects if each.subject.assignment), None
    )
    if assignment is None or not any(source.strip() for source in assignment.sources):
        return []
    if (judge := evidence.once(rewrites.judge_of, assignment.column)) is None:
        return []

    def series(name: str, sets: Sequence[Sequence[str]], place: int | None) -> Series:
        found = [rewrites.score(texts, assignment, judge, evidence) for texts in sets]
        x, y = [100 * f.to_source.value for f in found], [100 * f.accuracy.value for f in found]
        return Series(name, x, y, place, [name] if place is None else [])

    lines = [series("Copy the input", [assignment.sources], None)]
    for place, subject in enumerate(each.subject for each in subjects):
        if subject.assignment and (run := subject.run):
            sets = [subject.rewrites if s == 1 else assignment.done_by(run, s) for s in _STRENGTHS]
            lines.append(series(subject.name, sets, place))
        elif subject.assignment:
            lines.append(series(subject.name, [subject.rewrites], place))
    caption = "Up and to the right is better. A run is shown at strengths from 0.5 to 2."
    axes = "BLEU to the source", "Have the wanted label (%)"
    return [Plot("The label against what is kept", caption, *axes, lines)]


def detection_plots(subjects: Sequence[Samples], evidence: Evidence) -> list[Plot]:
    """The ROC curves of the runs and the baselines, and the runs' calibration."""
    tried = [each.subject for each in subjects if each.subject.trial]
    if not tried or (trial := tried[0].trial) is None or detections.too_little(trial):
        return []
    own = {s.name: evidence.once(detections.chances_by, s.run, trial) for s in tried}
    everyone = own | evidence.once(detections.baselines, trial)
    genuine, grid = trial.test.genuine, np.linspace(0, 1, _POINTS)
    ones, percent = np.ones(len(genuine)), (100 * grid).tolist()
    catches = [
        Series(name, percent, (100 * np.interp(grid, *roc_curve(c, genuine, ones))).tolist(), place)
        for place, (name, c) in enumerate(everyone.items())
    ]
    claims = [Series("Perfect calibration", grid.tolist(), grid.tolist())]
    for place, (name, chances) in enumerate(own.items()):
        claimed, found, _ = reliability(chances, genuine, ones)
        claims.append(Series(name, claimed.tolist(), found.tolist(), place))
    return [
        Plot(
            "Catches against false alarms",
            "Each line runs through all thresholds. Up and to the left is better.",
            "Genuine texts flagged (%)",
            "Other texts flagged (%)",
            catches,
        ),
        Plot(
            "Calibration",
            "Texts are grouped by their score. On the grey line, a score means what it says.",
            "Mean score",
            "Share that are genuine",
            claims,
        ),
    ]


def _by_recipe(subjects: Sequence[Samples]) -> list[tuple[str, list[Samples]]]:
    """Runs that differ only in their seed are one line, under their method's name."""
    groups: dict[object, list[Samples]] = {}
    for each in subjects:
        groups.setdefault(recipe_of(each.subject.run) if each.subject.run else each, []).append(
            each
        )
    firsts = [(group[0].subject, group) for group in groups.values()]
    names = [s.run.record.method if s.run and group[1:] else s.name for s, group in firsts]
    return [
        (name if names.count(name) == 1 else s.name, g)
        for name, (s, g) in zip(names, firsts, strict=True)
    ]


def _means(points: Sequence[curves.Point], score: str) -> list[float]:
    return [float(point[score].mean()) for point in points]


def quality_plot(board: Scoreboard) -> Plot:
    """For when there are no curves. Copying lands on real text, so that cheat is left out."""
    places = {row.name: n for n, row in enumerate(r for r in board.rows if r.role == "subject")}
    series = [
        Series(
            row.name,
            [row.scores["Self-BLEU-4"]],
            [row.scores["BLEU-4"]],
            places[row.name] if row.role == "subject" else None,
            [row.name] if row.role == "cheat" else [],
        )
        for row in board.rows
        if row.role != "cheat" or "Self-BLEU-4" not in row.fools or "BLEU-4" not in row.fools
    ]
    return Plot(
        "Quality against variety",
        "The aim is the grey disc, real text. Any generator can move up and to the right by "
        "playing safe, so a higher BLEU alone proves nothing.",
        *_BLEU_AXES,
        series,
    )
