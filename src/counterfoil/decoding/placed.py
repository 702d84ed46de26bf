"""The base of decoders that must know which text, and which place in it, each row is at."""

import torch
from torch import Tensor

from counterfoil.networks.generator import NeuralDecoder, State


class Placed:
    """It starts from `numbers` in the place of labels. State: those, the place, the decoder's."""

    def __init__(self, decoder: NeuralDecoder, labels: Tensor) -> None:
        self.decoder, self.labels = decoder, labels
        self.rows, self.replayable = decoder.rows, decoder.replayable
        self.numbers = torch.arange(len(labels), device=labels.device)[:, None]

    def start(self, labels: Tensor) -> State:
        rows = labels[:, 0]
        return rows, torch.zeros_like(rows), *self.decoder.start(self.labels[rows])

    def advance(self, state: State, tokens: Tensor) -> State:
        return state[0], state[1] + 1, *self.decoder.advance(state[2:], tokens)
