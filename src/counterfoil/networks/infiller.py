"""What could stand in a gap of a sentence: nothing, a word or a short phrase."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.batch import Batch
from counterfoil.networks.layers import Shape
from counterfoil.networks.reader import Reader, ReaderSettings


class Infiller(nn.Module):
    """One softmax over a list of fillers, from both sides of the gap and the text's labels.

    It is context2vec (Melamud et al. 2016) with labels, so one reading serves for every gap.
    """

    def __init__(self, settings: ReaderSettings, shape: Shape, fillers: int) -> None:
        super().__init__()
        width = 2 * settings.width
        self.reader = Reader(shape.vocabulary, settings.embedding, settings.width)
        self.mix = nn.Linear(width, width)
        self.labels = nn.Parameter(torch.zeros(shape.labels + 1, width))
        self.narrow = nn.Linear(width, settings.width)
        self.output = nn.Linear(settings.width, fillers)

    def contexts(self, batch: Batch, gaps: Tensor, dropout: float = 0.0) -> Tensor:
        """gaps [count, 3], each a row and the tokens from and up to -> [count, 2 * width]."""
        read = self.reader(self.reader.embed(batch, dropout), batch)
        before, after = (side.flatten(0, 1) for side in read)
        rows, starts, ends = gaps.T
        offsets = rows * batch.tokens.shape[1]
        sides = before.index_select(0, offsets + starts), after.index_select(0, offsets + ends)
        contexts: Tensor = self.mix(torch.cat(sides, 1))
        return contexts

    def hidden(self, contexts: Tensor, labels: Tensor) -> Tensor:
        """With each gap's labels, [count, columns] -> the output layer's input, [count, width]."""
        told = contexts + 4 * functional.embedding(labels, self.labels, 0).sum(1)
        hidden: Tensor = self.narrow(told.relu())
        return hidden
