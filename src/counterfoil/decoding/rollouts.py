"""Monte Carlo values of every prefix of a batch (Yu et al. 2017, equation 4)."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from counterfoil.corpus.batches import BOUNDARY, length_batches
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.sampler import decode, select
from counterfoil.networks.batch import Batch, filled_up
from counterfoil.networks.generator import Decoder, State

Reward = Callable[[Batch], Tensor]
"""Finished sequences to their rewards, [rows]. A reward must not depend on the other rows."""

_TOKENS_AT_ONCE = 1 << 21
_ROWS_SCORED_AT_ONCE = 256


@torch.no_grad()
def prefix_values(
    decoder: Decoder, batch: Batch, reward: Reward, rollouts: int, longest: int
) -> Tensor:
    """The expected reward after each row's first 0, 1, ... tokens: [rows, time + 1].

    From a row's length on, this is the row's own reward. All roll-outs of all prefixes are
    decoded together from cached states, in chunks of bounded memory.
    """
    values = _score(batch, reward)[:, None].repeat(1, batch.tokens.shape[1] + 1)
    rows_at_once = min(4 * decoder.rows, _TOKENS_AT_ONCE // longest)
    for prefixes in batch.present.nonzero().split(max(1, rows_at_once // rollouts)):
        owners, cuts = prefixes.repeat_interleave(rollouts, 0).T
        finished = _roll_out(decoder, batch, owners, cuts, longest)
        values[*prefixes.T] = _score(finished, reward).view(-1, rollouts).mean(1)
    return values


@torch.no_grad()
def continued(decoder: Decoder, openings: Batch, longest: int) -> Batch:
    """Each text, carried on past its end."""
    rows = torch.arange(len(openings.lengths), device=openings.lengths.device)
    longest = max(longest, openings.tokens.shape[1])
    return _roll_out(decoder, openings, rows, openings.lengths - 1, longest)


def _roll_out(decoder: Decoder, batch: Batch, owners: Tensor, cuts: Tensor, longest: int) -> Batch:
    """Finish the first `cuts[i]` tokens of the batch's row `owners[i]`, for each i."""
    used, owners = owners.unique(return_inverse=True)
    batch = batch.select(used)

    def arrivals() -> Iterator[tuple[Tensor, State]]:
        state = decoder.start(batch.labels)
        for position in range(int(cuts.max()) + 1):
            rows = (cuts == position).nonzero()[:, 0]
            yield rows, select(state, owners[rows])
            state = decoder.advance(state, batch.tokens[:, position])

    prefixes = Batch(batch.tokens[owners], cuts, batch.labels[owners])
    tokens = cuts.new_full((len(cuts), longest), BOUNDARY)
    tokens[:, : batch.tokens.shape[1]] = prefixes.tokens.where(prefixes.present, BOUNDARY)
    return decode(
        decoder, arrivals(), Batch(tokens, torch.empty_like(cuts), prefixes.labels), Draw()
    )


def _score(batch: Batch, reward: Reward) -> Tensor:
    """Each row's reward. Equal rows are scored once, and the rest in batches of equal length."""
    # Rows that hash alike in 64 bits are taken to be equal.
    columns = torch.cat([batch.tokens, batch.labels], 1)
    seeded = torch.Generator().manual_seed(0)
    weights = torch.randint(-(2**62), 2**62, columns.shape[1:], generator=seeded)
    distinct, inverse = (columns * weights.to(columns.device)).sum(1).unique(return_inverse=True)
    examples = torch.empty_like(distinct)
    examples[inverse] = torch.arange(len(inverse), device=inverse.device)
    found = torch.empty(len(distinct), device=inverse.device)
    for rows in length_batches(batch.lengths[examples].cpu().numpy(), _ROWS_SCORED_AT_ONCE):
        places = torch.from_numpy(filled_up(rows)).to(found.device)
        found[places] = reward(batch.select(examples[places]))
    return found[inverse]
