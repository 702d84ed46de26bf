"""The one decoding loop. Finished rows leave it, and new ones can join at any position."""

import warnings
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.corpus.texts import counted
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.tiers import draw_from_tiers
from counterfoil.errors import CutWarning
from counterfoil.networks.batch import Batch, rounded
from counterfoil.networks.generator import Decoder, NeuralDecoder, State
from counterfoil.networks.graphs import Replayed, fixes_shapes

_ROWS_IN_CACHE = 512
_ROWS_OF_TIERS = 2048
_STEPS_UNWATCHED = 8
_SHARE_GONE = 0.9


def warn_of_cuts(count: int, longest: int) -> None:
    """Say how many texts reached the length limit before their end."""
    if count:
        message = f"cut {counted(count, 'sample')} at {longest} tokens"
        warnings.warn(message, CutWarning, stacklevel=3)


def select(state: State, rows: Tensor) -> State:
    return tuple(tensor.index_select(0, rows) for tensor in state)


@torch.no_grad()
def decode(
    decoder: Decoder, arrivals: Iterator[tuple[Tensor, State]], into: Batch, draw: Draw
) -> Batch:
    """Finish the rows of `into`, in place. A row that fills its width ends there.

    At each position in turn `arrivals` gives the rows that start there, and their states.
    """

    def advance(state: State) -> tuple[Tensor, State]:
        tokens = next_tokens(decoder, state, draw)
        return tokens, decoder.advance(state, tokens)

    rows, state = next(arrivals)
    finished = torch.zeros_like(rows, dtype=torch.bool)
    # A graph needs rows that stay, so on a GPU the finished ones are looked for only now and then.
    steady = fixes_shapes(rows.device) and decoder.replayable and draw.top_p == 1
    step = Replayed(advance, rows.device, draw.random) if steady else advance
    stride, fewest_gone = (_STEPS_UNWATCHED, _SHARE_GONE) if steady else (1, 0)
    for position in range(into.tokens.shape[1]):
        if len(rows):
            tokens, state = step(state)
            into.tokens[rows, position] = tokens
            finished |= tokens == BOUNDARY
        watching = (position + 1) % stride == 0
        wanted = rounded(len(rows) - int(finished.sum())) if watching else len(rows)
        if wanted < len(rows) * (1 - fewest_gone):
            kept = finished.argsort(stable=True)[:wanted]
            rows, finished, state = rows[kept], finished[kept], select(state, kept)
        if arrival := next(arrivals, None):
            joined = tuple(map(torch.cat, zip(state, arrival[1], strict=True))) if len(rows) else ()
            rows, state = torch.cat([rows, arrival[0]]), joined or arrival[1]
            finished = functional.pad(finished, (0, len(arrival[0])))
        elif not len(rows):
            break
    written = into.tokens[:, : position + 1]
    ended = (written == BOUNDARY).cummax(1).values
    written.masked_fill_(ended, BOUNDARY)
    into.lengths.copy_(((~ended).sum(1) + 1).clamp(max=position + 1))
    return into._replace(tokens=into.tokens[:, : int(into.lengths.max())])


def next_tokens(decoder: Decoder, state: State, draw: Draw) -> Tensor:
    if fixes_shapes(state[0].device):
        return draw(decoder.logits(state))
    uncut = not draw.top_k and draw.top_p == 1
    if uncut and isinstance(decoder, NeuralDecoder) and decoder.softmax.tails:
        parts = decoder.hidden(state).split(_ROWS_OF_TIERS)
        return torch.cat([draw_from_tiers(decoder.softmax, part, draw) for part in parts])
    pieces = zip(*(tensor.split(_ROWS_IN_CACHE) for tensor in state), strict=True)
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
            column[own] = next_tokens(decoder, select(state, own), draw)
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
