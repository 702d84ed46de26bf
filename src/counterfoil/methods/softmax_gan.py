"""A GAN whose critic compares one-hot real text with the generator's softmax rows."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from counterfoil.corpus.batches import BOUNDARY, length_batches
from counterfoil.decoding.draw import Draw
from counterfoil.errors import CounterfoilError
from counterfoil.methods.base import Materials, Method, MethodSettings, Scale
from counterfoil.methods.objectives import OBJECTIVES, ObjectiveName
from counterfoil.methods.sources import Epochs
from counterfoil.methods.validation import sample_figures
from counterfoil.networks.batch import Batch
from counterfoil.networks.critics import Critic, CriticSettings
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape
from counterfoil.networks.soft_generators import SoftGeneratorSettings, soft_generator
from counterfoil.training.phases import (
    Action,
    Moment,
    Optimiser,
    OptimiserSettings,
    Phase,
    Steps,
    Validation,
)

_VALIDATION_SAMPLES = 4000
_MISMATCH = 3
_LOGITS_AT_ONCE = 1 << 23
ADAM = OptimiserSettings(rate=3e-3, momentum=0.5, memory=0.9, clip=0, anneal=True)


class SoftmaxGANSettings(MethodSettings):
    vocabulary: int | None = Field(default=4000, ge=1, le=10**6, description="Tokens to learn")
    generator: SoftGeneratorSettings = SoftGeneratorSettings()
    critic: CriticSettings = CriticSettings()
    objective: ObjectiveName = Field(
        default="wgan-gp", description="minimax, non-saturating, least-squares, wgan or wgan-gp"
    )
    penalty: float = Field(default=1, ge=0, description="The gradient penalty's weight")
    weight_limit: float = Field(default=0.05, gt=0, description="Where wgan clips the critic")
    batch_size: int = Field(default=64, ge=1, le=65_536, description="Texts in a gradient step")
    generation: OptimiserSettings = ADAM
    criticism: OptimiserSettings = ADAM
    critic_steps: int = Field(default=3, ge=1, le=1000, description="To each generator step")
    curriculum: float = Field(
        default=0, ge=0, le=1, description="Share of training in which texts grow to full length"
    )
    averaging: float = Field(
        default=0.99, ge=0, lt=1, description="Decay of the mean of weights that writes samples"
    )
    rounds: int = Field(default=4000, ge=1, description="Generator steps, with no budget")


class SoftmaxGAN(Method):
    paper = "Rajeswar et al. 2017, Adversarial Generation of Natural Language"
    use = "To study a GAN with no likelihood training. It learns small grammars, and little more."
    settings_type = SoftmaxGANSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "generator": {"noise": 64, "sharpness": 1},
        "generation": {"rate": 1e-4, "anneal": False},
        "criticism": {"rate": 1e-4, "anneal": False},
        "critic.architecture": "lstm",
        "critic_steps": 5,
        "penalty": 10,
        "curriculum": 0.5,
        "averaging": 0,
    }
    tokens = "word"
    settings: SoftmaxGANSettings
    length_counts: Tensor
    averages: Tensor

    def __init__(self, settings: SoftmaxGANSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.objective = OBJECTIVES[settings.objective]
        self.generator = soft_generator(settings.generator, shape)
        self.averaged = copy.deepcopy(self.generator).requires_grad_(False)
        self.register_buffer("averages", torch.zeros(()))
        self.critic = Critic(settings.critic, shape)
        # How often each length occurs: among all texts, and then with each label.
        self.register_buffer("length_counts", torch.zeros(shape.labels + 1, shape.longest))

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        """A small vocabulary bears higher rates, and makes large batches cheap.

        A sample breaks a grammar where its noise falls between two choices, and fewer numbers of
        noise leave fewer such places.
        """
        if scale.vocabulary >= 300:
            return {}
        asked = scale.asked
        stable = asked.objective == "wgan-gp" and asked.generator.architecture != "feed-forward"
        return {
            "generator": {"width": 64, "noise": 4} if stable else {},
            "batch_size": 128 if scale.texts > 5000 else 64,
            "generation.rate": 1e-2 if stable else 5e-3,
            "criticism.rate": 1e-2 if stable else 5e-3,
        }

    def phases(self, materials: Materials) -> list[Phase]:
        settings, train = self.settings, materials.train
        epochs, longest = Epochs(materials, settings.batch_size), train.lengths.max()

        def words(moment: Moment) -> Batch:
            growth = moment.progress / settings.curriculum if settings.curriculum else 1
            return epochs(moment).words(max(1, math.ceil(growth * longest)))

        def count_lengths() -> None:
            counts = np.zeros(self.length_counts.shape, np.float32)
            np.add.at(counts, (train.labels, np.maximum(train.lengths - 1, 1)[:, None]), 1)
            counts[0] = np.bincount(np.maximum(train.lengths - 1, 1), minlength=counts.shape[1])
            self.length_counts.copy_(torch.from_numpy(counts))

        def figures() -> dict[str, float]:
            return sample_figures(self, materials, _VALIDATION_SAMPLES)

        limit = settings.weight_limit if self.objective.constraint == "clip" else None
        criticism = Optimiser("criticism", self.critic, settings.criticism, limit)
        generation = Optimiser("generation", self.generator, settings.generation)
        parts: list[Steps | Action] = [
            Steps("critic", words, self.critic_loss, [criticism], settings.critic_steps),
            Steps("generator", words, self.generator_loss, [generation]),
            self._average,
        ]
        validation = Validation(figures, by="ngram_divergence", every=250, noise=0.005)
        rounds_per_epoch = epochs.steps / settings.critic_steps
        return [
            Phase(
                "adversarial",
                parts,
                settings.rounds,
                1,
                rounds_per_epoch,
                validation,
                count_lengths,
            )
        ]

    def soft_rows(self, like: Batch) -> Tensor:
        rows: Tensor = self.generator(like).softmax(2)
        return rows

    def judge_rows(self, rows: Tensor, like: Batch) -> Tensor:
        scores: Tensor = self.critic(self.critic.embed_rows(rows), like)
        return scores

    def realness(self, batch: Batch) -> Tensor:
        words = batch.words(self.shape.longest)
        scores: Tensor = self.critic(self.critic.embed_tokens(words.tokens), words)
        return scores

    def critic_loss(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            rows = self.soft_rows(batch)
        real, fake = self.critic.embed_tokens(batch.tokens), self.critic.embed_rows(rows)
        twice = Batch(*(torch.cat([tensor, tensor]) for tensor in batch))
        scores = self.critic(torch.cat([real, fake]), twice).chunk(2)
        losses = self.objective.critic(*scores)
        if self.shape.labels:
            # Real text under another's labels is fake too (Reed et al. 2016). Without this the
            # critic learns labels last, as fakes have graver faults.
            other = batch.labels.roll(1, 0)
            wrong = (other != batch.labels) & (other > 0) & (batch.labels > 0)
            mismatched = self.critic(real, batch._replace(labels=other.where(wrong, batch.labels)))
            losses = losses + _MISMATCH * wrong.any(1) * self.objective.critic(
                scores[0], mismatched
            )
        if self.objective.constraint == "penalty":
            between = real.lerp(fake, torch.rand_like(real[:, :1, :1]))
            losses = losses + self.settings.penalty * self.critic.gradient_penalty(between, batch)
        return losses.mean()

    def generator_loss(self, like: Batch) -> Tensor:
        return self.objective.generator(self.judge_rows(self.soft_rows(like), like)).mean()

    def _average(self) -> None:
        self.averages += 1
        # Early on the mean is short, or it would still be the random start.
        share = (9 / (8 + self.averages)).clamp(min=1 - self.settings.averaging)
        for mean, latest in zip(
            self.averaged.parameters(), self.generator.parameters(), strict=True
        ):
            mean.lerp_(latest, share)

    @torch.no_grad()
    def generate(
        self, labels: Tensor, draw: Draw, hardware: Hardware, prefix: Sequence[int] = ()
    ) -> Batch:
        """Each row's likeliest known word, as in the paper. The temperature scales the noise."""
        if prefix or draw.top_k or draw.top_p < 1:
            raise CounterfoilError(
                "this method writes a whole text from noise, so it takes no prefix, top-k or top-p"
            )
        counts = self.length_counts
        # Lengths as in training, given the labels, which are taken to be independent.
        given = ((counts[labels] + 1e-6) / (counts[0] + 1e-6)).prod(1)
        lengths = Draw(random=draw.random)((counts[0] * given).log())
        tokens = labels.new_full((len(labels), int(lengths.max()) + 1), BOUNDARY)
        texts = Batch(tokens, lengths, labels)
        size = max(1, _LOGITS_AT_ONCE // (self.shape.vocabulary * int(lengths.median())))
        for places in length_batches(lengths.cpu().numpy(), min(size, 128)):
            rows = torch.from_numpy(places).to(lengths.device)
            like = texts.select(rows)
            with hardware.autocast():
                logits = self.averaged(like, draw.temperature, draw.random)
            tokens[rows, : logits.shape[1]] = (logits[..., 1:-1].argmax(2) + 1) * like.present
        return Batch(tokens, lengths + 1, labels)
