"""Sampling that keeps the states from which its tokens were drawn."""

import torch
from torch import Tensor

from counterfoil.decoding.draw import Draw
from counterfoil.decoding.sampler import sample
from counterfoil.networks.batch import Batch
from counterfoil.networks.generator import NeuralDecoder, State


def sample_with_states(
    decoder: NeuralDecoder, labels: Tensor, longest: int
) -> tuple[Batch, Tensor]:
    """Samples, and what the output layer was given for each token: [rows, time, width].

    Past a sample's end the states mean nothing.
    """
    noting = _Noting(decoder, labels, longest)
    rows = torch.arange(len(labels), device=labels.device)[:, None]
    drawn = sample(noting, rows, longest, Draw())
    return drawn._replace(labels=labels), noting.noted[:, : drawn.tokens.shape[1]]


class _Noting(NeuralDecoder):
    """Its labels, [rows, 1], number the rows. State: those, the place, then the decoder's."""

    def __init__(self, decoder: NeuralDecoder, labels: Tensor, longest: int) -> None:
        self.decoder, self.labels, self.softmax = decoder, labels, decoder.softmax
        self.rows, self.replayable = decoder.rows, decoder.replayable
        weight = decoder.softmax.head.weight
        self.noted = weight.new_empty(len(labels), longest, weight.shape[1])

    def start(self, labels: Tensor) -> State:
        rows = labels[:, 0]
        return rows, torch.zeros_like(rows), *self.decoder.start(self.labels[rows])

    def advance(self, state: State, tokens: Tensor) -> State:
        return state[0], state[1] + 1, *self.decoder.advance(state[2:], tokens)

    def hidden(self, state: State) -> Tensor:
        self.noted[state[0], state[1]] = hidden = self.decoder.hidden(state[2:])
        return hidden
