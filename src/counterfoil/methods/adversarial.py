"""What the sequence GANs share: likelihood first, then a discriminator, and then the game."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor

from counterfoil.methods.base import Materials, Scale
from counterfoil.methods.mle import MLE, MLESettings
from counterfoil.methods.pools import imitate, pool_parts
from counterfoil.methods.sources import random_texts
from counterfoil.methods.validation import sample_figures
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape, Store
from counterfoil.training.phases import (
    Action,
    Moment,
    Optimiser,
    OptimiserSettings,
    Phase,
    Steps,
    Validation,
)

_VALIDATION_SAMPLES = 2000
CONSTANT_REWARD = 0.5


class AdversarialSettings(MLESettings):
    borrow_embedding: bool = Field(default=True, description="Start it from the generator's")
    discrimination: OptimiserSettings = OptimiserSettings(rate=3e-3, weight_decay=0.1)
    policy: OptimiserSettings = OptimiserSettings(rate=1e-4)
    negatives: int = Field(
        default=512, ge=1, le=10**7, description="Samples in a pool, beside as many real"
    )
    discriminator_steps: int = Field(default=16, ge=1, le=10**5, description="Steps on each pool")
    pools: int = Field(default=1, ge=1, le=100, description="Pools in a round")
    generator_steps: int = Field(default=1, ge=1, le=10**5, description="In a round")
    warm_up_pools: int = Field(default=50, ge=0, description="Before the game, with no budget")
    adversarial_rounds: int = Field(default=200, ge=1, description="With no budget")


class PolicySettings(AdversarialSettings):
    baseline: bool = Field(default=True, description="Subtract the reward that was to be expected")
    constant_reward: bool = Field(default=False, description="A control: reward everything alike")

    @property
    def subtracts_baseline(self) -> bool:
        """Never from a constant reward, as nothing would be left to control for."""
        return self.baseline and not self.constant_reward


class Adversarial(MLE):
    """A method gives its discriminator, that network's loss, and each token's reward."""

    likelihood_share = 0.38
    rounds_between_validations: ClassVar[int] = 25
    settings: AdversarialSettings
    discriminator: Any

    def __init__(self, settings: AdversarialSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.before = Store()  # All the weights as they were when the game began.

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        suited = super().suited_to(scale)
        return {**suited, "negatives": 8 * suited["batch_size"]}

    @abstractmethod
    def discriminator_loss(self, judged: Any) -> Tensor: ...

    def advantages(self, batch: Batch, hardware: Hardware) -> Tensor:
        """What each sampled token's log-probability is weighted by: [rows, time or 1]."""
        raise NotImplementedError

    def policy_loss(self, rewarded: tuple[Batch, Tensor]) -> Tensor:
        """Its gradient is REINFORCE's (Williams 1992), negated."""
        batch, advantages = rewarded
        return self.generator.loss(batch, advantages / len(advantages))

    def realness(self, batch: Batch) -> Tensor:
        odds: Tensor = self.discriminator(batch)
        return odds

    def generator_parts(self, materials: Materials) -> list[Steps | Action]:
        @torch.no_grad()
        def rewarded_samples(_: Moment) -> tuple[Batch, Tensor]:
            real = random_texts(materials, self.settings.batch_size)
            batch = imitate(self, real, materials.hardware)
            with materials.hardware.autocast():
                return batch, self.advantages(batch, materials.hardware)

        count = self.settings.generator_steps
        return [Steps("policy", rewarded_samples, self.policy_loss, [self.policy()], count)]

    def discriminator_parts(self, materials: Materials) -> list[Steps | Action]:
        settings = self.settings
        renew, judged = pool_parts(self, materials, settings.negatives, settings.batch_size)
        return [renew, self.discriminator_steps(judged)]

    def discriminator_steps(self, source: Any) -> Steps:
        optimiser = Optimiser("discrimination", self.discriminator, self.settings.discrimination)
        count = self.settings.discriminator_steps
        return Steps("discriminator", source, self.discriminator_loss, [optimiser], count)

    def policy(self) -> Optimiser:
        return Optimiser("policy", self.writer(), self.settings.policy)

    def phases(self, materials: Materials) -> list[Phase]:
        settings, discriminate = self.settings, self.discriminator_parts(materials)
        pools_per_epoch = len(materials.train) / settings.negatives

        def figures() -> dict[str, float]:
            held_out = {"held_out_loss": self.held_out_loss(materials)}
            return sample_figures(self, materials, _VALIDATION_SAMPLES) | held_out

        def borrow() -> None:
            if settings.borrow_embedding:
                self.discriminator.borrow(self.generator)

        def remember() -> None:
            if not settings.warm_up_pools:
                borrow()
            for name, tensor in self.state_dict().items():
                self.before[name.replace(".", "/")] = tensor.clone()

        phases = [self.likelihood_phase(materials, "pre-training")] if self.likelihood_share else []
        if rounds := settings.warm_up_pools:
            phases.append(
                Phase("discriminator", discriminate, rounds, 0.08, pools_per_epoch, None, borrow)
            )
        game = Phase(
            "adversarial",
            [*self.generator_parts(materials), *discriminate * settings.pools],
            settings.adversarial_rounds,
            0.54,
            pools_per_epoch / settings.pools,
            Validation(figures, "ngram_divergence", self.rounds_between_validations, noise=0.01),
            remember,
        )
        return [*phases, game]

    def rewind(self) -> None:
        """Go back to the weights with which the game began."""
        saved = {name.replace("/", "."): tensor for name, tensor in self.before.named_buffers()}
        self.load_state_dict(saved, strict=False)


def discounted(rewards: Tensor, discount: float) -> Tensor:
    """Each token's reward, plus the discounted ones after it. Both are [rows, time]."""
    places = torch.arange(rewards.shape[1], device=rewards.device)
    delays = places[:, None] - places
    return (rewards[..., None] * (discount ** delays.clamp(min=0) * (delays >= 0))).sum(1)
