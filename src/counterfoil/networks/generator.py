"""What the neural language models share: their settings, their ends and their loss."""

from abc import ABC, abstractmethod
from typing import Literal, Protocol, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Embedding, Shape, drop
from counterfoil.networks.softmax import Softmax, tier_sizes
from counterfoil.settings import Settings

State = tuple[Tensor, ...]
"""A decoder's memory. Every tensor has one row a sequence; all else about it is private."""


class Decoder(Protocol):
    """A frozen generator that reads one token at a time. All rows are at the same position."""

    rows: int
    """How many sequences to decode at once."""
    replayable: bool
    """Whether a step can be a graph: it never waits for the device, and its shapes repeat."""

    def start(self, labels: Tensor) -> State:
        """labels [rows, columns] -> the state before the first token."""

    def advance(self, state: State, tokens: Tensor) -> State:
        """tokens [rows] -> the state after them."""

    def logits(self, state: State) -> Tensor:
        """The next token's unnormalised log-probabilities: [rows, vocabulary]."""


class NeuralDecoder(ABC):
    """A `Decoder` whose logits are an output layer's."""

    rows: int
    replayable = True
    softmax: Softmax

    @abstractmethod
    def start(self, labels: Tensor) -> State: ...

    @abstractmethod
    def advance(self, state: State, tokens: Tensor) -> State: ...

    @abstractmethod
    def hidden(self, state: State) -> Tensor:
        """What the output layer is given: [rows, width]."""

    def logits(self, state: State) -> Tensor:
        return self.softmax.logits(self.hidden(state))


class GeneratorSettings(Settings):
    architecture: Literal["lstm", "gru", "elman", "transformer", "dilated", "relational"] = Field(
        default="lstm", description="lstm, gru, elman, transformer, dilated or relational"
    )
    width: int = Field(default=256, ge=1, le=8192, description="Embedding and hidden size")
    layers: int = Field(default=1, ge=1, le=64, description="Recurrent layers, or blocks")
    heads: int = Field(default=4, ge=1, description="Attention heads")
    dropout: float = Field(default=0.4, ge=0, lt=1, description="Before and after each layer")
    tied: bool = Field(default=True, description="Use the embedding as the output layer")
    tiers_above: int = Field(default=10_000, ge=2, description="Tokens that one softmax may hold")

    @model_validator(mode="after")
    def _fits_the_architecture(self) -> Self:
        if self.architecture in ("transformer", "relational") and self.width % (2 * self.heads):
            raise ValueError("the width must be a multiple of twice the heads")
        if self.architecture == "relational" and self.layers > 1:
            raise ValueError("a relational memory has one layer")
        return self


class Generator(nn.Module, ABC):
    """A left-to-right language model, conditioned on labels."""

    def __init__(self, settings: GeneratorSettings, shape: Shape) -> None:
        super().__init__()
        self.settings = settings
        self.embedding = Embedding(shape, settings.width, scale=settings.width**-0.5)
        self.untied = None if settings.tied else nn.Parameter(self.embedding.tokens.data.clone())
        self.bias = nn.Parameter(torch.zeros(shape.vocabulary))
        tails = len(tier_sizes(shape.vocabulary)) - 1
        tiered = shape.vocabulary > settings.tiers_above
        self.gates = nn.Linear(settings.width, tails) if tiered else None

    @property
    def output(self) -> Tensor:
        """The output layer's weights: [vocabulary, width]."""
        return self.embedding.tokens if self.untied is None else self.untied

    @property
    def softmax(self) -> Softmax:
        return Softmax.of(self.output, self.bias, self.gates)

    @torch.no_grad()
    def start_from(self, unigram: Tensor) -> None:
        """Predict about these log-probabilities, [vocabulary], until more is learned."""
        self.bias.copy_(unigram - unigram.mean())
        if self.gates:
            _, *tails = self.bias.split(tier_sizes(len(self.bias)))
            self.gates.bias.copy_(torch.stack([tail.logsumexp(0) for tail in tails]))

    @abstractmethod
    def transform(self, inputs: Tensor, dropout: float) -> Tensor:
        """Embedded inputs to causal hidden states, both [rows, time, width]."""

    @abstractmethod
    def decoder(self, hardware: Hardware, steering: Tensor | None = None) -> NeuralDecoder:
        """The present weights, arranged for decoding.

        With `steering`, [choices, width], a label is a row of that, which is added to each input.
        """

    def hidden(self, batch: Batch, dropout: float = 0.0, steering: Tensor | None = None) -> Tensor:
        """The states that predict each of the batch's tokens: [rows, time, width].

        `steering`, [rows, width], is added to each input.
        """
        tokens = functional.pad(batch.tokens[:, :-1], (1, 0), value=BOUNDARY)
        inputs = self.embedding(tokens, batch.labels)
        inputs = inputs if steering is None else inputs + steering[:, None]
        return drop(self.transform(inputs, dropout), dropout)

    def loss(self, batch: Batch, scales: Tensor | float, dropout: float = 0.0) -> Tensor:
        """The sum over tokens of -scale * log-probability. scales [rows, time], or one for all."""
        return self.loss_from(self.hidden(batch, dropout), batch, scales)

    def loss_from(self, hidden: Tensor, batch: Batch, scales: Tensor | float) -> Tensor:
        counted, hidden = self._counted(batch), hidden.flatten(0, 1)
        targets, scales = (batch.tokens * counted).flatten(), (counted * scales).flatten()
        return self.softmax.loss(hidden, targets, scales)

    @torch.no_grad()
    def log_probabilities(self, batch: Batch, hidden: Tensor | None = None) -> Tensor:
        """Of each token, and 0 for padding and unknown tokens: [rows, time]."""
        hidden = self.hidden(batch) if hidden is None else hidden
        counted, hidden = self._counted(batch), hidden.flatten(0, 1)
        targets = (batch.tokens * counted).flatten()
        found = self.softmax.log_probabilities(hidden, targets)
        return found.view_as(counted) * counted

    def _counted(self, batch: Batch) -> Tensor:
        return batch.present & (batch.tokens < len(self.bias))
