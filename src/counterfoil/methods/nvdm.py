"""A variational autoencoder of bags of words, whose dimensions are topics."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.methods.base import Materials, Method, MethodSettings, Scale
from counterfoil.methods.sources import Epochs, for_each_text, held_out_mean, log_unigram
from counterfoil.networks.batch import Batch
from counterfoil.networks.gaussian import Gaussian
from counterfoil.networks.layers import Shape
from counterfoil.training.phases import Optimiser, OptimiserSettings, Phase, Steps, Validation

_TOKENS_OF_THE_SPREAD = 30_000


class NVDMSettings(MethodSettings):
    vocabulary: int | None = Field(default=5000, ge=1, le=10**6, description="Words to learn")
    width: int = Field(default=256, ge=1, le=8192, description="The encoder's hidden size")
    code: int = Field(default=20, ge=1, le=8192, description="Topics")
    batch_size: int = Field(default=64, ge=1, le=65_536, description="Texts in a gradient step")
    bound: OptimiserSettings = OptimiserSettings(rate=3e-3, weight_decay=0.1, anneal=True)
    epochs: float = Field(default=50, gt=0, description="With no budget")


class NVDM(Method):
    paper = "Miao et al. 2016, Neural Variational Inference for Text Processing"
    use = "To list the topics of paragraphs or documents. It ignores word order, and cannot write."
    settings_type = NVDMSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "vocabulary": 2000,
        "width": 500,
        "code": 50,
        "bound": {"rate": 5e-5, "weight_decay": 0, "anneal": False},
    }
    conditional = False
    tokens = "folded"
    settings: NVDMSettings
    spread: Tensor  # Of each number of the training texts' codes. An unused topic has none.

    def __init__(self, settings: NVDMSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.words = nn.EmbeddingBag(shape.vocabulary, settings.width, mode="sum")
        self.bias = nn.Parameter(torch.zeros(settings.width))
        nn.init.normal_(self.words.weight, std=(3 * shape.vocabulary) ** -0.5)
        self.encoder = nn.Linear(settings.width, 2 * settings.code)
        self.decoder = nn.Linear(settings.code, shape.vocabulary)
        nn.init.normal_(self.decoder.weight, std=0.02)  # Or random words would stay in the topics.
        self.register_buffer("spread", torch.ones(settings.code))

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        return {"epochs": round(float(np.clip(300_000 / scale.texts, 2, 300)), 1)}

    def phases(self, materials: Materials) -> list[Phase]:
        settings, epochs = self.settings, Epochs(materials, self.settings.batch_size)
        optimiser = Optimiser("bound", self, settings.bound)
        steps = Steps("bound", epochs, lambda batch: self.cost(batch).mean(), [optimiser])

        def figures() -> dict[str, float]:
            texts = materials.train.spread(_TOKENS_OF_THE_SPREAD)
            codes = for_each_text(self.codes, texts, materials.hardware.device)
            self.spread.copy_(torch.from_numpy(codes.std(0)))
            return {"held_out_nats": held_out_mean(self.cost, materials)}

        validation = Validation(
            figures,
            by="held_out_nats",
            every=min(max(epochs.steps, 50), 500),
        )
        rounds = math.ceil(settings.epochs * epochs.steps)

        def begin() -> None:
            logits = log_unigram(materials.train.counts(self.shape.vocabulary))
            self.decoder.bias.data.copy_(logits - logits.mean())

        return [Phase("topics", [steps], rounds, 1, epochs.steps, validation, begin)]

    def cost(self, batch: Batch) -> Tensor:
        """The variational bound of equation 5, negated: [rows]."""
        posterior = self.posterior(batch)
        return self.reconstruction(batch, posterior.at()) + posterior.divergence().sum(1)

    def posterior(self, batch: Batch) -> Gaussian:
        """From log(1 + each word's count), of which each use of the word carries a part."""
        tokens, known = self._words(batch)
        ordered = tokens.sort(1).values
        counts = torch.searchsorted(ordered, tokens, right=True) - torch.searchsorted(
            ordered, tokens
        )
        bag = self.words(tokens, per_sample_weights=known * counts.log1p() / counts)
        return Gaussian.of(self.encoder((bag + self.bias).tanh()))

    def codes(self, batch: Batch) -> Tensor:
        return self.posterior(batch).mean

    def reconstruction(self, batch: Batch, codes: Tensor) -> Tensor:
        logits: Tensor = self.decoder(codes)
        tokens, known = self._words(batch)
        return -(logits.log_softmax(1, torch.float32).gather(1, tokens) * known).sum(1)

    def topics(self) -> Tensor:
        return (self.decoder.weight.detach() * self.spread).T

    def _words(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The tokens, and whether each is a known word: [rows, time] each."""
        known = (batch.tokens != BOUNDARY) & (batch.tokens < self.shape.vocabulary)
        return batch.tokens * known, known
