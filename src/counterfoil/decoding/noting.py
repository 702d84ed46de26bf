"""Sampling that keeps the states from which its tokens were drawn."""

from torch import Tensor

from counterfoil.decoding.draw import Draw
from counterfoil.decoding.placed import Placed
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
    drawn = sample(noting, noting.numbers, longest, Draw())
    return drawn._replace(labels=labels), noting.noted[:, : drawn.tokens.shape[1]]


class _Noting(Placed, NeuralDecoder):
    def __init__(self, decoder: NeuralDecoder, labels: Tensor, longest: int) -> None:
        super().__init__(decoder, labels)
        self.softmax, weight = decoder.softmax, decoder.softmax.head.weight
        self.noted = weight.new_empty(len(labels), longest, weight.shape[1])

    def hidden(self, state: State) -> Tensor:
        self.noted[state[0], state[1]] = hidden = self.decoder.hidden(state[2:])
        return hidden
