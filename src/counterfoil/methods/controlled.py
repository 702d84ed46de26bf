"""Controlled generation: a VAE whose samples must show a classifier the labels they were given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.decoding.draw import Draw
from counterfoil.methods.attributed import Attributed, AttributedSettings
from counterfoil.methods.base import Materials
from counterfoil.methods.classifying import labelled
from counterfoil.methods.latent import Lesson
from counterfoil.methods.sources import Epochs
from counterfoil.methods.vae import VAE, VAESettings
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.training.phases import Moment, Optimiser, OptimiserSettings, Phase, Steps

_CONTROL_SHARE = 0.3
_DREAMS = 32
_ENTROPY_WEIGHT = 0.1


class ControlledSettings(AttributedSettings, VAESettings):
    label_weight: float = Field(default=2, ge=0, description="Of finding a sample's labels again")
    sleep: OptimiserSettings = OptimiserSettings(rate=5e-4, anneal=True)
    code_weight: float = Field(default=0.1, ge=0, description="Of finding a sample's code again")
    sleep_weight: float = Field(default=0.1, ge=0, description="Of samples, to the classifier")
    redraws: int = Field(default=3, ge=0, le=100, description="Of a sample that misses its labels")


class Dream(NamedTuple):
    """Samples with random labels, and the codes that they came from."""

    texts: Batch
    codes: Tensor


class Controlled(Attributed, VAE):
    paper = "Hu et al. 2017, Toward Controlled Generation of Text"
    use = "To write new text with several labels at once, from few labels or from word lists."
    settings_type = ControlledSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "generator.width": 300,
        "label_weight": 0.1,
        "free_bits": 0,
        "skip": 0,
        "redraws": 0,
    }
    needs_labels = True
    settings: ControlledSettings

    def phases(self, materials: Materials) -> list[Phase]:
        """Algorithm 1: a VAE first, and then the generator and the classifier in turn."""
        first, vae = super().phases(materials)
        size, hardware = self.settings.batch_size, materials.hardware
        texts, known = (Epochs(m, size, hiding=False) for m in (materials, labelled(materials)))

        @torch.no_grad()
        def dream(real: Batch) -> Dream:
            # From real texts' codes, where reconstruction keeps the decoder honest. Every label is
            # as likely as any other, so that rare ones are practised too.
            codes = self.posterior(real).at()[:_DREAMS]
            labels = self.draw_labels(len(codes), Draw(100))
            return Dream(self.decode(codes, labels, Draw(), hardware), codes)

        def waking(moment: Moment) -> tuple[Lesson, Dream]:
            real = texts(moment)
            return self.lesson(real, 1, materials), dream(real)

        def sleeping(moment: Moment) -> tuple[Batch, Dream]:
            return known(moment), dream(texts(moment))

        sleep = Optimiser("sleep", self.classifier, self.settings.sleep)
        parts = [
            Steps("generator", waking, self.generator_loss, [self.optimiser()]),
            Steps("sleep", sleeping, self.sleep_loss, [sleep]),
        ]
        rounds = max(1, round(_CONTROL_SHARE * vae.rounds / 2))
        control = Phase("control", parts, rounds, _CONTROL_SHARE, texts.steps)
        return [first, replace(vae, share=1 - _CONTROL_SHARE), control]

    def generator_loss(self, given: tuple[Lesson, Dream]) -> Tensor:
        """Equation 8."""
        lesson, dream = given
        return self.loss(lesson) + self.control_loss(dream)

    def control_loss(self, dream: Dream) -> Tensor:
        """Equations 6 and 7: a sample gives back its labels, and its code.

        The paper decodes soft tokens one by one. We sample first, and then pass the gradient
        straight through to all the softmax rows at once.
        """
        texts, generator = dream.texts, self.generator
        hidden = self.hidden(texts, dream.codes)
        soft = generator.softmax.logits(hidden).softmax(2)
        rows = soft + (-soft.detach()).scatter_add_(
            2, texts.tokens[..., None], soft.new_ones(()).expand_as(soft[..., :1])
        )
        missed: Tensor = -self.classifier(texts, rows).gather(1, texts.labels).sum(1)
        # The encoder is the judge of this term, so it must not learn from it.
        encoder = nn.ModuleList([self.encoder, self.to_code]).requires_grad_(False)
        lost = (self.posterior(texts, rows).mean - dream.codes).square().sum(1) / 2
        encoder.requires_grad_(True)
        return (self.settings.label_weight * missed + self.settings.code_weight * lost).mean()

    def sleep_loss(self, given: tuple[Batch, Dream]) -> Tensor:
        """Equation 11: labelled texts, and samples with the labels that they were asked for."""
        real, dream = given
        found = self.classifier(dream.texts)
        entropy = -(found.exp() * found).sum(1)
        asleep = _ENTROPY_WEIGHT * entropy - found.gather(1, dream.texts.labels).sum(1)
        awake = self.classifier.loss(real)
        loss: Tensor = awake.mean() + self.settings.sleep_weight * asleep.mean()
        return loss

    @torch.no_grad()
    def generate(
        self, labels: Tensor, draw: Draw, hardware: Hardware, prefix: Sequence[int] = ()
    ) -> Batch:
        """A text in which the run's own classifier misses a given label is drawn again."""
        texts = super().generate(labels, draw, hardware, prefix)
        tokens = functional.pad(texts.tokens, (0, self.shape.longest - texts.tokens.shape[1]))
        lengths, rows = texts.lengths, torch.arange(len(labels), device=labels.device)
        for _ in range(self.settings.redraws if labels.any() and not prefix else 0):
            with hardware.autocast():
                beliefs = self.classifier(texts).gather(1, texts.labels).amin(1).exp()
            if not len(rows := rows[beliefs < 0.5]):
                break
            texts = super().generate(labels[rows], draw, hardware)
            tokens[rows] = functional.pad(
                texts.tokens, (0, tokens.shape[1] - texts.tokens.shape[1])
            )
            lengths[rows] = texts.lengths
        return Batch(tokens[:, : int(lengths.max())], lengths, labels)

    def log_probabilities(self, batch: Batch) -> Tensor:
        """A text pays for each label that the classifier has to supply."""
        labels, head = self.labels_of(batch), self.classifier.head
        paid = head.normalise(head.log_shares)[labels] * (batch.labels == 0)
        return super().log_probabilities(batch._replace(labels=labels)) + paid.sum(1, keepdim=True)
