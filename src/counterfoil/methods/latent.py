"""The encoder and decoder that the latent-variable methods share. Each adds its regulariser."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.sampler import sample
from counterfoil.methods.base import Materials, Method, MethodSettings, Scale
from counterfoil.methods.mle import MLE
from counterfoil.methods.sources import Epochs, held_out_mean, log_unigram
from counterfoil.methods.validation import sample_figures
from counterfoil.networks.architectures import language_model
from counterfoil.networks.batch import Batch
from counterfoil.networks.binding import Binding, Skipping
from counterfoil.networks.generator import GeneratorSettings
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape, mean_over_time
from counterfoil.networks.reader import Reader, ReaderSettings
from counterfoil.training.phases import (
    Moment,
    Optimiser,
    OptimiserSettings,
    Phase,
    Steps,
    Validation,
)

_REMEMBERED = 256
_SAMPLES_WATCHED = 500


class LatentSettings(MethodSettings):
    generator: GeneratorSettings = GeneratorSettings(dropout=0)
    encoder: ReaderSettings = ReaderSettings()
    code: int = Field(default=64, ge=1, le=8192, description="Numbers in a code")
    skip: float = Field(default=4, ge=0, description="The code's weight in the output layer")
    positional: bool = Field(default=True, description="Tie half of a code's numbers to places")
    deletion: float = Field(default=0, ge=0, lt=1, description="Of the encoder's input tokens")
    word_dropout: float = Field(default=0, ge=0, le=1, description="Of the decoder's input tokens")
    batch_size: int = Field(default=64, ge=1, le=65_536, description="Texts in a gradient step")
    reconstruction: OptimiserSettings = OptimiserSettings(rate=5e-3, weight_decay=0.1, anneal=True)
    epochs: float = Field(default=20, gt=0, description="With no budget")


class Codes(NamedTuple):
    """Codes, [rows, code], and their texts' labels, [rows, columns]."""

    codes: Tensor
    labels: Tensor


class Lesson(NamedTuple):
    """What one step of reconstruction works on."""

    texts: Batch
    noised: Batch  # What the encoder reads.
    progress: Tensor  # From 0 to 1 through the phase.
    # A batch has texts of one length. The last few batches' codes are a fairer sample of all codes.
    recent: Codes


class Latent(Method):
    """A text becomes a code, which is added to each of a language model's inputs.

    With `skip` it is added to the outputs too (Dieng et al. 2019), and is learned much sooner.
    """

    conditional = False
    settings: LatentSettings
    hides_labels: ClassVar[bool] = True
    """Whether its decoder also learns to do without them."""
    outputs_per_number: ClassVar[int] = 1
    """What the encoder gives for each number of a code."""

    def __init__(self, settings: LatentSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.encoder = Reader(shape.vocabulary, settings.encoder.embedding, settings.encoder.width)
        read = settings.encoder.embedding + 2 * settings.encoder.width
        self.to_code = nn.Linear(read, self.outputs_per_number * settings.code)
        self.from_code = nn.Linear(settings.code, settings.generator.width)
        self.generator = language_model(settings.generator, shape)
        self.binding = Binding(max(read, settings.generator.width), settings.positional)
        # What is bound must reach the same numbers to be unbound, so the way starts open.
        self.to_code.weight.data[: settings.code] += torch.eye(settings.code, read)
        self.from_code.weight.data += 0.5 * torch.eye(settings.generator.width, settings.code)

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        suited = MLE.suited_to(scale)
        return {
            "generator.width": suited["generator.width"],
            "batch_size": suited["batch_size"],
            "epochs": round(suited["likelihood_epochs"] * 2 / 3, 1),
        }

    # What a method changes.

    def read(self, batch: Batch, rows: Tensor | None = None) -> Tensor:
        """The encoder's outputs, for tokens or for soft `rows`."""
        vectors = self.encoder.embed(batch, 0, rows)
        hidden = self.binding(
            torch.cat([vectors, *self.encoder(vectors, batch)], 2), len(vectors[0])
        )
        # A sum is learned sooner than maxima or last states are.
        summed = mean_over_time(hidden, batch.present) * batch.lengths[:, None].sqrt()
        outputs: Tensor = self.to_code(summed)
        return outputs.float()

    def codes(self, batch: Batch) -> Tensor:
        return self.read(batch)

    def regularised(self, lesson: Lesson) -> tuple[Tensor, Tensor]:
        """The codes to reconstruct from, [rows, code], and the regulariser's mean for a text."""
        raise NotImplementedError

    def prior(self, rows: int, random: torch.Generator | None = None) -> Tensor:
        """New codes: [rows, code]."""
        device = self.generator.bias.device
        return torch.randn(rows, self.settings.code, generator=random, device=device)

    def codes_for(self, labels: Tensor, random: torch.Generator | None) -> Tensor:
        """A new code for each row of labels."""
        return self.prior(len(labels), random)

    def labels_of(self, batch: Batch) -> Tensor:
        return batch.labels

    def steer(self, codes: Tensor, labels: Tensor) -> Tensor:
        """What the generator is told, at the scale of its embedding: [rows, width]."""
        steering: Tensor = self.from_code(codes).float() * self.settings.generator.width**-0.5
        return steering + self.generator.embedding.of_labels(labels)

    def complete(self, labels: Tensor, random: torch.Generator | None) -> Tensor:
        """The labels that a new text is to have, given some of them."""
        return labels

    def adversaries(self, materials: Materials) -> list[Steps]:
        """The steps that follow each step of reconstruction."""
        return []

    def held_out_cost(self, batch: Batch) -> Tensor:
        """What weights are chosen by: [rows]."""
        return self.reconstruction(batch, self.codes(batch))

    # Training.

    def phases(self, materials: Materials) -> list[Phase]:
        settings, epochs = (
            self.settings,
            Epochs(materials, self.settings.batch_size, hiding=self.hides_labels),
        )

        def begin() -> None:
            self.generator.start_from(log_unigram(materials.train.counts(self.shape.vocabulary)))
            labels = torch.zeros(_REMEMBERED, len(self.shape.columns), dtype=torch.int64)
            materials.workspace["labels"] = labels.to(materials.hardware.device)
            with torch.no_grad():
                materials.workspace["codes"] = self.prior(_REMEMBERED)

        def lesson(moment: Moment) -> Lesson:
            return self.lesson(epochs(moment), moment.progress, materials)

        steps = Steps("reconstruction", lesson, self.loss, [self.optimiser()])
        rounds, parts = math.ceil(settings.epochs * epochs.steps), self.adversaries(materials)

        def figures() -> dict[str, float]:
            watched = sample_figures(self, materials, _SAMPLES_WATCHED) if parts else {}
            return {"held_out_nats": held_out_mean(self.held_out_cost, materials), **watched}

        validation = Validation(
            figures,
            by="held_out_nats",
            every=min(max(epochs.steps, 50), 500),
            noise=1,  # An adversary costs some reconstruction, and needs time to do its work.
        )
        return [Phase("autoencoder", [steps, *parts], rounds, 1, epochs.steps, validation, begin)]

    def learners(self) -> list[nn.Module]:
        """The networks that learn from `loss`."""
        return [self.encoder, self.to_code, self.from_code, self.generator]

    def optimiser(self) -> Optimiser:
        return Optimiser(
            "reconstruction", nn.ModuleList(self.learners()), self.settings.reconstruction
        )

    def lesson(self, texts: Batch, progress: float, materials: Materials) -> Lesson:
        noised = _delete(texts, self.settings.deletion) if self.settings.deletion else texts
        now = torch.tensor(progress, device=texts.tokens.device)
        return Lesson(texts, noised, now, recent_codes(materials))

    def loss(self, lesson: Lesson) -> Tensor:
        """Nats of reconstruction, plus the regulariser, for a text."""
        codes, penalty = self.regularised(lesson)
        texts = inputs = lesson.texts
        if rate := self.settings.word_dropout:
            inputs = texts.masked(rate, self.shape.vocabulary)
        hidden = self.hidden(inputs, codes, self.settings.generator.dropout)
        return self.generator.loss_from(hidden, texts, 1 / len(codes)) + penalty

    def hidden(self, texts: Batch, codes: Tensor, dropout: float = 0.0) -> Tensor:
        """What the output layer is given, for each token of the texts: [rows, time, width]."""
        steering = self.steer(codes, texts.labels)
        hidden = self.generator.hidden(texts.unlabelled(), dropout, steering)
        if not self.settings.skip:
            return hidden
        skipped: Tensor = self.binding(self._skips(steering)[:, None], hidden.shape[1])
        return hidden + skipped

    def _skips(self, steering: Tensor) -> Tensor:
        return self.settings.skip * math.sqrt(self.settings.generator.width) * steering

    # Use.

    def reconstruction(self, batch: Batch, codes: Tensor) -> Tensor:
        hidden = self.hidden(batch._replace(labels=self.labels_of(batch)), codes)
        return -self.generator.log_probabilities(batch, hidden).sum(1)

    @torch.no_grad()
    def generate(
        self, labels: Tensor, draw: Draw, hardware: Hardware, prefix: Sequence[int] = ()
    ) -> Batch:
        steering = self.steer(
            self.codes_for(labels, draw.random), self.complete(labels, draw.random)
        )
        return self.write(steering, draw, hardware, prefix)._replace(labels=labels)

    @torch.no_grad()
    def decode(self, codes: Tensor, labels: Tensor, draw: Draw, hardware: Hardware) -> Batch:
        labels = self.complete(labels, draw.random)
        return self.write(self.steer(codes, labels), draw, hardware)._replace(labels=labels)

    def write(
        self, steering: Tensor, draw: Draw, hardware: Hardware, prefix: Sequence[int] = ()
    ) -> Batch:
        """A text for each row of `steering`, [rows, width]."""
        rows = torch.arange(len(steering), device=steering.device)[:, None]
        steered = self.generator.decoder(hardware, steering)
        decoder = Skipping(steered, self._skips(steering), self.binding)
        return sample(decoder, rows, self.shape.longest, draw, prefix)


def recent_codes(materials: Materials, count: int | None = None) -> Codes:
    """Those of the last few batches, or `count` of them at random."""
    recent = Codes(materials.workspace["codes"], materials.workspace["labels"])
    if count is None:
        return recent
    rows = torch.randint(_REMEMBERED, (count,), device=materials.hardware.device)
    return Codes(recent.codes[rows], recent.labels[rows])


def remember(lesson: Lesson, codes: Tensor) -> None:
    """Put a lesson's codes among the recent ones, in the place of the oldest."""
    for kept, new in zip(lesson.recent, (codes.detach(), lesson.texts.labels), strict=True):
        kept.copy_(torch.cat([new, kept])[: len(kept)])


def _delete(batch: Batch, rate: float) -> Batch:
    """Without some of its tokens (Shen et al. 2020). A text's last token always stays."""
    ends = torch.arange(batch.tokens.shape[1], device=batch.lengths.device) == (
        batch.lengths[:, None] - 1
    )
    kept = ((torch.rand(ends.shape, device=ends.device) >= rate) & batch.present) | ends
    order = (~kept).argsort(dim=1, stable=True)
    return Batch(batch.tokens.where(kept, BOUNDARY).gather(1, order), kept.sum(1), batch.labels)
