"""The figures by which a GAN's weights are chosen."""

import math

import numpy as np
import torch

from counterfoil.corpus.batches import Integers, Sequences
from counterfoil.decoding.draw import Draw
from counterfoil.methods.base import Materials, Samples
from counterfoil.metrics.divergence import ngram_divergence


def sample_figures(model: Samples, materials: Materials, count: int) -> dict[str, float]:
    """Of `count` samples, drawn with the same numbers each time."""
    hardware, valid, train = materials.hardware, materials.valid, materials.train
    labels = torch.zeros(count, valid.labels.shape[1], dtype=torch.int64, device=hardware.device)
    fixed = Draw(random=torch.Generator(hardware.device).manual_seed(materials.seed))
    samples = model.generate(labels, fixed, hardware).sequences()
    real = train.select(np.random.default_rng(0).integers(len(train), size=count))
    return {
        "ngram_divergence": ngram_divergence(samples, valid),
        "variety": _variety(samples, real),
    }


def _variety(samples: Sequences, real: Sequences) -> float:
    """Their effective number of pairs of tokens or of texts, whichever is less beside real's."""
    size = min(len(samples.tokens), len(real.tokens))

    def entropy(tokens: Integers) -> float:
        shares = np.unique(np.roll(tokens, 1) << 24 | tokens, return_counts=True)[1] / size
        return float(-shares @ np.log(shares))

    pairs = math.exp(entropy(samples.tokens[:size]) - entropy(real.tokens[:size]))
    own, theirs = (len({row.tobytes() for row in side.padded()}) for side in (samples, real))
    return min(pairs, own / theirs)
