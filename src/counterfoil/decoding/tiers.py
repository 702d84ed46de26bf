"""Drawing from a softmax in tiers, with the logits of only the tiers that are chosen."""

import math

import torch
from torch import Tensor

from counterfoil.decoding.draw import GREEDY_BELOW, Draw
from counterfoil.networks.batch import rounded
from counterfoil.networks.softmax import Softmax


def draw_from_tiers(softmax: Softmax, hidden: Tensor, draw: Draw) -> Tensor:
    """hidden [rows, width] -> tokens [rows], distributed exactly as `draw(all the logits)`.

    A temperature changes a tail's mass by a factor that only its own logits give. So its gate is
    drawn with the most that the factor can be, and the draw is kept by the true one's share of
    that. A row that is rejected draws again, with that gate put right (Gilks and Wild 1992).
    """
    heat, common = max(draw.temperature, GREEDY_BELOW), softmax.tails[0].first
    log_bounds = [max(0, 1 - 1 / heat) * math.log(len(tail.bias)) for tail in softmax.tails]
    head = softmax.head.logits(hidden)
    if heat != 1:
        head = head.float()
        head[:, common:] += heat * head.new_tensor(log_bounds)
    unsure = torch.full_like(head[:, common:], heat != 1, dtype=torch.bool)
    tokens, waiting = draw(head), torch.arange(len(hidden), device=hidden.device)
    while len(waiting):
        picks, rejected = tokens[waiting], [waiting[:0]]
        for at, (tail, log_bound) in enumerate(zip(softmax.tails, log_bounds, strict=True)):
            if not len(rows := waiting[picks == common + at]):
                continue
            padded = rows[torch.arange(rounded(len(rows)), device=rows.device) % len(rows)]
            logits = tail.logits(hidden[padded])[: len(rows)]
            tokens[rows] = tail.first + draw(logits)
            if heat != 1:
                log_shares = (_log_factors(logits.float(), heat) - log_bound) * unsure[rows, at]
                head[rows, common + at] += heat * log_shares
                unsure[rows, at] = False
                luck = torch.rand(len(rows), generator=draw.random, device=rows.device)
                rejected.append(rows[luck >= log_shares.exp()])
        if len(waiting := torch.cat(rejected)):
            tokens[waiting] = draw(head[waiting])
    return tokens


def _log_factors(logits: Tensor, heat: float) -> Tensor:
    """log of the sum of p ** (1 / heat), from any one token's share before and after: [rows]."""
    return logits.log_softmax(1)[:, 0] / heat - (logits / heat).log_softmax(1)[:, 0]
