"""Keep the likelihood model, and let a discriminator correct it as it writes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from counterfoil.decoding.draw import Draw
from counterfoil.decoding.particles import guided_sample
from counterfoil.methods.base import Materials, Method, Scale
from counterfoil.methods.mle import MLE, MLESettings
from counterfoil.methods.pools import Judged, pool_parts
from counterfoil.methods.sources import for_each_text
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape
from counterfoil.networks.prefixes import PrefixDiscriminator
from counterfoil.training.phases import Optimiser, OptimiserSettings, Phase, Steps, Validation

_LANGUAGE_SHARE = 0.65
_STEPS_A_POOL = 16
_TRUSTS = np.linspace(0, 1.5, 16)


class GuidedSettings(MLESettings):
    held_back: float = Field(
        default=0.1, ge=0, le=0.5, description="Share of texts for the discriminator alone"
    )
    discrimination: OptimiserSettings = OptimiserSettings(rate=1e-3, weight_decay=0.1, anneal=True)
    discriminator_epochs: float = Field(default=4, gt=0, description="The most, with no budget")
    particles: int = Field(default=8, ge=1, le=4096, description="Drafts behind each sample")
    strength: float = Field(default=1, ge=0, description="Multiplies the discriminator's log-odds")
    resample_below: float = Field(
        default=0.7, ge=0, le=1, description="Effective share of drafts. 0 only picks at the end"
    )
    distillations: int = Field(default=0, ge=0, le=20, description="Rounds of learning from it")
    distillation: OptimiserSettings = OptimiserSettings(rate=2e-4, anneal=True)


class Guided(Method):
    paper = "Our own, after Deng et al. 2020, Residual Energy-Based Models for Text Generation"
    use = "To correct `mle` with a discriminator, when sampling may cost ten times as much."
    settings_type = GuidedSettings
    settings: GuidedSettings
    trust: Tensor  # The factor that calibrates the discriminator: 0 if it knows nothing.

    def __init__(self, settings: GuidedSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.language = MLE(settings, shape)
        self.discriminator = PrefixDiscriminator(settings.generator, shape)
        self.register_buffer("trust", torch.ones(()))

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        budget = scale.budget_tokens and _LANGUAGE_SHARE * scale.budget_tokens
        return MLE.suited_to(scale._replace(budget_tokens=budget))

    def phases(self, materials: Materials) -> list[Phase]:
        """The generator has its own texts half by heart, so they would not show where it errs."""
        settings, train = self.settings, materials.train
        order = np.random.default_rng(materials.seed).permutation(len(train))
        kept, held = np.split(order, [len(order) - int(settings.held_back * len(order))])
        seen, fresh = (
            replace(materials, train=train.subset(r if len(r) else order)) for r in (kept, held)
        )
        share = (1 - _LANGUAGE_SHARE) / (1 + 2 * settings.distillations)
        phases = [
            replace(self.language.likelihood_phase(seen, "likelihood"), share=_LANGUAGE_SHARE)
        ]
        for number in range(1, 1 + settings.distillations):
            phases.append(self._discrimination(f"discriminator {number}", fresh, share))
            phases.append(self._distillation(f"distillation {number}", seen, share))
        return [*phases, self._discrimination("discriminator", fresh, share)]

    def realness(self, batch: Batch) -> Tensor:
        """An estimate of log p(text) - log generator(text), as a sum over its tokens."""
        odds: Tensor = (self.discriminator(batch) * batch.present).sum(1)
        return odds

    def discriminator_loss(self, judged: Judged) -> Tensor:
        """Each prefix's sum is its own log-odds, so that drafts can be weighed before they end."""
        batch, is_real = judged
        odds = (self.discriminator(batch, self.settings.generator.dropout) * batch.present).cumsum(
            1
        )
        losses = functional.softplus(odds * (1 - 2 * is_real[:, None]))
        return losses[:, -1].mean() + (losses * batch.present).sum(1).mean() / 10

    def distillation_loss(self, judged: Judged) -> Tensor:
        """Real texts and guided samples alike."""
        batch = judged[0]
        return self.language.generator.loss(
            batch, 0.1 / len(batch.tokens), self.settings.generator.dropout
        )

    def generate(
        self, labels: Tensor, draw: Draw, hardware: Hardware, prefix: Sequence[int] = ()
    ) -> Batch:
        settings = self.settings
        return guided_sample(
            self.language.generator.decoder(hardware),
            self.discriminator.body.decoder(hardware),
            labels,
            self.shape.longest,
            draw,
            prefix,
            particles=settings.particles,
            strength=settings.strength * float(self.trust),
            resample_below=settings.resample_below,
        )

    def _discrimination(self, name: str, materials: Materials, share: float) -> Phase:
        settings, hardware, valid = self.settings, materials.hardware, materials.valid
        size = settings.batch_size * _STEPS_A_POOL
        renew, judged = pool_parts(self.language, materials, size, 2 * settings.batch_size)

        def figures() -> dict[str, float]:
            fixed = Draw(random=torch.Generator(hardware.device).manual_seed(materials.seed))
            labels = torch.from_numpy(valid.labels).to(hardware.device)
            samples = self.language.generate(labels, fixed, hardware).sequences()
            with hardware.autocast():
                real, fake = (
                    for_each_text(self.realness, s, hardware.device) for s in (valid, samples)
                )
            losses = np.logaddexp(0, np.multiply.outer(_TRUSTS, [-real, fake])).mean((1, 2))
            self.trust.fill_(_TRUSTS[losses.argmin()])
            return {"discrimination_loss": float(losses.min())}

        optimiser = Optimiser(name, self.discriminator, settings.discrimination)
        per_epoch = len(materials.train) / size
        return Phase(
            name,
            [
                renew,
                Steps("discriminator", judged, self.discriminator_loss, [optimiser], _STEPS_A_POOL),
            ],
            math.ceil(max(10, settings.discriminator_epochs * per_epoch)),
            share,
            per_epoch,
            Validation(
                figures, "discrimination_loss", every=int(np.clip(per_epoch, 1, 10)), patience=4
            ),
            lambda: self.discriminator.borrow(self.language.generator),
        )

    def _distillation(self, name: str, materials: Materials, share: float) -> Phase:
        settings = self.settings
        size = settings.batch_size * _STEPS_A_POOL
        renew, judged = pool_parts(self, materials, size, 2 * settings.batch_size)
        optimiser = Optimiser(name, self.language.generator, settings.distillation)
        steps = Steps("distillation", judged, self.distillation_loss, [optimiser], _STEPS_A_POOL)
        return Phase(name, [renew, steps], 20, share, len(materials.train) / size)
