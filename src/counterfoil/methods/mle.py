"""Maximum likelihood: the language model that every other generator has to beat."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from torch import Tensor, nn

from counterfoil.decoding.draw import Draw
from counterfoil.decoding.rollouts import continued
from counterfoil.decoding.sampler import interleaved, sample
from counterfoil.methods.base import Materials, Method, MethodSettings, Scale
from counterfoil.methods.sources import Epochs, log_likelihoods, log_unigram
from counterfoil.networks.architectures import language_model
from counterfoil.networks.batch import Batch
from counterfoil.networks.generator import GeneratorSettings
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape, mean_over_time
from counterfoil.training.phases import (
    Moment,
    Optimiser,
    OptimiserSettings,
    Phase,
    Steps,
    Validation,
)

_TOKENS_WITHOUT_BUDGET = 15e6
"""About five minutes on two cores."""


class MLESettings(MethodSettings):
    generator: GeneratorSettings = GeneratorSettings()
    batch_size: int = Field(default=64, ge=1, le=65_536, description="Texts in a gradient step")
    likelihood: OptimiserSettings = OptimiserSettings(
        rate=3e-3, momentum=0.8, weight_decay=0.6, anneal=True
    )
    likelihood_epochs: float = Field(default=40, gt=0, description="The most, with no budget")
    patience: int | None = Field(
        default=3, ge=1, description="Validations without a gain before likelihood training ends"
    )
    scheduled_sampling: float = Field(
        default=0, ge=0, le=1, description="Share of inputs that are its own draws, by the end"
    )


class MLE(Method):
    paper = "Caccia et al. 2020, Language GANs Falling Short"
    use = "The default. Lower its temperature before you reach for a GAN."
    settings_type = MLESettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "generator": {"width": 512, "layers": 2, "dropout": 0.5, "tied": False},
        "batch_size": 128,
        "likelihood": {"rate": 1e-3, "momentum": 0.9, "weight_decay": 0, "anneal": False},
    }
    likelihood_share: ClassVar[float] = 1.0
    settings: MLESettings

    def __init__(self, settings: MLESettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.generator = language_model(settings.generator, shape)

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        """Regularise more, the more often each text will be seen."""
        seen = (scale.budget_tokens or math.inf) * cls.likelihood_share
        epochs = float(np.clip(_TOKENS_WITHOUT_BUDGET / scale.tokens, 2, 300))
        passes = seen / scale.tokens if scale.budget_tokens else epochs
        small, large = scale.tokens < 20_000, scale.tokens > 2e6 and passes * scale.tokens > 5e7

        def by_passes(*values: float) -> float:
            return round(float(np.interp(passes, [2, 8, 40], values)), 2)

        batch_size = 16 if small else 32 if passes * scale.tokens < 3e6 else 64
        # Weight decay forgets in 1 / (rate * decay) steps, which should span a few passes.
        most_decay = max(
            0.1, round(batch_size / (3 * MLESettings().likelihood.rate * scale.texts), 2)
        )
        return {
            "generator.width": 128 if small else 512 if large else 256,
            "generator.dropout": by_passes(0, 0.2, 0.35),
            "likelihood.weight_decay": min(by_passes(0.1, 0.5, 0.6), most_decay),
            "batch_size": batch_size,
            "likelihood_epochs": round(epochs, 1),
        }

    def phases(self, materials: Materials) -> list[Phase]:
        return [self.likelihood_phase(materials, "likelihood")]

    def likelihood_phase(self, materials: Materials, name: str) -> Phase:
        settings, generator = self.settings, self.generator
        epochs = Epochs(materials, settings.batch_size)
        # Dividing each batch by its own size would favour short texts, as batches go by length.
        scale = epochs.steps / len(materials.train.tokens)

        def texts_and_inputs(moment: Moment) -> tuple[Batch, Batch]:
            """Scheduled sampling (Bengio et al. 2015), at a rate that rises in a straight line."""
            texts, rate = epochs(moment), settings.scheduled_sampling * moment.progress
            if not rate:
                return texts, texts
            return texts, interleaved(generator.decoder(materials.hardware), texts, rate)

        steps = Steps(
            "likelihood",
            texts_and_inputs,
            lambda given: self.likelihood_loss(given[0], given[1], scale),
            [Optimiser("likelihood", self.writer(), settings.likelihood)],
        )
        every = min(max(epochs.steps, 25), 400)
        validation = Validation(
            lambda: {"held_out_loss": self.held_out_loss(materials)},
            by="held_out_loss",
            every=every,
            # Over less than a pass, the noise of a steady learning rate would pass for a stall.
            patience=settings.patience
            and max(settings.patience, math.ceil(1.5 * epochs.steps / every)),
            # Its own inputs worsen this figure, which would then undo them.
            noise=math.inf if settings.scheduled_sampling else 0,
        )
        return Phase(
            name,
            [steps],
            rounds=math.ceil(settings.likelihood_epochs * epochs.steps),
            share=self.likelihood_share,
            rounds_per_epoch=epochs.steps,
            validation=validation,
            begin=lambda: generator.start_from(
                log_unigram(materials.train.counts(self.shape.vocabulary))
            ),
        )

    def writer(self) -> nn.Module:
        """The networks that write, and so learn from likelihood."""
        return self.generator

    def likelihood_loss(self, texts: Batch, inputs: Batch, scale: float) -> Tensor:
        hidden = self.generator.hidden(inputs, self.settings.generator.dropout)
        return self.generator.loss_from(hidden, texts, scale)

    def held_out_loss(self, materials: Materials) -> float:
        """Nats for each known token of the validation texts."""
        # Without labels, so that the figure compares between any two runs.
        valid = replace(materials.valid, labels=0 * materials.valid.labels)
        with materials.hardware.autocast():
            total = log_likelihoods(self, valid, materials.hardware.device).sum()
        return float(-total / np.count_nonzero(valid.tokens < self.shape.vocabulary))

    def generate(
        self, labels: Tensor, draw: Draw, hardware: Hardware, prefix: Sequence[int] = ()
    ) -> Batch:
        return sample(self.generator.decoder(hardware), labels, self.shape.longest, draw, prefix)

    def continued(self, openings: Batch, hardware: Hardware) -> Batch:
        return continued(self.generator.decoder(hardware), openings, self.shape.longest)

    def log_probabilities(self, batch: Batch) -> Tensor:
        return self.generator.log_probabilities(batch)

    def features(self, batch: Batch) -> Tensor:
        return mean_over_time(self.generator.hidden(batch), batch.present)
