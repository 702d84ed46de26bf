"""A detector of almost-well-formed text: it learns against forgeries, and then from any labels."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from counterfoil.corpus.batches import length_batches
from counterfoil.corpus.forgeries import CORRUPTIONS, Corruption
from counterfoil.corpus.labels import check_positive, genuineness
from counterfoil.corpus.pieces import MOST_WORDS, has_several_sentences, pieces_of, words_of
from counterfoil.corpus.splits import Splits
from counterfoil.corpus.texts import Corpus
from counterfoil.decoding.draw import Draw
from counterfoil.errors import CounterfoilError
from counterfoil.methods.base import Detection, Materials, Method, MethodSettings, Scale
from counterfoil.methods.forging import Exhibit, Workshop, balanced, hardest
from counterfoil.methods.lessons import Lesson, Lessons
from counterfoil.methods.mle import MLE, MLESettings
from counterfoil.metrics.calibration import calibrate
from counterfoil.networks.adopted import check_model
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape, packed, unpacked
from counterfoil.networks.proofreaders import (
    PretrainedProofreader,
    Proofreader,
    ProofreaderSettings,
)
from counterfoil.networks.spelling import SpellingModel
from counterfoil.settings import Listed
from counterfoil.training.phases import (
    Moment,
    Optimiser,
    OptimiserSettings,
    Phase,
    Steps,
    Validation,
)

_FORGER = {"generator": {"width": 128, "dropout": 0.1}, "likelihood_epochs": 2}
_STEPS_A_POOL = 32
_READ_AT_ONCE = 256
_ROWS_OF_A_SHAPE = 64
_TEXTS_VALIDATED = 2000
_TEXTS_OF_THE_LINEAR_MODEL = 100_000


class DetectorSettings(MethodSettings):
    vocabulary: int | None = Field(default=2048, ge=1, le=10**6, description="The generator's")
    positive: Listed[str] = Field(default=(), description="The labels of genuine text")
    pretrained: str | None = Field(default=None, description="A Hugging Face model to start from")
    reader: ProofreaderSettings = ProofreaderSettings()
    corruptions: Listed[Corruption] = Field(
        default=CORRUPTIONS, min_length=1, description="The kinds of forgery"
    )
    generated: float = Field(default=0.1, ge=0, le=1, description="Share of a generator's samples")
    hardness: float = Field(default=0.5, ge=0, description="Favour for forgeries that pass")
    fault_weight: float = Field(default=1, ge=0, description="Of finding the words at fault")
    guess_weight: float = Field(default=1, ge=0, description="Of guessing words from their context")
    practice: float = Field(default=0.7, ge=0, lt=1, description="Share for forgeries, with labels")
    batch_size: int = Field(default=128, ge=1, le=65_536, description="Texts in a gradient step")
    detection: OptimiserSettings = OptimiserSettings(rate=6e-3, weight_decay=0.1, anneal=True)
    classification: OptimiserSettings = OptimiserSettings(rate=2e-3, weight_decay=0.1, anneal=True)
    epochs: float = Field(default=10, gt=0, description="Against forgeries, with no budget")
    labelled_epochs: float = Field(default=4, gt=0, description="On labels, with no budget")


class Detector(Method):
    paper = "Our own, after Warstadt et al. 2019 and Clark et al. 2020"
    use = "To score or filter almost-well-formed text. It learns from clean text, or from labels."
    settings_type = DetectorSettings
    conditional = False
    settings: DetectorSettings
    scales: Tensor  # Of the network's log-odds, the linear model's, and 1.
    by_sentence: Tensor  # Whether it learned from single sentences, and so must be shown such.

    def __init__(self, settings: DetectorSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.practises = not settings.positive or settings.practice > 0
        self.reader = (
            PretrainedProofreader() if settings.pretrained else Proofreader(settings.reader)
        )
        self.spelling = SpellingModel() if settings.positive else None
        forging = self.practises and settings.generated
        self.forger = MLE(MLESettings.resolve(_FORGER), shape) if forging else None
        self.register_buffer("scales", torch.tensor([1.0, 0, 0]))
        self.register_buffer("by_sentence", torch.tensor(False))

    @classmethod
    def check(cls, settings: DetectorSettings, splits: Splits) -> None:
        check_positive(splits.train, settings.positive)
        if settings.positive and splits.valid and not splits.valid.labels:
            raise CounterfoilError(
                "the texts of --valid need labels, as scores are calibrated on them"
            )
        check_model(settings.pretrained)

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        """Labels are few beside forgeries, and are soon learned by heart."""
        passes = round(float(np.clip(30_000 / scale.texts, 2, 20)), 1)
        if scale.asked.pretrained:
            gentle = {"rate": 3e-5, "weight_decay": 0.01}
            brief = {"epochs": 1, "labelled_epochs": min(passes, 4), "practice": 0}
            return {"detection": gentle, "classification": gentle, "batch_size": 32, **brief}
        epochs = round(float(np.clip(8e6 / scale.tokens, 1, 60)), 1)
        size = 128 if scale.texts > 20_000 else 64 if scale.texts > 2000 else 16
        if not scale.asked.positive:
            return {"epochs": epochs, "batch_size": size}
        plain = {"generated": 0, "hardness": 0, "guess_weight": 0.5}
        return {"epochs": min(epochs, 4), "labelled_epochs": passes, "batch_size": size, **plain}

    def phases(self, materials: Materials) -> list[Phase]:
        settings, splits, hardware = self.settings, materials.splits, materials.hardware
        several = np.mean(list(map(has_several_sentences, splits.train.texts[:_TEXTS_VALIDATED])))
        self.by_sentence.fill_(bool(several < 0.1))
        train = self._exhibits(splits.train)
        valid = (self._exhibits(splits.valid) or train)[:_TEXTS_VALIDATED]
        if isinstance(self.reader, Proofreader):
            self.reader.count([each.words for each in train])
        elif settings.pretrained:
            self.reader.adopted.fetch(settings.pretrained, hardware.device)
        phases = []
        if self.forger:
            share = 0.1 * (settings.practice if settings.positive else 1)
            phases.append(
                replace(self.forger.likelihood_phase(materials, "generator"), share=share)
            )
        if self.practises:
            # Whatever their labels, or it would know the genuine ones by heart and learn no more.
            real, held_out = ([each.words for each in side] for side in (train, valid))
            phases.append(self._forgery_phase(real, held_out, materials))
        if settings.positive:
            phases.append(self._label_phase(train, valid, materials))
        return phases

    def loss(self, lesson: Lesson) -> Tensor:
        settings, cross_entropy = self.settings, functional.binary_cross_entropy_with_logits
        reading: Any = self.reader(lesson.texts, True)
        loss = cross_entropy(reading.genuine, lesson.genuine, lesson.weights)
        known = (lesson.faults >= 0).float()
        faults = cross_entropy(reading.faults, lesson.faults * known, known, reduction="sum")
        loss = loss + settings.fault_weight * faults / len(known) / 3
        if reading.surprise is not None:
            surprise = (reading.surprise * lesson.guessed).sum() / lesson.guessed.sum().clamp(min=1)
            loss = loss + settings.guess_weight * surprise
        return loss

    def detect(self, texts: Sequence[list[str]], hardware: Hardware) -> Detection:
        members, faults = self._read(texts, hardware)
        return Detection(members @ self.scales.cpu().numpy(), None if self.spelling else faults)

    def _forgery_phase(
        self, real: list[list[str]], held_out: list[list[str]], materials: Materials
    ) -> Phase:
        """A round makes a pool, of real texts and of the forgeries of them that fool it most."""
        settings, hardware, pool = self.settings, materials.hardware, materials.workspace
        workshop = Workshop(real, settings.corruptions, settings.generated, self._writer(materials))
        steps = min(_STEPS_A_POOL, math.ceil(2 * len(real) / settings.batch_size))
        size = math.ceil(steps * settings.batch_size / 2)

        def renew_pool() -> None:
            chosen = [real[row] for row in torch.randint(len(real), (size,)).tolist()]
            seeds = torch.randint(2**31, (2 if settings.hardness else 1,)).tolist()
            forged = [each for seed in seeds for each in workshop.forge(chosen, seed)]
            if settings.hardness and forged:
                odds = self._read([each.words for each in forged], hardware)[0][:, 0]
                forged = hardest(forged, odds, size, settings.hardness)
            pool["exhibits"] = packed(balanced(chosen, forged))

        @lru_cache(maxsize=1)
        def lessons(saved: Tensor) -> Lessons:
            exhibits = [Exhibit(*each) for each in unpacked(saved)]
            return Lessons(exhibits, self.reader, settings.batch_size, materials)

        def source(moment: Moment) -> Lesson:
            return lessons(pool["exhibits"])(moment)

        def validate() -> dict[str, float]:
            texts = held_out or real[:_TEXTS_VALIDATED]
            return self._validate(balanced(texts, workshop.forge(texts, 0)), hardware, [1, 0, 0])

        optimiser = Optimiser("detection", self.reader, settings.detection)
        per_epoch = len(real) / size
        return Phase(
            "forgeries",
            [
                renew_pool,
                Steps("detection", source, self.loss, [optimiser], steps, replayable=False),
            ],
            math.ceil(settings.epochs * per_epoch),
            0.9 * (settings.practice if settings.positive else 1),
            per_epoch,
            Validation(validate, "held_out_loss", 15, patience=6, noise=0.01),
            capped=bool(settings.positive),
        )

    def _label_phase(
        self, train: list[Exhibit], valid: list[Exhibit], materials: Materials
    ) -> Phase:
        settings = self.settings
        lessons = Lessons(train, self.reader, settings.batch_size, materials)
        steps = lessons.steps

        def fit_linear_model() -> None:
            assert self.spelling
            chosen = train[:: 1 + len(train) // _TEXTS_OF_THE_LINEAR_MODEL]
            genuine = np.array([each.genuine for each in chosen])
            self.spelling.fit([" ".join(each.words) for each in chosen], genuine)

        optimiser = Optimiser("classification", self.reader, settings.classification)
        validation = Validation(
            lambda: self._validate(valid, materials.hardware, [0.5, 0.5, 0]),
            "held_out_loss",
            every=min(max(steps, 25), 400),
            patience=2,
            noise=0.005,
        )
        parts = [Steps("classification", lessons, self.loss, [optimiser], replayable=False)]
        rounds, share = math.ceil(settings.labelled_epochs * steps), 1 - settings.practice
        return Phase(
            "labels", parts, rounds, share, steps, validation, fit_linear_model, capped=True
        )

    def _exhibits(self, corpus: Corpus) -> list[Exhibit]:
        """The pieces of its labelled texts, or of all its texts if it is to learn no labels."""
        positive, by_sentence = self.settings.positive, bool(self.by_sentence)
        verdicts = genuineness(corpus, positive) if positive else [True] * len(corpus)
        return [
            Exhibit(piece.words, genuine)
            for text, genuine in zip(corpus.texts, verdicts, strict=True)
            if genuine is not None
            for piece in pieces_of(text, by_sentence)
        ]

    def _writer(self, materials: Materials) -> Callable[[int, int], list[list[str]]]:
        def write(count: int, seed: int) -> list[list[str]]:
            assert self.forger
            device = materials.hardware.device
            labels = torch.zeros(count, 0, dtype=torch.int64, device=device)
            draw = Draw(random=torch.Generator(device).manual_seed(seed))
            samples = self.forger.generate(labels, draw, materials.hardware).sequences()
            found = map(words_of, materials.tokeniser.decode(samples))
            return [words[:MOST_WORDS] for words in found if words]

        return write

    def _validate(
        self, exhibits: Sequence[Exhibit], hardware: Hardware, prior: Sequence[float]
    ) -> dict[str, float]:
        """Calibrate on held-out text, so that whichever weights are kept come calibrated."""
        words, genuine, _, weights, _ = zip(*exhibits, strict=True)
        scales, loss = calibrate(self._read(words, hardware)[0], genuine, weights, prior)
        self.scales.copy_(torch.from_numpy(scales))
        return {"held_out_loss": loss}

    @torch.no_grad()
    def _read(
        self, texts: Sequence[list[str]], hardware: Hardware
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """What `scales` weighs, [texts, 3], and each word's chance of a fault, [texts, words]."""
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        members = np.tile(np.array([0, 0, 1], np.float32), (len(texts), 1))
        faults = np.zeros((len(texts), lengths.max() + 1), np.float32)
        for rows in length_batches(lengths, _READ_AT_ONCE):
            # oneDNN keeps a kernel for each shape, so ever new ones would make memory grow.
            rows = np.resize(rows, min(len(texts), len(rows) + -len(rows) % _ROWS_OF_A_SHAPE))
            chosen = [texts[row] for row in rows.tolist()]
            with hardware.autocast():
                reading = self.reader(self.reader.prepare(chosen, False), False)
            members[rows, 0] = reading.genuine.cpu()
            faults[rows, : reading.faults.shape[1]] = reading.faults.sigmoid().cpu()
            if self.spelling:
                members[rows, 1] = self.spelling([" ".join(words) for words in chosen])
        return members, faults
