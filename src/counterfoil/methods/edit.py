"""Rewriting by small edits. An infiller proposes them; a classifier and a language model choose."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from pydantic import Field
from torch import Tensor

from counterfoil.corpus.splits import Splits
from counterfoil.corpus.tokenisers import Tokeniser
from counterfoil.decoding.editing import Rewrite, Search, SearchSettings
from counterfoil.methods.adviser import Adviser
from counterfoil.methods.base import Materials, Method, Request, Scale
from counterfoil.methods.classifying import classifier_phase
from counterfoil.methods.editor import ProposalSettings, TrainedEditor
from counterfoil.methods.fillers import Fillers
from counterfoil.methods.mle import MLE, MLESettings
from counterfoil.methods.sources import Epochs, log_unigram
from counterfoil.networks.adopted import check_model
from counterfoil.networks.batch import Batch
from counterfoil.networks.classifier import ClassifierSettings, TextClassifier
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.infiller import Infiller
from counterfoil.networks.layers import Shape
from counterfoil.networks.leanings import Leanings
from counterfoil.networks.reader import ReaderSettings
from counterfoil.networks.softmax_loss import softmax_loss
from counterfoil.training.phases import Moment, Optimiser, Phase, Steps

_WORD_DROPOUT = 0.05


class EditSettings(MLESettings):
    vocabulary: int | None = Field(default=8000, ge=1, le=10**6, description="Words to learn")
    classifier: ClassifierSettings = ClassifierSettings()
    infiller: ReaderSettings = ReaderSettings()
    fillers: int = Field(default=4096, ge=2, le=10**6, description="Words and phrases to propose")
    proposals: ProposalSettings = ProposalSettings()
    search: SearchSettings = SearchSettings()
    pretrained: str | None = Field(default=None, description="A masked language model, to help")


class Gaps(NamedTuple):
    """One gap at each token of the texts."""

    texts: Batch
    gaps: Tensor  # [rows * time, 3]: a row, and the tokens from and up to.
    fillers: Tensor  # [rows * time]: what stood there, or -1 if that is no filler.


class Editing(Method):
    paper = "Our own, after Li et al. 2018 and Malmi et al. 2020"
    use = "Our choice for rewriting. It changes a few words, and leaves the rest exactly as it was."
    settings_type = EditSettings
    tokens = "folded"
    needs_labels = True
    settings: EditSettings
    unigram: Tensor

    def __init__(self, settings: EditSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.classifier = TextClassifier(settings.classifier, shape)
        self.language = MLE(settings, shape)
        self.fillers = Fillers(min(settings.fillers, 4 * shape.vocabulary), shape.vocabulary)
        self.infiller = Infiller(settings.infiller, shape, len(self.fillers.tokens))
        self.leanings = Leanings(shape.vocabulary)
        self.adviser = Adviser(shape) if settings.pretrained else None
        self.register_buffer("unigram", torch.zeros(shape.vocabulary))

    @classmethod
    def check(cls, settings: EditSettings, splits: Splits) -> None:
        check_model(settings.pretrained, masked=True)

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        """The language model has half of the budget."""
        suited = dict(MLE.suited_to(scale._replace(budget_tokens=(scale.budget_tokens or 0) / 2)))
        epochs = round(suited["likelihood_epochs"] / 2, 1)
        # The search's weights were tuned with networks this smooth.
        return suited | {"likelihood_epochs": epochs, "likelihood.weight_decay": 0.4}

    def phases(self, materials: Materials) -> list[Phase]:
        settings, epochs = self.settings, Epochs(materials, self.settings.batch_size)

        def begin() -> None:
            self.unigram.copy_(log_unigram(materials.train.counts(self.shape.vocabulary)))
            self.leanings.count(materials.train)
            self.leanings.to(materials.hardware.device)
            self.infiller.output.bias.data.copy_(self.fillers.choose(materials))

        def gaps(moment: Moment) -> Gaps:
            texts = epochs(moment)
            return Gaps(
                texts.masked(_WORD_DROPOUT, self.shape.vocabulary), *self.fillers.draw(texts)
            )

        optimiser = Optimiser("infilling", self.infiller, settings.likelihood)
        steps = Steps("infilling", gaps, self.infilling_loss, [optimiser])
        rounds = math.ceil(settings.likelihood_epochs * epochs.steps)
        phases = [
            classifier_phase(self.classifier, materials, 0.17),
            replace(self.language.likelihood_phase(materials, "language model"), share=0.5),
            Phase("infiller", [steps], rounds, 0.33, epochs.steps, begin=begin),
        ]
        if self.adviser and settings.pretrained:
            phases.append(self.adviser.phase(settings.pretrained, materials, 0.5))
        return phases

    def infilling_loss(self, given: Gaps) -> Tensor:
        infiller, counted = self.infiller, given.fillers >= 0
        contexts = infiller.contexts(given.texts, given.gaps, self.settings.generator.dropout)
        hidden = infiller.hidden(contexts, given.texts.labels[given.gaps[:, 0]])
        weight, bias = infiller.output.weight, infiller.output.bias
        return softmax_loss(hidden, weight, bias, given.fillers * counted, counted / len(counted))

    @torch.no_grad()
    def rewrite(
        self, sentences: Sequence[str], request: Request, tokeniser: Tokeniser, hardware: Hardware
    ) -> list[list[Rewrite]]:
        editor = TrainedEditor(self, tokeniser, request.label, hardware)
        with hardware.autocast():
            return Search(editor, self.settings.search, request.strength).rewrite(
                sentences, request.top
            )

    def rewrite_log_probabilities(self, sources: Batch, rewrites: Batch, label: int) -> Tensor:
        return self.language.log_probabilities(rewrites)
