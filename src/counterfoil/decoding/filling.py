"""Decoding that keeps a template's length and its given tokens, and fills its blanks."""

from typing import NamedTuple

from torch import Tensor

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.placed import Placed
from counterfoil.decoding.sampler import sample
from counterfoil.networks.batch import Batch
from counterfoil.networks.generator import NeuralDecoder, State

_CERTAIN = 1e4


class Template(NamedTuple):
    texts: Batch
    blanks: Tensor  # [rows, time]. A text's end is never one.


def fill(
    decoder: NeuralDecoder, template: Template, draw: Draw, hints: Tensor | None = None
) -> Batch:
    """`hints`, [rows, time, width], are added to what the output layer is given."""
    texts = template.texts
    filling = _Filling(decoder, template, hints)
    drawn = sample(filling, filling.numbers, texts.tokens.shape[1], draw)
    return texts._replace(tokens=drawn.tokens.where(template.blanks, texts.tokens))


class _Filling(Placed):
    def __init__(self, decoder: NeuralDecoder, template: Template, hints: Tensor | None) -> None:
        super().__init__(decoder, template.texts.labels)
        self.template, self.hints = template, hints

    def advance(self, state: State, tokens: Tensor) -> State:
        rows, places = state[:2]
        read = tokens.where(
            self.template.blanks[rows, places], self.template.texts.tokens[rows, places]
        )
        return super().advance(state, read)

    def logits(self, state: State) -> Tensor:
        rows, places = state[:2]
        hidden = self.decoder.hidden(state[2:])
        hidden = hidden if self.hints is None else hidden + self.hints[rows, places]
        logits = self.decoder.softmax.logits(hidden)
        ending = places + 1 == self.template.texts.lengths[rows]
        logits[:, BOUNDARY] = (2 * ending - 1) * _CERTAIN
        return logits
