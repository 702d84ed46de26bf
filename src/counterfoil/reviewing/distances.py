"""MAUVE and the Fréchet distance between samples and real text, for the `coverage` check."""

import numpy as np
from numpy.typing import NDArray

from counterfoil.metrics.distributions import frechet_distance, mauve
from counterfoil.reviewing.estimates import Estimate, repeated
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Figure
from counterfoil.reviewing.sentences import Sentences

_BLOCKS = 5
_SMALLEST_BLOCK = 50
_REMEDY = "sample nearer a temperature of 1, or check what the generator was trained on."

Features = NDArray[np.float32]  # [blocks, sentences, features]


def distance_figures(samples: Samples, evidence: Evidence) -> tuple[list[Figure], str]:
    """The figures, on disjoint blocks of equal size, and a sentence on how they came about."""
    means = evidence.models.means
    if means.quick and not means.encoder:
        return [], "MAUVE and the Fréchet distance are skipped in a quick review."
    size = min(len(samples.drawn), len(evidence.real), len(evidence.reference)) // _BLOCKS
    if size < _SMALLEST_BLOCK or not (means.encoder or evidence.models.judge):
        fewest = _BLOCKS * _SMALLEST_BLOCK
        return [], (
            f"MAUVE and the Fréchet distance are skipped: they need {fewest} samples, and twice "
            "as many real sentences."
        )
    found = _distances(_features(evidence, samples.drawn, size), evidence, size)
    real = evidence.once(_real_distances, size)
    figures = [
        Figure(
            "MAUVE",
            found[0],
            real[0],
            f"As a whole the samples differ from real text (MAUVE {{value}}, and {{real}} for "
            f"real text): {_REMEDY}",
            worse="lower",
            fails_at=0.5,
            unit="score",
        ),
        Figure(
            "Fréchet distance (share of real variance)",
            found[1],
            real[1],
            f"As a whole the samples lie apart from real text (Fréchet distance {{value}}, and "
            f"{{real}} for real text): {_REMEDY}",
            fails_at=0.25,
            unit="score",
        ),
    ]
    source = means.encoder or "the fluency check's judge"
    return figures, (
        f"MAUVE and the Fréchet distance use the mean hidden states of {source}, on {_BLOCKS} "
        f"disjoint blocks of {size:,} sentences."
    )


def _features(evidence: Evidence, sentences: Sentences, size: int) -> Features:
    return evidence.models.features(sentences[: _BLOCKS * size]).reshape(_BLOCKS, size, -1)


def _references(evidence: Evidence, size: int) -> Features:
    return _features(evidence, evidence.reference, size)


def _distances(blocks: Features, evidence: Evidence, size: int) -> tuple[Estimate, Estimate]:
    pairs = list(zip(evidence.once(_references, size), blocks, strict=True))
    mauves = [mauve(real, block, evidence.seed) for real, block in pairs]
    frechets = [frechet_distance(real, block) / (real.var(0).sum() or 1) for real, block in pairs]
    return repeated(mauves, _BLOCKS * size), repeated(frechets, _BLOCKS * size)


def _real_distances(evidence: Evidence, size: int) -> tuple[Estimate, Estimate]:
    return _distances(_features(evidence, evidence.real, size), evidence, size)
