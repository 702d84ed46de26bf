"""Training the classifier that a rewriting method keeps for itself. It is never a judge."""

import math
from dataclasses import replace

import numpy as np
from torch import Tensor

from counterfoil.methods.base import Materials
from counterfoil.methods.sources import Epochs, held_out_mean
from counterfoil.networks.batch import Batch
from counterfoil.networks.classifier import TextClassifier
from counterfoil.training.phases import (
    Moment,
    Optimiser,
    OptimiserSettings,
    Phase,
    Steps,
    Validation,
)

_ADAM = OptimiserSettings(rate=5e-3, weight_decay=0.1, anneal=True)
_BATCH = 128
_WORD_DROPOUT = 0.1
_FEWEST_TO_VALIDATE = 30
_TOKENS_OUTSIDE_THE_BUDGET = 300_000
"""Four passes over this many take a few seconds."""


def labelled(materials: Materials) -> Materials:
    """With only the texts that have a label."""
    train, valid = (
        texts if (known := texts.labels.any(1)).all() else texts.subset(np.flatnonzero(known))
        for texts in (materials.train, materials.valid)
    )
    return replace(materials, train=train, valid=valid)


def classifier_phase(classifier: TextClassifier, materials: Materials, share: float) -> Phase:
    own = labelled(materials)
    classifier.head.count(own.train.labels)
    epochs = Epochs(own, min(_BATCH, max(16, len(own.train) // 50)), hiding=False)
    unknown = len(classifier.reader.embedding) - 1

    def texts(moment: Moment) -> Batch:
        return epochs(moment).masked(_WORD_DROPOUT, unknown)

    def errors(batch: Batch) -> Tensor:
        return classifier.head.loss(classifier(batch), batch.labels)

    optimiser = Optimiser("classifier", classifier, _ADAM)
    steps = Steps("classifier", texts, lambda batch: classifier.loss(batch).mean(), [optimiser])
    validation = Validation(
        lambda: {"label_loss": held_out_mean(errors, own)},
        by="label_loss",
        every=min(max(epochs.steps, 25), 400),
        patience=3,
        noise=0.002,
    )
    rounds = math.ceil(np.clip(4 * epochs.steps, 200, 6000))
    # A share of a small budget would leave a few steps for few labels, and all else rests on these.
    share = share if len(own.train.tokens) > _TOKENS_OUTSIDE_THE_BUDGET else 0
    watched = validation if len(own.valid) >= _FEWEST_TO_VALIDATE else None
    return Phase("classifier", [steps], rounds, share, epochs.steps, watched)
