"""The adversarially regularised autoencoder: the prior is learned, and labels leave the code."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.methods.aae import Adversarial, AdversarialSettings
from counterfoil.methods.attributed import Attributed, AttributedSettings
from counterfoil.methods.base import Materials
from counterfoil.methods.latent import Codes, Lesson
from counterfoil.networks.batch import Batch
from counterfoil.networks.classifier import LabelHead
from counterfoil.networks.layers import Shape, perceptron
from counterfoil.training.phases import Steps


class ARAESettings(AttributedSettings, AdversarialSettings):
    code: int = Field(default=128, ge=1, le=8192, description="Numbers in a code")
    emphasis: float = Field(default=2.1, ge=0, description="Multiplies a rewrite's strength")
    seed_size: int = Field(default=32, ge=1, le=8192, description="Random numbers for a code")
    adversarial_weight: float = Field(default=0.3, ge=0, description="Against a text's nats")
    attribute_weight: float = Field(default=8, ge=0, description="Of hiding a code's labels")


class ARAE(Attributed, Adversarial):
    paper = "Zhao et al. 2018, Adversarially Regularized Autoencoders"
    use = "For samples from a learned prior and, with labels, rewrites that are free to stray."
    settings_type = ARAESettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "generator": {"width": 128, "tied": False},
        "code_noise": 1.13,  # 0.1, on a code of length 1 in 128 dimensions.
        "skip": 0,
        "positional": False,
        "emphasis": 1,
        "critic_width": 128,
        "critic_steps": 5,
        "criticism": {"rate": 1e-4, "memory": 0.999},
        "batch_size": 64,
        "epochs": 25,
    }
    objective = "wgan-gp"
    settings: ARAESettings

    def __init__(self, settings: ARAESettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        width = settings.critic_width
        self.code_generator = perceptron(settings.seed_size, width, settings.code)
        if shape.labels:
            self.snooper, self.head = (
                perceptron(settings.code, width, width),
                LabelHead(width, shape),
            )

    def codes(self, batch: Batch) -> Tensor:
        return self._on_sphere(self.read(batch))

    def prior(self, rows: int, random: torch.Generator | None = None) -> Tensor:
        device = self.generator.bias.device
        seeds = torch.randn(rows, self.settings.seed_size, generator=random, device=device)
        return self._on_sphere(self.code_generator(seeds).float())

    def regularised(self, lesson: Lesson) -> tuple[Tensor, Tensor]:
        settings, codes = self.settings, self.codes(lesson.noised)
        penalty = self.mismatch(codes, lesson)
        if self.shape.labels:
            # Towards an even guess. The paper's flipped labels can be met by flipping the code.
            penalty = penalty - settings.attribute_weight * self._guess(codes)[:, 1:].mean()
        return self.blurred(codes), penalty

    def prior_loss(self, recent: Codes) -> Tensor:
        """The prior gives up what the critic likes in it."""
        return self.judge(self.prior(len(recent.codes))).mean()

    def attribute_loss(self, recent: Codes) -> Tensor:
        return self.head.loss(self._guess(recent.codes), recent.labels).mean()

    def adversaries(self, materials: Materials) -> list[Steps]:
        prior = self.code_steps("prior", self.code_generator, self.prior_loss, materials)
        steps = [*super().adversaries(materials), replace(prior, count=1)]
        if self.shape.labels:
            self.head.count(materials.train.labels)
            networks = nn.ModuleList([self.snooper, self.head])
            steps.append(self.code_steps("attribute", networks, self.attribute_loss, materials))
        return steps

    def _guess(self, codes: Tensor) -> Tensor:
        found: Tensor = self.head(self.snooper(codes).relu())
        return found

    def _on_sphere(self, codes: Tensor) -> Tensor:
        """With the length that a standard normal code would have."""
        return functional.normalize(codes) * math.sqrt(self.settings.code)
