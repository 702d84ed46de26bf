"""Latent models whose decoder is told the labels, and which rewrite a text by changing them."""

from collections.abc import Sequence

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from counterfoil.corpus.batches import length_batches
from counterfoil.corpus.tokenisers import Tokeniser
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.editing import Rewrite
from counterfoil.decoding.sampler import warn_of_cuts
from counterfoil.methods.base import Materials, Request
from counterfoil.methods.classifying import classifier_phase
from counterfoil.methods.latent import Latent, LatentSettings, Lesson
from counterfoil.networks.batch import Batch, filled_up
from counterfoil.networks.classifier import ClassifierSettings, TextClassifier
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape
from counterfoil.training.phases import Phase

_ROWS_AT_ONCE = 512
_CLASSIFIER_SHARE = 0.1
_TEMPERATURE_OF_ALTERNATIVES = 0.7


class AttributedSettings(LatentSettings):
    classifier: ClassifierSettings = ClassifierSettings()
    emphasis: float = Field(default=1, ge=0, description="Multiplies a rewrite's strength")


class Attributed(Latent):
    """A classifier supplies the labels that a text lacks, so the decoder always has them all."""

    conditional = True
    hides_labels = False
    settings: AttributedSettings

    def __init__(self, settings: AttributedSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        if shape.labels:
            self.classifier = TextClassifier(settings.classifier, shape)

    def phases(self, materials: Materials) -> list[Phase]:
        if not self.shape.labels:
            return super().phases(materials)
        first = classifier_phase(self.classifier, materials, _CLASSIFIER_SHARE)
        return [first, *super().phases(materials)]

    def lesson(self, texts: Batch, progress: float, materials: Materials) -> Lesson:
        return super().lesson(texts._replace(labels=self.labels_of(texts)), progress, materials)

    @torch.no_grad()
    def labels_of(self, batch: Batch) -> Tensor:
        if batch.labels.all():
            return batch.labels
        guessed = self.classifier.head.choose(self.classifier(batch)[:, 1:], Draw(0))
        return batch.labels.where(batch.labels > 0, guessed)

    def complete(self, labels: Tensor, random: torch.Generator | None) -> Tensor:
        """A label that is not given is drawn by its share of the training texts."""
        if labels.all():
            return labels
        return labels.where(labels > 0, self.draw_labels(len(labels), Draw(random=random)))

    def draw_labels(self, rows: int, draw: Draw) -> Tensor:
        """[rows, columns]."""
        head = self.classifier.head
        return head.choose(head.log_shares.expand(rows, -1), draw)

    @torch.no_grad()
    def rewrite(
        self, sentences: Sequence[str], request: Request, tokeniser: Tokeniser, hardware: Hardware
    ) -> list[list[Rewrite]]:
        """The greedy decoding, and for alternatives samples, the most convincing first."""
        unlabelled = np.zeros((len(sentences), len(self.shape.columns)), np.int64)
        texts = tokeniser.encode(sentences, unlabelled)
        column = self.shape.column_of(request.label)
        random = torch.Generator(hardware.device).manual_seed(0)
        draws = [Draw(0)] + [Draw(_TEMPERATURE_OF_ALTERNATIVES, random=random)] * (
            2 * request.top - 2
        )
        found: list[dict[str, float]] = [{} for _ in sentences]
        cut = 0
        for rows in length_batches(texts.lengths, _ROWS_AT_ONCE):
            batch = Batch.of(texts.select(filled_up(rows)), hardware.device)
            with hardware.autocast():
                codes, own = self.codes(batch), self.labels_of(batch)
            wanted = own.clone()
            wanted[:, column] = request.label
            # Going beyond the wanted label makes up for what the code still says of the old one.
            reach = request.strength * self.settings.emphasis
            steering = self.steer(codes, own).lerp(self.steer(codes, wanted), reach)
            for draw in draws:
                written = self.write(steering, draw, hardware)
                with hardware.autocast():
                    beliefs = self.classifier(written)[:, request.label].exp().tolist()
                sequences = written.sequences()
                cut += int(sequences.unfinished()[: len(rows)].sum())
                spelled = tokeniser.decode(sequences)
                for row, text, belief in zip(rows, spelled, beliefs, strict=False):
                    found[row].setdefault(text, belief)
        warn_of_cuts(cut, self.shape.longest)
        ranked = [[Rewrite(*pair) for pair in each.items()] for each in found]
        return [
            [first, *sorted(rest, key=lambda other: -other.confidence)][: request.top]
            for first, *rest in ranked
        ]

    @torch.no_grad()
    def rewrite_log_probabilities(self, sources: Batch, rewrites: Batch, label: int) -> Tensor:
        labels = self.labels_of(sources).clone()
        labels[:, self.shape.column_of(label)] = label
        hidden = self.hidden(rewrites._replace(labels=labels), self.codes(sources))
        return self.generator.log_probabilities(rewrites, hidden)
