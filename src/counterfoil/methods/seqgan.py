"""SeqGAN: a language model, then REINFORCE on a discriminator's reward."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from counterfoil.corpus.batches import Sequences, length_batches
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.rollouts import prefix_values
from counterfoil.methods.base import Materials, Scale
from counterfoil.methods.mle import MLE, MLESettings
from counterfoil.methods.sources import random_texts
from counterfoil.methods.validation import sample_divergence
from counterfoil.networks.batch import Batch
from counterfoil.networks.discriminator import ConvolutionalDiscriminator, DiscriminatorSettings
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape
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


class SeqGANSettings(MLESettings):
    discriminator: DiscriminatorSettings = DiscriminatorSettings()
    borrow_embedding: bool = Field(default=True, description="Start it from the generator's")
    discrimination: OptimiserSettings = OptimiserSettings(rate=3e-3, weight_decay=0.1)
    policy: OptimiserSettings = OptimiserSettings(rate=1e-4)
    rollouts: int = Field(default=4, ge=1, le=1024, description="Completions of each prefix")
    baseline: bool = Field(default=True, description="Subtract the value before each token")
    negatives: int = Field(
        default=512, ge=1, le=10**7, description="Samples in a pool, beside as many real"
    )
    discriminator_steps: int = Field(default=16, ge=1, le=10**5, description="Steps on each pool")
    pools: int = Field(default=1, ge=1, le=100, description="Pools to each generator step")
    warm_up_pools: int = Field(default=50, ge=1, description="Before the game, with no budget")
    adversarial_rounds: int = Field(default=200, ge=1, description="With no budget")


class SeqGAN(MLE):
    paper = "Yu et al. 2017, SeqGAN: Sequence Generative Adversarial Nets with Policy Gradient"
    use = "The standard text-GAN baseline. It tends to trade diversity for quality."
    settings_type = SeqGANSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "generator": {"width": 32, "dropout": 0, "tied": False},
        "batch_size": 64,
        "likelihood": {
            "rate": 0.01,
            "momentum": 0.9,
            "weight_decay": 0,
            "clip": 5,
            "anneal": False,
        },
        "likelihood_epochs": 120,
        "patience": None,
        "discriminator.windows": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 15, 20],
        "discriminator.filters": [100, 200, 200, 200, 200, 100, 100, 100, 100, 100, 160, 160],
        "borrow_embedding": False,
        "discrimination": {"rate": 1e-4, "clip": 0},
        "policy": {"rate": 0.01, "clip": 5},
        "rollouts": 16,
        "baseline": False,
        "negatives": 10_000,
        "discriminator_steps": 939,  # Three passes over a pool.
        "pools": 5,
        "warm_up_pools": 50,
    }
    likelihood_share = 0.4
    settings: SeqGANSettings

    def __init__(self, settings: SeqGANSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.discriminator = ConvolutionalDiscriminator(settings.discriminator, shape)

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        """Roll-outs cost the square of a text's length, so long texts get fewer."""
        suited = super().suited_to(scale)
        rollouts = int(np.clip(60 * scale.texts / scale.tokens, 1, 4))
        return {**suited, "rollouts": rollouts, "negatives": 8 * suited["batch_size"]}

    def phases(self, materials: Materials) -> list[Phase]:
        settings, hardware = self.settings, materials.hardware

        def rewarded_samples(_: Moment) -> tuple[Batch, Tensor]:
            batch = self._imitate(random_texts(materials, settings.batch_size), hardware)
            return batch, self.advantages(batch, hardware)

        def figures() -> dict[str, float]:
            return {
                "ngram_divergence": sample_divergence(self, materials, _VALIDATION_SAMPLES),
                "held_out_loss": self.held_out_loss(materials),
            }

        policy = Optimiser("policy", self.generator, settings.policy)
        reinforce = Steps("policy", rewarded_samples, self.policy_loss, [policy])
        discriminate = self._discriminator_parts(materials)
        pools_per_epoch = len(materials.train) / settings.negatives
        return [
            self.likelihood_phase(materials, "pre-training"),
            Phase(
                "discriminator",
                discriminate,
                settings.warm_up_pools,
                0.1,
                pools_per_epoch,
                begin=self._borrow_embedding if settings.borrow_embedding else None,
            ),
            Phase(
                "adversarial",
                [reinforce, *discriminate * settings.pools],
                settings.adversarial_rounds,
                0.5,
                pools_per_epoch / settings.pools,
                Validation(figures, by="ngram_divergence", every=10),
            ),
        ]

    def realness(self, batch: Batch) -> Tensor:
        odds: Tensor = self.discriminator(batch)
        return odds

    def reward(self, batch: Batch) -> Tensor:
        """The discriminator's probability that each text is real: [rows]."""
        return torch.sigmoid(self.discriminator(batch))

    def advantages(self, batch: Batch, hardware: Hardware) -> Tensor:
        """Each token's action value (equation 4) less the value before it: [rows, time].

        The baseline comes from roll-outs that do not depend on the token, so it adds no bias.
        """
        decoder, rollouts = self.generator.decoder(hardware), self.settings.rollouts
        with hardware.autocast():
            values = prefix_values(decoder, batch, self.reward, rollouts, self.shape.longest)
        return values.diff(dim=1) if self.settings.baseline else values[:, 1:]

    def policy_loss(self, rewarded: tuple[Batch, Tensor]) -> Tensor:
        """Its gradient is that of equation 7, negated."""
        batch, advantages = rewarded
        return self.generator.loss(batch, advantages / len(advantages))

    def discriminator_loss(self, judged: tuple[Batch, Tensor]) -> Tensor:
        """Equation 5."""
        batch, is_real = judged
        odds = self.discriminator(batch, self.settings.discriminator.dropout)
        return functional.binary_cross_entropy_with_logits(odds, is_real)

    @torch.no_grad()
    def _borrow_embedding(self) -> None:
        """From a random embedding, a discriminator is still guessing when a short budget ends."""
        source, target = self.generator.embedding.tokens, self.discriminator.embedding.tokens
        centred = source - source.mean(0)
        components = (
            centred @ torch.linalg.svd(centred, full_matrices=False).Vh[: target.shape[1]].T
        )
        target[:, : components.shape[1]] = 0.3 * components / components.std()

    def _discriminator_parts(self, materials: Materials) -> list[Steps | Action]:
        """Make a pool, of real texts and then as many samples, and learn to tell them apart."""
        settings, pool, device = self.settings, materials.workspace, materials.hardware.device

        def renew_pool() -> None:
            real = random_texts(materials, settings.negatives)
            both = Sequences.join([real, self._imitate(real, materials.hardware).sequences()])
            for name in ("tokens", "lengths", "labels"):
                pool[name] = torch.from_numpy(getattr(both, name))

        def pooled(moment: Moment) -> tuple[Batch, Tensor]:
            both = Sequences(
                *(pool[name].cpu().numpy() for name in ("tokens", "lengths", "labels"))
            )
            lap, step = divmod(moment.step, math.ceil(len(both) / settings.batch_size))
            random = np.random.default_rng([materials.seed, lap])
            rows = length_batches(both.lengths, settings.batch_size, random)[step]
            is_real = torch.tensor(rows < settings.negatives, dtype=torch.float32, device=device)
            return Batch.of(both.select(rows), device), is_real

        optimiser = Optimiser("discrimination", self.discriminator, settings.discrimination)
        count = settings.discriminator_steps
        return [
            renew_pool,
            Steps("discriminator", pooled, self.discriminator_loss, [optimiser], count),
        ]

    def _imitate(self, real: Sequences, hardware: Hardware) -> Batch:
        """A sample for each real text, with its labels."""
        labels = torch.from_numpy(real.labels).to(hardware.device)
        return self.generate(labels, Draw(), hardware)
