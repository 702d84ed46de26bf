"""The one decoding loop. Finished rows leave it, and new ones can join at any position."""

import warnings
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.corpus.texts import counted
from counterfoil.decoding.draw import Draw
from counterfoil.errors import CounterfoilWarning
from counterfoil.networks.batch import Batch
from counterfoil.networks.generator import Decoder, State

_ROWS_IN_CACHE = 512


def warn_of_cuts(count: int, longest: int) -> None:
    """Say how many texts reached the length limit before their end."""
    if count:
        message = f"cut {counted(count, 'sample')} at {longest} tokens"
        warnings.warn(message, CounterfoilWarning, stacklevel=3)


def select(state: State, rows: Tensor) -> State:
    return tuple(tensor.index_select(0, rows) for tensor in state)


@torch.no_grad()
def decode(
    decoder: Decoder, arrivals: Iterator[tuple[Tensor, State]], into: Batch, draw: Draw
) -> Batch:
    """Finish the rows of `into`, in place. A row that fills its width ends there.

    At each position in turn `arrivals` gives the rows that start there, and their states.
    """
    rows, state = next(arrivals)
    into.lengths.fill_(into.tokens.shape[1])
    for position in range(into.tokens.shape[1]):
        if len(rows):
            tokens = next_tokens(decoder, state, draw)
            into.tokens[rows, position] = tokens
            ended = tokens == BOUNDARY
            into.lengths[rows[ended]] = position + 1
            going = (~ended).nonzero()[:, 0]
            if len(going) < len(rows):
                rows, tokens, state = rows[going], tokens[going], select(state, going)
        if len(rows):
            state = decoder.advance(state, tokens)
        if arrival := next(arrivals, None):
            joined = tuple(map(torch.cat, zip(state, arrival[1], strict=True))) if len(rows) else ()
            rows, state = torch.cat([rows, arrival[0]]), joined or arrival[1]
        elif not len(rows):
            break
    return into._replace(tokens=into.tokens[:, : int(into.lengths.max())])


def next_tokens(decoder: Decoder, state: State, draw: Draw) -> Tensor:
    size = _ROWS_IN_CACHE if state[0].is_cpu else len(state[0])
    pieces = zip(*(tensor.split(size) for tensor in state), strict=True)
    return torch.cat([draw(decoder.logits(piece)) for piece in pieces])


def primed(decoder: Decoder, labels: Tensor, prefix: Sequence[int]) -> State:
    """The state after the same prefix, for each row of labels."""
    state = decoder.start(labels)
    for token in prefix:
        state = decoder.advance(state, labels.new_full((len(labels),), token))
    return state


@torch.no_grad()
def interleaved(decoder: Decoder, real: Batch, rate: float) -> Batch:
    """With this share of the tokens drawn from the model, given the mixture before them."""
    tokens, state, draw = real.tokens.clone(), decoder.start(real.labels), Draw()
    for column in tokens.T[:-1]:
        own = (torch.rand(len(column), device=column.device) < rate).nonzero()[:, 0]
        if len(own):
            column[own] = draw(decoder.logits(select(state, own)))
        state = decoder.advance(state, column)
    return real._replace(tokens=tokens)


@torch.no_grad()
def sample(
    decoder: Decoder, labels: Tensor, longest: int, draw: Draw, prefix: Sequence[int] = ()
) -> Batch:
    """One sequence for each row of labels [rows, columns]: what follows the prefix, if any."""
    count = len(labels)
    into = Batch(labels.new_full((count, longest), BOUNDARY), labels.new_empty(count), labels)
    for start in range(0, count, decoder.rows):
        part = Batch(*(tensor[start : start + decoder.rows] for tensor in into))
        rows = torch.arange(len(part.labels), device=labels.device)
        decode(decoder, iter([(rows, primed(decoder, part.labels, prefix))]), part, draw)
    return into._replace(tokens=into.tokens[:, : int(into.lengths.max())])
