"""LeakGAN: the discriminator leaks its features to a manager, which guides a worker."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.methods.base import Materials
from counterfoil.methods.pools import imitate
from counterfoil.methods.seqgan import SeqGAN, SeqGANSettings
from counterfoil.methods.sources import Epochs, random_texts
from counterfoil.networks.batch import Batch
from counterfoil.networks.layers import Shape
from counterfoil.networks.leaky import HORIZON, LeakyGenerator
from counterfoil.training.phases import Action, Moment, Optimiser, OptimiserSettings, Steps

_RESCALING = 12


class LeakGANSettings(SeqGANSettings):
    management: OptimiserSettings = OptimiserSettings(rate=3e-3)
    interleaved: int = Field(default=1, ge=0, description="Likelihood steps after each pool")

    @model_validator(mode="after")
    def _recurrent(self) -> Self:
        if (
            self.generator.architecture not in ("lstm", "gru", "elman")
            or self.discriminator.slices > 1
        ):
            raise ValueError(
                "leakgan needs a recurrent generator, and a discriminator of one slice"
            )
        return self


class LeakGAN(SeqGAN):
    paper = "Guo et al. 2018, Long Text Generation via Adversarial Training with Leaked Information"
    use = "The baseline for long text. Its published samples were drawn at a temperature of 0.67."
    settings_type = LeakGANSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        **SeqGAN.paper_preset,
        "rollouts": 4,
        "policy.rate": 1.5e-3,
        "management.rate": 1.5e-3,
    }
    settings: LeakGANSettings
    generator: LeakyGenerator

    def __init__(self, settings: LeakGANSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.generator = LeakyGenerator(settings.generator, shape, self.discriminator)

    def likelihood_loss(self, texts: Batch, inputs: Batch, scale: float) -> Tensor:
        """The worker starts alone, as there is nothing to leak yet."""
        hidden = self.generator.unmanaged(inputs, self.settings.generator.dropout)
        return self.generator.loss_from(hidden, texts, scale)

    def manager_loss(self, valued: tuple[Batch, Tensor]) -> Tensor:
        """A goal should point where the features then go, the more so the better the text."""
        batch, values = valued
        features, goals = self.generator.goals(batch)
        ends = (torch.arange(goals.shape[1], device=goals.device) + HORIZON).clamp(
            max=goals.shape[1]
        )
        agreement = functional.cosine_similarity(features[:, ends] - features[:, :-1], goals, 2)
        return -(values * agreement * batch.present).sum(1).mean()

    def obedience(self, batch: Batch) -> Tensor:
        """The worker's intrinsic reward: how well a token meets the last goals, [rows, time]."""
        features, goals = self.generator.goals(batch)
        places, found = torch.arange(goals.shape[1], device=goals.device), []
        for age in range(HORIZON):
            set_at = (places - age).clamp(min=0)
            moved = features[:, 1:] - features[:, set_at]
            found.append(functional.cosine_similarity(moved, goals[:, set_at], 2))
        return torch.stack(found).mean(0)

    def worker_rewards(self, batch: Batch, values: Tensor) -> Tensor:
        """The value of the text after each token, times its obedience. Both are [rows, time]."""
        rewards = values * self.obedience(batch) * batch.present
        if self.settings.subtracts_baseline:  # The other rows' mean at the same place.
            rewards -= (rewards.sum(0) - rewards) / (batch.present.sum(0) - 1).clamp(min=1)
        return rewards

    def generator_parts(self, materials: Materials) -> list[Steps | Action]:
        @torch.no_grad()
        def rewarded_samples(_: Moment) -> tuple[Batch, Tensor, Tensor]:
            batch = imitate(
                self, random_texts(materials, self.settings.batch_size), materials.hardware
            )
            values = rescaled(self.values(batch, materials.hardware)[:, 1:], batch.present)
            return batch, values, self.worker_rewards(batch, values)

        def loss(given: tuple[Batch, Tensor, Tensor]) -> Tensor:
            return self.manager_loss(given[:2]) + self.policy_loss((given[0], given[2]))

        optimisers = [self.policy(), self._management()]
        return [Steps("policy", rewarded_samples, loss, optimisers, self.settings.generator_steps)]

    def discriminator_parts(self, materials: Materials) -> list[Steps | Action]:
        """As the features change, manager and worker are kept in step with them on real text."""
        epochs, dropout = (
            Epochs(materials, self.settings.batch_size),
            self.settings.generator.dropout,
        )
        scale = epochs.steps / len(materials.train.tokens)

        def loss(real: Batch) -> Tensor:
            return self.manager_loss((real, real.present)) + self.generator.loss(
                real, scale, dropout
            )

        optimisers = [self.policy(), self._management()]
        interleaved = Steps("interleaved", epochs, loss, optimisers, self.settings.interleaved)
        return [*super().discriminator_parts(materials), interleaved]

    def writer(self) -> nn.Module:
        own = self.generator
        return nn.ParameterList(
            p for n, p in own.named_parameters() if not n.startswith(("manager", "to_goal"))
        )

    def _management(self) -> Optimiser:
        manager = nn.ModuleList([self.generator.manager, self.generator.to_goal])
        return Optimiser("management", manager, self.settings.management)


def rescaled(values: Tensor, present: Tensor) -> Tensor:
    """The bootstrapped rescaled activation: by rank among the rows at each place, [rows, time]."""
    leads = ((values[:, None] - values).sign() * present).sum(1) / present.sum(0).clamp(min=1)
    return torch.sigmoid(_RESCALING * leads / 2)
