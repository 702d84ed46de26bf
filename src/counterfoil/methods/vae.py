"""The variational autoencoder, with the remedies for a decoder that ignores its code."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor

from counterfoil.methods.base import Scale
from counterfoil.methods.latent import Latent, LatentSettings, Lesson
from counterfoil.methods.mle import MLE
from counterfoil.networks.batch import Batch
from counterfoil.networks.gaussian import Gaussian


class VAESettings(LatentSettings):
    code: int = Field(default=32, ge=1, le=8192, description="Numbers in a code")
    skip: float = Field(default=1, ge=0, description="The code's weight in the output layer")
    positional: bool = Field(default=False, description="Tie half of a code's numbers to places")
    annealing: float = Field(
        default=0.3, ge=0, le=1, description="Share of training in which KL's weight rises to 1"
    )
    free_bits: float = Field(
        default=8, ge=0, description="Nats of KL that cost nothing, shared among the dimensions"
    )
    importance_samples: int = Field(
        default=8, ge=1, le=10_000, description="Codes drawn for a text's likelihood"
    )


class VAE(Latent):
    paper = "Bowman et al. 2016, Generating Sentences from a Continuous Space"
    use = "For a smooth space of sentences, and a bound on the likelihood."
    settings_type = VAESettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "code": 13,
        "word_dropout": 0.38,
        "free_bits": 0,
        "skip": 0,
    }
    outputs_per_number = 2
    settings: VAESettings

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        """Its decoder is mostly a language model, and overfits as one does."""
        dropout = MLE.suited_to(scale)["generator.dropout"]
        return {**super().suited_to(scale), "generator.dropout": dropout}

    def posterior(self, batch: Batch, rows: Tensor | None = None) -> Gaussian:
        return Gaussian.of(self.read(batch, rows))

    def codes(self, batch: Batch) -> Tensor:
        return self.posterior(batch).mean

    def regularised(self, lesson: Lesson) -> tuple[Tensor, Tensor]:
        """KL, annealed, with a floor under each dimension's (Kingma et al. 2016, appendix C.8).

        Only what tells texts apart is free. Otherwise all codes drift from the prior together, and
        samples come from where the decoder has never been.
        """
        settings, posterior = self.settings, self.posterior(lesson.noised)
        shared = posterior.pooled().divergence()[0]
        telling = posterior.divergence().mean(0) - shared
        divergence = shared + telling.clamp(min=settings.free_bits / settings.code)
        weight = (lesson.progress / settings.annealing).clamp(max=1) if settings.annealing else 1
        return posterior.at(), weight * divergence.sum()

    def held_out_cost(self, batch: Batch) -> Tensor:
        """The evidence lower bound, negated."""
        posterior = self.posterior(batch)
        (noise,) = self._fixed_noise(batch, 1)
        return self.reconstruction(batch, posterior.at(noise)) + posterior.divergence().sum(1)

    @torch.no_grad()
    def log_probabilities(self, batch: Batch) -> Tensor:
        """The importance-weighted bound (Burda et al. 2016), for each whole text: [rows, 1]."""
        posterior, count = self.posterior(batch), self.settings.importance_samples
        weights = [
            posterior.log_weight(noise) - self.reconstruction(batch, posterior.at(noise))
            for noise in self._fixed_noise(batch, count)
        ]
        return torch.stack(weights, 1).logsumexp(1, keepdim=True) - math.log(count)

    def _fixed_noise(self, batch: Batch, count: int) -> Tensor:
        """[count, rows, code]. Seeded by each text, so that its figure is always the same."""
        seeds = (batch.tokens.cumsum(1) * batch.present).sum(1).tolist()
        rows = [
            torch.randn(count, self.settings.code, generator=torch.Generator().manual_seed(seed))
            for seed in seeds
        ]
        return torch.stack(rows, 1).to(batch.tokens.device)
