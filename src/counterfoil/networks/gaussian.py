"""A text's distribution of codes."""

from typing import NamedTuple, Self

import torch
from torch import Tensor


class Gaussian(NamedTuple):
    """With a diagonal covariance. Both tensors are [rows, code]."""

    mean: Tensor
    log_variance: Tensor

    @classmethod
    def of(cls, outputs: Tensor) -> Self:
        """From a layer's [rows, 2 * code]. It starts narrow, so that noise does not drown it."""
        mean, log_variance = outputs.float().chunk(2, 1)
        return cls(mean, log_variance - 2)

    def at(self, noise: Tensor | None = None) -> Tensor:
        """The code for this standard normal noise, or for new noise (Kingma and Welling 2014)."""
        noise = torch.randn_like(self.mean) if noise is None else noise
        return self.mean + noise * (self.log_variance / 2).exp()

    def divergence(self) -> Tensor:
        """Each dimension's KL divergence from the standard normal: [rows, code]."""
        return (self.mean.square() + self.log_variance.exp() - self.log_variance - 1) / 2

    def pooled(self) -> "Gaussian":
        """The one Gaussian with the mean and variance of all rows' codes together: [1, code]."""
        variance = self.mean.var(0, correction=0) + self.log_variance.exp().mean(0)
        return Gaussian(self.mean.mean(0, keepdim=True), variance.log()[None])

    def log_weight(self, noise: Tensor) -> Tensor:
        """log p(z) - log q(z) for the code z at this noise, and a standard normal p: [rows]."""
        return (noise.square() + self.log_variance - self.at(noise).square()).sum(1) / 2
