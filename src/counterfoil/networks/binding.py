"""Tying a code's numbers to places in a text, so that an autoencoder learns word order sooner."""

import torch
from torch import Tensor, nn

from counterfoil.networks.generator import NeuralDecoder, State

_PLACES = 64
"""After this many, the signs repeat."""


class Binding(nn.Module):
    """Flips half of a vector's numbers by random signs of each place's own (Plate 1995).

    A sum of bound vectors still holds each one, and binding it again brings that one out.
    """

    signs: Tensor

    def __init__(self, width: int, bound: bool) -> None:
        super().__init__()
        signs = torch.randn(_PLACES, width).sign()
        signs[:, :: 2 if bound else 1] = 1
        self.bound = bound
        self.register_buffer("signs", signs)

    def forward(self, values: Tensor, time: int) -> Tensor:
        """[rows, time or 1, width] -> [rows, time, width]."""
        if not self.bound:
            return values.expand(-1, time, -1)
        places = torch.arange(time, device=values.device) % _PLACES
        return values * self.signs[places, : values.shape[2]]


class Skipping(NeuralDecoder):
    """A decoder whose output layer also gets each row's vector of `skips`, bound to the place.

    Its labels, [rows, 1], choose those vectors. State: the labels, the place, then the decoder's.
    """

    def __init__(self, decoder: NeuralDecoder, skips: Tensor, binding: Binding) -> None:
        self.decoder, self.rows, self.softmax = decoder, decoder.rows, decoder.softmax
        self.replayable = decoder.replayable
        self.skips, self.signs = skips, binding.signs[:, : skips.shape[1]]

    def start(self, labels: Tensor) -> State:
        return labels[:, 0], torch.zeros_like(labels[:, 0]), *self.decoder.start(labels)

    def advance(self, state: State, tokens: Tensor) -> State:
        return state[0], (state[1] + 1) % _PLACES, *self.decoder.advance(state[2:], tokens)

    def hidden(self, state: State) -> Tensor:
        own = self.decoder.hidden(state[2:])
        return own.addcmul(self.skips[state[0]], self.signs[state[1]]).to(own.dtype)
