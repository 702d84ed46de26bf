"""LeakGAN's generator: a manager reads the discriminator's features, and sets a worker goals."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.batch import Batch
from counterfoil.networks.discriminator import ConvolutionalDiscriminator
from counterfoil.networks.generator import GeneratorSettings, NeuralDecoder, State
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape, recur
from counterfoil.networks.recurrent import RecurrentDecoder, RecurrentGenerator

HORIZON = 4
"""Tokens that a goal lasts for: the paper's c."""
_MANAGER = 64


class LeakyGenerator(RecurrentGenerator):
    """The goals scale the worker's state, where the paper has a matrix for each token."""

    def __init__(
        self, settings: GeneratorSettings, shape: Shape, source: ConvolutionalDiscriminator
    ) -> None:
        super().__init__(settings, shape)
        self.leak = source.prefix_maxima  # Methods, so that its weights are not counted as ours.
        self.leak_more = source.next_maxima
        self.leaked_size = size = sum(source.settings.filters)
        self.manager, self.to_goal = (
            nn.LSTM(size, _MANAGER, batch_first=True),
            nn.Linear(_MANAGER, size),
        )
        self.obey = nn.Linear(size, settings.width, bias=False)
        nn.init.zeros_(self.obey.weight)

    def goals(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The features of each prefix, [rows, time + 1, size], and each token's goal, less one."""
        with torch.no_grad():
            features = functional.pad(self.leak(batch), (0, 0, 1, 0)).float()
        states = recur(self.manager, features[:, :-1])
        return features, functional.normalize(self.to_goal(states).float(), dim=2)

    def unmanaged(self, batch: Batch, dropout: float) -> Tensor:
        return super().hidden(batch, dropout)

    def hidden(self, batch: Batch, dropout: float = 0.0, steering: Tensor | None = None) -> Tensor:
        with torch.no_grad():
            totals = functional.pad(self.goals(batch)[1], (0, 0, HORIZON, 0)).cumsum(1)
        gains: Tensor = 1 + self.obey(totals[:, HORIZON:] - totals[:, :-HORIZON])
        return self.unmanaged(batch, dropout) * gains

    def decoder(self, hardware: Hardware, steering: Tensor | None = None) -> NeuralDecoder:
        return _Decoder(self, hardware)


class _Decoder(NeuralDecoder):
    """State: the last inputs and the maxima of the discriminator, the manager's two memories,
    what the last goals ask of the worker, and then the worker's own."""

    rows = 2048

    def __init__(self, generator: LeakyGenerator, hardware: Hardware) -> None:
        self.generator, self.hardware = generator, hardware
        self.worker = RecurrentDecoder(generator, hardware.dtype, generator.embedding.labels)
        self.softmax = self.worker.softmax

    def start(self, labels: Tensor) -> State:
        def zeros(*sizes: int) -> Tensor:
            return self.worker.projection.new_zeros(len(labels), *sizes)

        maxima, orders = (
            zeros(self.generator.leaked_size),
            zeros(HORIZON, self.worker.width),
        )
        managed = self._manage(maxima, zeros(_MANAGER), zeros(_MANAGER), orders)
        return zeros(0), maxima, *managed, *self.worker.start(labels)

    def advance(self, state: State, tokens: Tensor) -> State:
        with self.hardware.autocast():
            inputs, maxima = self.generator.leak_more(state[0], state[1], tokens, state[5])
        return (
            inputs,
            maxima,
            *self._manage(maxima, *state[2:5]),
            *self.worker.advance(state[5:], tokens),
        )

    def hidden(self, state: State) -> Tensor:
        return self.worker.hidden(state[5:]) * (1 + state[4].sum(1))

    def _manage(self, maxima: Tensor, hidden: Tensor, cell: Tensor, orders: Tensor) -> State:
        generator = self.generator
        with self.hardware.autocast():
            weights = [each.to(maxima.dtype) for each in generator.manager.parameters()]
            hidden, cell = torch.lstm_cell(maxima, (hidden, cell), *weights)
            order = generator.obey(functional.normalize(generator.to_goal(hidden)))
        return hidden, cell, torch.cat([orders[:, 1:], order[:, None].to(orders.dtype)], 1)
