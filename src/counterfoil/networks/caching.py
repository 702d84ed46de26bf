"""Language models that decode by running their own layers on one token and a cache."""

from abc import abstractmethod
from typing import ClassVar

from torch import Tensor

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.networks.generator import Generator, NeuralDecoder, State
from counterfoil.networks.hardware import Hardware


class CachingGenerator(Generator):
    cache_grows: ClassVar[bool] = False

    @abstractmethod
    def extend(self, inputs: Tensor, past: State, dropout: float = 0.0) -> State:
        """The hidden states of inputs that follow `past`, and then each block's cache."""

    def transform(self, inputs: Tensor, dropout: float) -> Tensor:
        return self.extend(inputs, (), dropout)[0]

    def decoder(self, hardware: Hardware, steering: Tensor | None = None) -> NeuralDecoder:
        return _Decoder(self, hardware, self.embedding.labels if steering is None else steering)


class _Decoder(NeuralDecoder):
    """State: the labels, the last hidden state, then each block's cache."""

    rows = 512

    def __init__(self, generator: CachingGenerator, hardware: Hardware, labels: Tensor) -> None:
        self.generator, self.hardware, self.labels = generator, hardware, labels
        self.softmax = generator.softmax.frozen(hardware.dtype)
        self.replayable = not generator.cache_grows

    def start(self, labels: Tensor) -> State:
        return self.advance((labels,), labels.new_full((len(labels),), BOUNDARY))

    def advance(self, state: State, tokens: Tensor) -> State:
        labels = state[0]
        with self.hardware.autocast():
            inputs = self.generator.embedding(tokens[:, None], labels[:, :0])
            steering = self.labels[labels].sum(1, keepdim=True)
            hidden, *caches = self.generator.extend(inputs + steering, state[2:])
        return labels, hidden[:, 0].to(self.hardware.dtype), *caches

    def hidden(self, state: State) -> Tensor:
        return state[1]
