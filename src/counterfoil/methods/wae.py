"""The Wasserstein autoencoder: reconstruction, plus a divergence of all codes from the prior."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import torch
from pydantic import Field
from torch import Tensor

from counterfoil.methods.aae import AAE, AAESettings
from counterfoil.methods.base import Materials
from counterfoil.methods.latent import Lesson
from counterfoil.networks.layers import Shape
from counterfoil.training.phases import Steps

_SCALES = (0.1, 0.2, 0.5, 1, 2, 5, 10)


class WAESettings(AAESettings):
    deletion: float = Field(default=0, ge=0, lt=1, description="Of the encoder's input tokens")
    divergence: Literal["mmd", "adversarial"] = Field(
        default="mmd", description="mmd, or adversarial as in aae"
    )
    mmd_weight: float = Field(default=50, ge=0, description="Against a text's nats")


class WAE(AAE):
    paper = "Tolstikhin et al. 2018, Wasserstein Auto-Encoders; for text, Bahuleyan et al. 2019"
    use = "As aae, with a kernel in the place of the critic, which makes training steadier."
    settings_type = WAESettings
    paper_preset: ClassVar[Mapping[str, Any]] = {}
    settings: WAESettings

    def __init__(self, settings: WAESettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        if settings.divergence == "mmd":
            del self.critic

    def mismatch(self, codes: Tensor, lesson: Lesson) -> Tensor:
        if self.settings.divergence == "adversarial":
            return super().mismatch(codes, lesson)
        return self.settings.mmd_weight * discrepancy(codes, torch.randn_like(codes))

    def adversaries(self, materials: Materials) -> list[Steps]:
        return super().adversaries(materials) if self.settings.divergence == "adversarial" else []


def discrepancy(codes: Tensor, drawn: Tensor) -> Tensor:
    """The unbiased estimate of MMD² between two sets of as many codes, [rows, code].

    The kernel is C / (C + distance²), summed over seven scales of C.
    """
    points, rows = torch.cat([codes, drawn]), len(codes)
    lengths = points.square().sum(1)
    with torch.autocast(codes.device.type, enabled=False):
        squares = lengths[:, None] + lengths - 2 * points @ points.T
    sizes = [2 * codes.shape[1] * scale for scale in _SCALES]
    kernel = torch.stack([size / (size + squares) for size in sizes]).sum(0)
    within = kernel[:rows, :rows].triu(1).sum() + kernel[rows:, rows:].triu(1).sum()
    return 2 * within / max(1, rows * (rows - 1)) - 2 * kernel[:rows, rows:].mean()
