"""A pretrained masked language model that helps `edit` to propose and to judge."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.corpus.batches import Integers
from counterfoil.decoding.editing import Words
from counterfoil.methods.base import Materials
from counterfoil.methods.classifying import labelled
from counterfoil.methods.sources import Epochs
from counterfoil.networks.adopted import WIDTH, Adopted, Pieces, widened
from counterfoil.networks.batch import by_length
from counterfoil.networks.classifier import LabelHead
from counterfoil.networks.layers import Shape, mean_over_time
from counterfoil.training.phases import Moment, Optimiser, OptimiserSettings, Phase, Steps

_ADAM = OptimiserSettings(rate=1e-4, weight_decay=0.01, anneal=True)
_BATCH = 64
_MASKED = 0.12
_MOST_ROUNDS = 500


class Adviser(nn.Module):
    """It learns the labels, and goes on filling masks, now in the corpus's own manner."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.adopted = Adopted("AutoModelForMaskedLM")
        self.head = LabelHead(WIDTH, shape)

    def phase(self, name: str, materials: Materials, share: float) -> Phase:
        self.adopted.fetch(name, materials.hardware.device)
        own = labelled(materials)
        self.head.count(own.train.labels)
        epochs, spelled = Epochs(own, _BATCH, hiding=False), [*materials.tokeniser.words, ""]

        def texts(moment: Moment) -> tuple[Pieces, Tensor, Tensor]:
            batch = epochs(moment)
            rows = zip(batch.tokens.tolist(), batch.lengths.tolist(), strict=True)
            pieces = self.adopted.pieces([[spelled[t] for t in row[: n - 1]] for row, n in rows])
            chosen = torch.rand(pieces.ids.shape, device=pieces.ids.device) < _MASKED
            return pieces, chosen & pieces.present & (pieces.ids != self.adopted.mask), batch.labels

        steps = Steps(
            "advice", texts, self.loss, [Optimiser("advice", self, _ADAM)], replayable=False
        )
        return Phase("adviser", [steps], min(2 * epochs.steps, _MOST_ROUNDS), share, epochs.steps)

    def loss(self, given: tuple[Pieces, Tensor, Tensor]) -> Tensor:
        pieces, masked, labels = given
        shown = pieces._replace(ids=pieces.ids.masked_fill(masked, self.adopted.mask))
        hidden, logits = self.adopted.fill(shown, masked)
        filling = functional.cross_entropy(logits, pieces.ids[masked], reduction="sum")
        return (self.head.loss(self._labels(hidden, pieces), labels).sum() + filling) / len(labels)

    def judge(self, texts: Sequence[Words]) -> Tensor:
        """Each label's log-probability: [texts, 1 + labels]."""

        def work(rows: Integers) -> Tensor:
            pieces = self._pieces(texts, rows)
            return self._labels(self.adopted.hidden(pieces), pieces)

        return by_length(work, _lengths(texts), _BATCH)

    def fits(
        self, texts: Sequence[Words], places: Sequence[int], fillers: Sequence[Words]
    ) -> Tensor:
        """Each filler's log-probability as the word at each text's place: [texts, fillers].

        It is NaN for a filler that is not one piece of the model's.
        """
        ids = [self.adopted.pieces_of(each[0]) if len(each) == 1 else [] for each in fillers]
        single = self.head.weight.new_tensor([0.0 if len(each) == 1 else math.nan for each in ids])
        columns = torch.tensor([each[0] if each else 0 for each in ids], device=single.device)

        def work(rows: Integers) -> Tensor:
            pieces = self._pieces(texts, rows)
            masks = pieces.lasts[np.arange(len(rows)), np.take(places, rows)]
            asked = functional.one_hot(masks, pieces.ids.shape[1]).bool()
            return self.adopted.fill(pieces, asked)[1].float().log_softmax(1)[:, columns] + single

        return by_length(work, _lengths(texts), _BATCH)

    def _labels(self, hidden: Tensor, pieces: Pieces) -> Tensor:
        found: Tensor = self.head(mean_over_time(widened(hidden), pieces.present))
        return found

    def _pieces(self, texts: Sequence[Words], rows: Integers) -> Pieces:
        return self.adopted.pieces([texts[row] for row in rows])


def _lengths(texts: Sequence[Words]) -> Integers:
    return np.array([len(text) + 1 for text in texts])
