"""The benchmark of Yu et al. (2017): text from a random LSTM, whose likelihood is known."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from counterfoil.corpus.batches import Integers

Floats = NDArray[np.float32]

VOCABULARY, LENGTH, TEXTS = 5000, 20, 10_000
_WIDTH = 32
_BLOCK = 100
_ROWS_AT_ONCE = 250


@cache
def oracle_texts(count: int = TEXTS, seed: int = 0) -> tuple[str, ...]:
    """Each is 20 numbers from 0 to 4999."""
    random = np.random.RandomState(seed)  # Whose stream NumPy promises never to change.

    def invert(weights: Floats) -> Integers:
        totals = weights.cumsum(1)
        marks = random.random_sample((len(totals), 1)) * totals[:, -1:]
        return np.asarray((totals < marks).sum(1))

    def draw(weights: Floats, _: slice, __: int) -> Integers:
        blocks = weights.reshape(len(weights), -1, _BLOCK)
        block = invert(blocks.sum(2))
        return _BLOCK * block + invert(blocks[np.arange(len(block)), block])

    return tuple(" ".join(map(str, row)) for row in _run(count, draw)[0].tolist())


def oracle_losses(texts: Sequence[str]) -> tuple[Floats, Integers]:
    """Each text's nats and its tokens, of which 20 count. What is no token costs a blind guess."""
    numbers = {str(token): token for token in range(VOCABULARY)}
    rows = [[numbers.get(word, -1) for word in text.split()[:LENGTH]] for text in texts]
    tokens = np.array([row + [-1] * (LENGTH - len(row)) for row in rows])
    losses = _run(len(rows), lambda _, part, place: tokens[part, place])[1]
    lengths = np.array(list(map(len, rows)))
    losses = np.where(tokens < 0, np.log(VOCABULARY), losses) * (
        np.arange(LENGTH) < lengths[:, None]
    )
    return losses.sum(1), lengths


def _run(count: int, choose: Callable[[Floats, slice, int], Integers]) -> tuple[Integers, Floats]:
    """The tokens that `choose` takes, given weights, the rows and the place, and their nats."""
    random = np.random.RandomState(88)
    embedding, gates, gate_bias, output, bias = (
        random.standard_normal(size).astype(np.float32)
        for size in (
            (VOCABULARY, _WIDTH),
            (2 * _WIDTH, 4 * _WIDTH),
            4 * _WIDTH,
            (_WIDTH, VOCABULARY),
            VOCABULARY,
        )
    )
    tokens, losses = np.zeros((count, LENGTH + 1), np.int64), np.zeros((count, LENGTH), np.float32)
    for start in range(0, count, _ROWS_AT_ONCE):
        part = slice(start, min(start + _ROWS_AT_ONCE, count))
        hidden = cell = np.zeros((part.stop - start, _WIDTH), np.float32)
        for place in range(LENGTH):
            inputs = np.hstack([embedding[tokens[part, place]], hidden]) @ gates + gate_bias
            write, keep, read = np.split((1 + np.tanh(inputs[:, _WIDTH:] / 2)) / 2, 3, 1)
            cell = keep * cell + write * np.tanh(inputs[:, :_WIDTH])
            hidden = read * np.tanh(cell)
            weights = np.exp(hidden @ output + bias)
            tokens[part, place + 1] = chosen = choose(weights, part, place)
            losses[part, place] = np.log(weights.sum(1) / weights[np.arange(len(chosen)), chosen])
    return tokens[:, 1:], losses
