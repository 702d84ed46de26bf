"""ScratchGAN: a reward for every token, large batches, and no likelihood training at all."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from counterfoil.methods.adversarial import CONSTANT_REWARD, Adversarial, PolicySettings, discounted
from counterfoil.methods.base import Scale
from counterfoil.methods.pools import Judged
from counterfoil.networks.batch import Batch
from counterfoil.networks.generator import GeneratorSettings
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape
from counterfoil.networks.prefixes import PrefixDiscriminator
from counterfoil.training.phases import OptimiserSettings

_BASELINE_DECAY = 0.08


class ScratchGANSettings(PolicySettings):
    generator: GeneratorSettings = GeneratorSettings(width=128, dropout=0)
    discriminator: GeneratorSettings = GeneratorSettings(width=64, dropout=0.1)
    discount: float = Field(default=0.23, ge=0, le=1, description="Of each later token's reward")
    batch_size: int = Field(default=128, ge=1, le=65_536, description="Texts in a gradient step")
    discrimination: OptimiserSettings = OptimiserSettings(rate=1e-2, momentum=0.5)
    policy: OptimiserSettings = OptimiserSettings(rate=3e-3, momentum=0.5)
    negatives: int = Field(default=128, ge=1, le=10**7, description="Samples in a pool")
    discriminator_steps: int = Field(default=2, ge=1, le=10**5, description="Steps on each pool")
    warm_up_pools: int = Field(default=0, ge=0, description="Before the game, with no budget")
    borrow_embedding: Literal[False] = Field(default=False, description="There is none to borrow")
    adversarial_rounds: int = Field(default=3000, ge=1, description="With no budget")


class ScratchGAN(Adversarial):
    paper = "de Masson d'Autume et al. 2019, Training Language GANs from Scratch"
    use = "To see what a discriminator alone can teach. It needs far more time than the others."
    settings_type = ScratchGANSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "generator": {"width": 512, "layers": 2},
        "discriminator.width": 512,
        "batch_size": 512,
        "negatives": 512,
        "policy": {"rate": 9.59e-5, "clip": 0},
        "discrimination": {"rate": 9.38e-3, "clip": 0},
        "adversarial_rounds": 100_000,
    }
    tokens = "word"
    likelihood_share = 0
    rounds_between_validations = 100
    settings: ScratchGANSettings
    mean_return: Tensor

    def __init__(self, settings: ScratchGANSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.discriminator = PrefixDiscriminator(settings.discriminator, shape)
        self.register_buffer("mean_return", torch.zeros(()))

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        return {}

    def realness(self, batch: Batch) -> Tensor:
        odds: Tensor = (self.discriminator(batch) * batch.present).sum(1) / batch.lengths
        return odds

    def discriminator_loss(self, judged: Judged) -> Tensor:
        """Every prefix is real or not as its text is."""
        batch, is_real = judged
        odds = self.discriminator(batch, self.settings.discriminator.dropout)
        truth, weights = is_real[:, None].expand_as(odds), batch.present / batch.lengths[:, None]
        return functional.binary_cross_entropy_with_logits(
            odds, truth, weights, reduction="sum"
        ) / len(odds)

    def advantages(self, batch: Batch, hardware: Hardware) -> Tensor:
        """The discounted sum of 2D - 1, less a moving average of it."""
        rewards = 2 * self.discriminator(batch).sigmoid() - 1
        if self.settings.constant_reward:
            return torch.full_like(rewards, CONSTANT_REWARD)
        returns = discounted(rewards * batch.present, self.settings.discount)
        self.mean_return.lerp_(returns.sum() / batch.lengths.sum(), 1 - _BASELINE_DECAY)
        return returns - self.mean_return * self.settings.baseline
