"""SeqGAN: a language model, then REINFORCE on a discriminator's reward."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from counterfoil.decoding.rollouts import prefix_values
from counterfoil.methods.adversarial import CONSTANT_REWARD, Adversarial, PolicySettings
from counterfoil.methods.base import Scale
from counterfoil.methods.pools import Judged
from counterfoil.networks.batch import Batch
from counterfoil.networks.discriminator import ConvolutionalDiscriminator, DiscriminatorSettings
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape

PAPER: Mapping[str, Any] = {
    "generator": {"width": 32, "dropout": 0, "tied": False},
    "batch_size": 64,
    "likelihood": {"rate": 0.01, "momentum": 0.9, "weight_decay": 0, "clip": 5, "anneal": False},
    "likelihood_epochs": 120,
    "patience": None,
    "discriminator.windows": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 15, 20],
    "discriminator.filters": [100, 200, 200, 200, 200, 100, 100, 100, 100, 100, 160, 160],
    "borrow_embedding": False,
    "discrimination": {"rate": 1e-4, "clip": 0},
    "policy": {"rate": 0.01, "clip": 5},
    "baseline": False,
    "negatives": 10_000,
    "discriminator_steps": 939,  # Three passes over a pool.
    "pools": 5,
    "warm_up_pools": 50,
}
"""Yu et al.'s sizes and schedule, which the later methods took over."""


class ConvolutionalSettings(PolicySettings):
    discriminator: DiscriminatorSettings = DiscriminatorSettings()


class Convolutional(Adversarial):
    """A GAN with SeqGAN's discriminator."""

    settings: ConvolutionalSettings

    def __init__(self, settings: ConvolutionalSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.discriminator = ConvolutionalDiscriminator(settings.discriminator, shape)

    def discriminator_loss(self, judged: Judged) -> Tensor:
        """Equation 5."""
        batch, is_real = judged
        odds = self.discriminator(batch, self.settings.discriminator.dropout)
        return functional.binary_cross_entropy_with_logits(odds, is_real)


class SeqGANSettings(ConvolutionalSettings):
    rollouts: int = Field(default=4, ge=1, le=1024, description="Completions of each prefix")


class SeqGAN(Convolutional):
    paper = "Yu et al. 2017, SeqGAN: Sequence Generative Adversarial Nets with Policy Gradient"
    use = "The standard text-GAN baseline. It tends to trade diversity for quality."
    settings_type = SeqGANSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {**PAPER, "rollouts": 16}
    rounds_between_validations = 10
    settings: SeqGANSettings

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        """Roll-outs cost the square of a text's length, so long texts get fewer."""
        rollouts = int(np.clip(60 * scale.texts / scale.tokens, 1, 4))
        return {**super().suited_to(scale), "rollouts": rollouts}

    def reward(self, batch: Batch) -> Tensor:
        """The discriminator's probability that each text is real: [rows]."""
        return torch.sigmoid(self.discriminator(batch))

    def values(self, batch: Batch, hardware: Hardware) -> Tensor:
        """The expected reward after each prefix (equation 4): [rows, time + 1]."""
        if self.settings.constant_reward:
            return torch.full_like(
                functional.pad(batch.tokens, (0, 1)), CONSTANT_REWARD, dtype=torch.float32
            )
        decoder, rollouts = self.generator.decoder(hardware), self.settings.rollouts
        with hardware.autocast():
            return prefix_values(decoder, batch, self.reward, rollouts, self.shape.longest)

    def advantages(self, batch: Batch, hardware: Hardware) -> Tensor:
        """The baseline comes from roll-outs that do not depend on the token, so it adds no bias."""
        values = self.values(batch, hardware)
        return values.diff(dim=1) if self.settings.subtracts_baseline else values[:, 1:]
