"""The figure by which a GAN's weights are chosen."""

import torch

from counterfoil.decoding.draw import Draw
from counterfoil.methods.base import Materials, Samples
from counterfoil.metrics.divergence import ngram_divergence


def sample_divergence(model: Samples, materials: Materials, count: int) -> float:
    """Between the validation text and `count` samples, drawn with the same numbers each time."""
    hardware, valid = materials.hardware, materials.valid
    labels = torch.zeros(count, valid.labels.shape[1], dtype=torch.int64, device=hardware.device)
    fixed = Draw(random=torch.Generator(hardware.device).manual_seed(materials.seed))
    return ngram_divergence(model.generate(labels, fixed, hardware).sequences(), valid)
