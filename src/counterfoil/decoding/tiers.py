"""Drawing from a softmax in tiers, with the logits of only the tier that is chosen."""

import math

import torch
from torch import Tensor

from counterfoil.decoding.draw import GREEDY_BELOW, Draw
from counterfoil.networks.softmax import Softmax

_TRIES = 3


def draw_from_tiers(softmax: Softmax, hidden: Tensor, draw: Draw) -> Tensor:
    """hidden [rows, width] -> tokens [rows], distributed exactly as `draw(all the logits)`.

    A temperature changes a tail's mass by a factor that only its own logits give. So its gate is
    drawn with the most that the factor can be, and the draw is kept by the true one's share of
    that. What is rejected too often is drawn from all the logits.
    """
    heat = max(draw.temperature, GREEDY_BELOW)
    log_bounds = [max(0, 1 - 1 / heat) * math.log(len(tail.bias)) for tail in softmax.tails]
    head, common = softmax.head.logits(hidden), softmax.tails[0].first
    if heat > 1:
        head = head.float()
        head[:, common:] += heat * head.new_tensor(log_bounds)
    tokens = picks = draw(head)
    waiting = torch.arange(len(hidden), device=hidden.device)
    for tries_left in reversed(range(_TRIES)):
        rejected = [waiting[:0]]
        chosen = [waiting[picks == common + at] for at in range(len(softmax.tails))]
        for tail, rows, bound in zip(softmax.tails, chosen, log_bounds, strict=True):
            if not len(rows):
                continue
            logits = tail.logits(hidden[rows])
            tokens[rows] = tail.first + draw(logits)
            if heat != 1:
                factors = logits.log_softmax(1, torch.float32).div_(heat).logsumexp(1)
                luck = torch.rand(len(rows), generator=draw.random, device=rows.device)
                rejected.append(rows[luck >= (factors - bound).exp()])
        if not len(waiting := torch.cat(rejected)):
            break
        tokens[waiting] = picks = draw(
            head[waiting] if tries_left else softmax.logits(hidden[waiting])
        )
    return tokens
