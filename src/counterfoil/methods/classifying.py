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


def labelled(materials: Materials) -> Materials:
    """With only the training texts that have a label."""
    train = materials.train
    return replace(materials, train=train.select(np.flatnonzero(train.labels.any(1))))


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
        lambda: {"label_loss": held_out_mean(errors, materials)},
        by="label_loss",
        every=min(max(epochs.steps, 25), 400),
        patience=3,
        noise=0.002,
    )
    rounds = math.ceil(np.clip(4 * epochs.steps, 200, 6000))
    return Phase("classifier", [steps], rounds, share, epochs.steps, validation)
