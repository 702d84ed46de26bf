"""Quality against diversity over temperatures (Caccia et al. 2020), at equal sample sizes.

Every score is taken on each of `BLOCKS` disjoint blocks of samples. That is subsampling without
replacement: the blocks are independent, and no sample gains a twin to inflate Self-BLEU.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator

from counterfoil.metrics.bleu import bleu, self_bleu
from counterfoil.metrics.words import Words
from counterfoil.reviewing.evidence import Evidence
from counterfoil.reviewing.reverse import ReverseScore
from counterfoil.reviewing.sentences import Sentences
from counterfoil.reviewing.subjects import draw_samples
from counterfoil.runs.run import Run

BLOCKS = 8
TEMPERATURES = (0.4, 0.6, 0.75, 0.9, 1.0, 1.15)
_LARGEST_BLOCK = {"full": 1250, "quick": 300, "plot": 125}  # With no mle, nothing is tested.
_SMALLEST_BLOCK = 20
_REFERENCES = 10_000
_REVERSE_REFERENCES = 2_000

Floats = NDArray[np.float64]
Point = dict[str, Floats]
"""Each score's value on each block: [BLOCKS]."""


class Plane(NamedTuple):
    """Two scores that trade against each other. Better means less `x`, and more `sign * y`."""

    x: str
    y: str
    sign: int


BLEU = Plane("Self-BLEU-4", "BLEU-4", 1)
LANGUAGE_MODELS = Plane("LM score", "Reverse-LM score", -1)


def too_little(evidence: Evidence, count: int) -> str | None:
    """Why `count` samples cannot be set against the baselines, if they cannot."""
    if not evidence.train:
        return "This needs text to train a baseline on. Give --train."
    if not evidence.test:
        return "This needs real text that no model has seen. Give --test."
    if len(evidence.unseen) < _SMALLEST_BLOCK:
        return f"This needs at least {_SMALLEST_BLOCK} test sentences that are not in training."
    if min(count, len(evidence.train)) < BLOCKS * _SMALLEST_BLOCK:
        return f"This needs at least {BLOCKS * _SMALLEST_BLOCK} samples and training sentences."
    return None


def curves_for(evidence: Evidence, count: int) -> "Curves":
    """The curves to set `count` samples against, shared by all subjects of about that size."""
    models = evidence.models
    largest = _LARGEST_BLOCK[
        "full" if not models.means.quick else "quick" if models.mle else "plot"
    ]
    size = min(min(count, len(evidence.train)) // BLOCKS, largest)
    return evidence.whole.once(Curves, size)


class Curves:
    """Scores of blocks of `size` texts, against the test sentences that no model has seen."""

    def __init__(self, evidence: Evidence, size: int) -> None:
        self.size, self.references = size, evidence.unseen[:_REFERENCES].words
        self._evidence = evidence
        self._judge = None if evidence.models.means.quick else evidence.models.judge
        self.planes = [BLEU, LANGUAGE_MODELS] if self._judge else [BLEU]
        self._reverse_score = ReverseScore(evidence.unseen[:_REVERSE_REFERENCES].words)
        self._sweeps: dict[Run, list[Point]] = {}

    def point(self, sentences: Sentences) -> Point:
        sentences = sentences[: BLOCKS * self.size]
        blocks = [
            sentences.words.select(rows) for rows in np.arange(len(sentences)).reshape(BLOCKS, -1)
        ]

        def each(score: Callable[[Words], float]) -> Floats:
            return np.array([score(block) for block in blocks])

        point = {
            BLEU.x: each(lambda block: self_bleu(block)[4].mean()),
            BLEU.y: bleu(sentences.words, self.references)[4].reshape(BLOCKS, -1).mean(1),
        }
        if self._judge:
            parts = self._judge.losses(sentences), sentences.words.lengths + 1
            nats, words = (part.reshape(BLOCKS, -1).sum(1) for part in parts)
            point[LANGUAGE_MODELS.x] = nats / words
            point[LANGUAGE_MODELS.y] = each(self._reverse_score)
        return point

    @cached_property
    def real(self) -> Point:
        """A perfect generator: training sentences, which are disjoint from the references.

        The judge has seen those, so its score is that of the sentences held out from it.
        """
        point = self.point(self._evidence.train)
        if self._judge:
            held_out = self._evidence.lexicon.encode(self._judge.held_out)
            score = self._judge.losses(held_out).sum() / (held_out.words.lengths + 1).sum()
            point[LANGUAGE_MODELS.x] = np.full(BLOCKS, score)
        return point

    def sweep(self, run: Run) -> list[Point]:
        """A run's point at each of the `TEMPERATURES`."""
        if run not in self._sweeps:
            evidence, count = self._evidence, BLOCKS * self.size
            self._sweeps[run] = [
                self.point(
                    evidence.lexicon.encode(draw_samples(run, count, evidence.seed + step, heat))
                )
                for step, heat in enumerate(TEMPERATURES, start=1)
            ]
        return self._sweeps[run]


def gaps(point: Point, sweep: list[Point], plane: Plane) -> Floats | None:
    """On each block, how much better `y` is than the sweep's best at no worse an `x`.

    Beyond either end of the sweep, a gap stands only if one side wins on both scores.
    """
    xs, ys = (np.array([each[score] for each in sweep]).T for score in (plane.x, plane.y))
    found = np.empty(BLOCKS)
    for block, (x, y) in enumerate(zip(xs, plane.sign * ys, strict=True)):
        x, order = np.unique(x, return_index=True)
        best = np.maximum.accumulate(y[order])
        at = np.clip(point[plane.x][block], x[0], x[-1])
        curve = PchipInterpolator(x, best)(at) if len(x) > 1 else best[0]
        found[block] = plane.sign * point[plane.y][block] - curve
    x, ends = point[plane.x].mean(), xs.mean(0)
    undecided = x > ends.max() if found.mean() > 0 else x < ends.min()
    return None if undecided else found
