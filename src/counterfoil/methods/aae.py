"""The adversarial autoencoder: a critic makes the codes look like draws from the prior."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from counterfoil.decoding.draw import Draw
from counterfoil.methods.base import Materials
from counterfoil.methods.latent import Codes, Latent, LatentSettings, Lesson, recent_codes, remember
from counterfoil.methods.objectives import OBJECTIVES, ObjectiveName
from counterfoil.networks.classifier import LabelHead
from counterfoil.networks.layers import Shape, perceptron
from counterfoil.training.phases import Optimiser, OptimiserSettings, Phase, Steps

_CODES_IN_A_STEP = 128
_DAMPING = 0.5
_CHOICES = 32
"""Draws from the prior, among which a label picks its code."""


class AdversarialSettings(LatentSettings):
    code_noise: float = Field(default=0.5, ge=0, description="On numbers whose variance is 1")
    critic_width: int = Field(default=256, ge=1, le=8192, description="Of networks on codes")
    critic_steps: int = Field(default=2, ge=1, le=1000, description="To each of reconstruction")
    criticism: OptimiserSettings = OptimiserSettings(rate=1e-3, momentum=0.5, memory=0.9, clip=0)
    adversarial_weight: float = Field(default=1, ge=0, description="Against a text's nats")


class Adversarial(Latent):
    """A latent model with a critic, to which the prior is real and the encoder's codes are fake."""

    conditional = True
    objective: ClassVar[ObjectiveName] = "non-saturating"
    settings: AdversarialSettings

    def __init__(self, settings: AdversarialSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.critic = perceptron(settings.code, settings.critic_width, 1)

    def judge(self, codes: Tensor) -> Tensor:
        """[rows, code] -> [rows]."""
        scores: Tensor = self.critic(codes)
        return scores[:, 0].float()

    def blurred(self, codes: Tensor) -> Tensor:
        """With noise, or the decoder would know nothing of the space between the codes."""
        return codes + self.settings.code_noise * torch.randn_like(codes)

    def mismatch(self, codes: Tensor, lesson: Lesson) -> Tensor:
        """How unlike the prior the codes are.

        The critic is always a step behind, and the whole cloud of codes would circle away from it
        for ever. A pull on the cloud's centre stops that.
        """
        remember(lesson, codes)
        fooling = OBJECTIVES[self.objective].generator(self.judge(codes)).mean()
        return self.settings.adversarial_weight * fooling + _DAMPING * codes.mean(0).square().sum()

    def critic_loss(self, recent: Codes) -> Tensor:
        with torch.no_grad():
            drawn = self.prior(len(recent.codes))
        objective = OBJECTIVES[self.objective]
        losses = objective.critic(*self.judge(torch.cat([drawn, recent.codes])).chunk(2))
        if objective.constraint == "penalty":
            between = drawn.lerp(recent.codes, torch.rand_like(drawn[:, :1])).requires_grad_()
            (slope,) = torch.autograd.grad(self.judge(between).sum(), between, create_graph=True)
            losses = losses + 10 * (slope.norm(dim=1) - 1).square()
        return losses.mean()

    def adversaries(self, materials: Materials) -> list[Steps]:
        return [self.code_steps("critic", self.critic, self.critic_loss, materials)]

    def code_steps(self, name: str, network: nn.Module, loss: Any, materials: Materials) -> Steps:
        """A network's steps on recent codes, which spares it a pass through the encoder."""
        optimiser = Optimiser(name, network, self.settings.criticism)
        count = self.settings.critic_steps
        return Steps(
            name, lambda _: recent_codes(materials, _CODES_IN_A_STEP), loss, [optimiser], count
        )


class AAESettings(AdversarialSettings):
    deletion: float = Field(default=0.2, ge=0, lt=1, description="Of the encoder's input tokens")
    label_weight: float = Field(default=10, ge=0, description="Of a classifier of labelled codes")


class AAE(Adversarial):
    paper = "Makhzani et al. 2016, Adversarial Autoencoders; with denoising, Shen et al. 2020"
    use = "For codes that rebuild their text well, and that offsets and interpolation can move."
    settings_type = AAESettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "generator": {"width": 1024, "dropout": 0.5, "tied": False},
        "encoder": {"embedding": 512, "width": 1024},
        "code": 128,
        "deletion": 0.3,
        "code_noise": 0,
        "skip": 0,
        "positional": False,
        "critic_width": 512,
        "critic_steps": 1,
        "adversarial_weight": 10,
        "batch_size": 256,
        "epochs": 50,
        "reconstruction": {"rate": 5e-4, "momentum": 0.5, "weight_decay": 0, "anneal": False},
        "reconstruction.clip": 0,
        "criticism.rate": 5e-4,
    }
    settings: AAESettings

    def __init__(self, settings: AAESettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.head = LabelHead(settings.code, shape) if shape.labels else None

    def phases(self, materials: Materials) -> list[Phase]:
        if self.head:
            self.head.count(materials.train.labels)
        return super().phases(materials)

    def learners(self) -> list[nn.Module]:
        return [*super().learners(), *filter(None, [self.head])]

    def regularised(self, lesson: Lesson) -> tuple[Tensor, Tensor]:
        codes = self.blurred(self.codes(lesson.noised))
        penalty = self.mismatch(codes, lesson)
        if self.head:
            errors = self.head.loss(self.head(codes), lesson.texts.labels)
            penalty = penalty + self.settings.label_weight * errors.mean()
        return codes, penalty

    def codes_for(self, labels: Tensor, random: torch.Generator | None) -> Tensor:
        """With labels, one of several draws, favouring those in which the classifier finds them."""
        if not self.head or not labels.any():
            return super().codes_for(labels, random)
        repeated = labels.repeat_interleave(_CHOICES, 0)
        drawn = self.prior(len(repeated), random)
        beliefs = self.head(drawn).gather(1, repeated).sum(1).view(-1, _CHOICES)
        rows = torch.arange(len(labels), device=labels.device)
        return drawn[rows * _CHOICES + Draw(0.5, random=random)(beliefs)]
