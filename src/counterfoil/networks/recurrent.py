"""LSTM, GRU and Elman language models."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.networks.generator import Generator, GeneratorSettings, NeuralDecoder, State
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape, drop, recur

_STEPS_OF_A_TEXT = 20


class _Weights(NamedTuple):
    """One layer's, in PyTorch's order."""

    input: Tensor
    hidden: Tensor
    input_bias: Tensor
    hidden_bias: Tensor


def _elman(inputs: Tensor, recurrent: Tensor, _: State) -> State:
    return (inputs.add_(recurrent).tanh_(),)


def _gru(inputs: Tensor, recurrent: Tensor, memory: State) -> State:
    split = 2 * memory[0].shape[1]
    reset, update = (inputs[:, :split] + recurrent[:, :split]).sigmoid_().chunk(2, 1)
    candidate = torch.addcmul(inputs[:, split:], reset, recurrent[:, split:]).tanh_()
    return (candidate.lerp_(memory[0], update),)


def _lstm(inputs: Tensor, recurrent: Tensor, memory: State) -> State:
    gates = inputs.add_(recurrent)
    candidate = gates.chunk(4, 1)[2].tanh()
    write, keep, _, read = gates.sigmoid_().chunk(4, 1)
    cell = candidate.mul_(write).addcmul_(keep, memory[1])
    return cell.tanh().mul_(read), cell


class _Cell(NamedTuple):
    layer: Callable[..., nn.RNNBase]
    step: Callable[[Tensor, Tensor, State], State]  # Projected input and hidden state -> memory.
    memories: int


_CELLS = {
    "elman": _Cell(nn.RNN, _elman, 1),
    "gru": _Cell(nn.GRU, _gru, 1),
    "lstm": _Cell(nn.LSTM, _lstm, 2),
}


class RecurrentGenerator(Generator):
    def __init__(self, settings: GeneratorSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        layer, width = _CELLS[settings.architecture].layer, settings.width
        self.layers = nn.ModuleList(
            layer(width, width, batch_first=True) for _ in range(settings.layers)
        )

    def transform(self, inputs: Tensor, dropout: float) -> Tensor:
        # Embeddings are small so that they can be the output layer too.
        inputs = inputs * math.sqrt(self.settings.width)
        for layer in self.layers:
            inputs = recur(layer, drop(inputs, dropout))
        return inputs

    def decoder(self, hardware: Hardware, steering: Tensor | None = None) -> NeuralDecoder:
        labels = self.embedding.labels if steering is None else steering
        return RecurrentDecoder(self, hardware.dtype, labels)


class RecurrentDecoder(NeuralDecoder):
    """State: the labels, then each layer's memory."""

    rows = 4096

    def __init__(self, generator: RecurrentGenerator, dtype: torch.dtype, labels: Tensor) -> None:
        def frozen(tensor: Tensor) -> Tensor:
            return tensor.detach().to(dtype)

        self.cell = _CELLS[generator.settings.architecture]
        self.layers = [_Weights(*map(frozen, layer.parameters())) for layer in generator.layers]
        self.softmax, self.width = generator.softmax.frozen(dtype), generator.settings.width
        self.embedding = generator.embedding
        self.projection = self.layers[0].input * math.sqrt(self.width)
        self.label_table = functional.linear(frozen(labels), self.projection)

    def start(self, labels: Tensor) -> State:
        empty = self.projection.new_zeros(len(labels), self.width)
        state = (labels, *[empty] * (self.cell.memories * len(self.layers)))
        return self.advance(state, labels.new_full((len(labels),), BOUNDARY))

    def advance(self, state: State, tokens: Tensor) -> State:
        labels, size = state[0], self.cell.memories
        if len(tokens) * _STEPS_OF_A_TEXT >= len(self.embedding.tokens):
            inputs = self._table.index_select(0, tokens.clamp(max=len(self._table) - 1))
        else:
            inputs = self._projected(tokens)
        for column in labels.T:
            inputs += self.label_table.index_select(0, column)
        after: State = (labels,)
        for depth, weights in enumerate(self.layers):
            if depth:
                inputs = functional.linear(after[-size], weights.input, weights.input_bias)
            memory = state[len(after) : len(after) + size]
            recurrent = functional.linear(memory[0], weights.hidden, weights.hidden_bias)
            after += self.cell.step(inputs, recurrent, memory)
        return after

    @cached_property
    def _table(self) -> Tensor:
        """[vocabulary + 1, gates]. It pays once more tokens are read than it has rows."""
        tokens = self.embedding.tokens
        return self._projected(torch.arange(len(tokens) + 1, device=tokens.device))

    @torch.no_grad()
    def _projected(self, tokens: Tensor) -> Tensor:
        vectors = self.embedding.of_tokens(tokens).to(self.projection.dtype)
        return functional.linear(vectors, self.projection, self.layers[0].input_bias)

    def hidden(self, state: State) -> Tensor:
        return state[-self.cell.memories]
