"""A plain autoencoder. To sample, it fits a Gaussian to its codes (Ghosh et al. 2020)."""

import torch
from torch import Tensor

from counterfoil.methods.latent import Latent, LatentSettings, Lesson
from counterfoil.networks.layers import Shape

_RENEWED = 0.02
"""The share of the Gaussian's moments that each batch replaces."""


class Autoencoder(Latent):
    paper = "Dai and Le 2015, Semi-supervised Sequence Learning"
    use = "For the most exact codes. Its samples show what the other methods' regularisers add."
    settings_type = LatentSettings
    mean: Tensor
    products: Tensor

    def __init__(self, settings: LatentSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.register_buffer("mean", torch.zeros(settings.code))
        self.register_buffer("products", torch.eye(settings.code))

    def regularised(self, lesson: Lesson) -> tuple[Tensor, Tensor]:
        codes = self.codes(lesson.noised)
        seen = codes.detach()
        self.mean.lerp_(seen.mean(0), _RENEWED)
        self.products.lerp_((seen[:, :, None] * seen[:, None]).mean(0), _RENEWED)
        return codes, codes.new_zeros(())

    def prior(self, rows: int, random: torch.Generator | None = None) -> Tensor:
        variances, axes = torch.linalg.eigh(self.products - self.mean.outer(self.mean))
        spread = super().prior(rows, random) * variances.clamp(min=0).sqrt()
        codes: Tensor = self.mean + spread @ axes.T
        return codes
