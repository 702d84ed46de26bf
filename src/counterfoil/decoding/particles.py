"""Sequential Monte Carlo: a language model proposes each token, and a guide weighs it."""

from collections.abc import Sequence

import torch
from torch import Tensor

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.sampler import next_tokens, primed, select
from counterfoil.networks.batch import Batch
from counterfoil.networks.generator import Decoder


@torch.no_grad()
def guided_sample(
    decoder: Decoder,
    guide: Decoder,
    labels: Tensor,
    longest: int,
    draw: Draw,
    prefix: Sequence[int] = (),
    *,
    particles: int,
    strength: float,
    resample_below: float,
) -> Batch:
    """As the particles grow in number, a draw from p(text) * exp(strength * the guide's sum).

    The guide's one logit is what the token that it has just read adds to that sum. Particles are
    resampled when their effective share falls under `resample_below` (Del Moral et al. 2006).
    """
    pick, parts = Draw(random=draw.random), []
    for part in labels.split(max(1, decoder.rows // particles)):
        many = part.repeat_interleave(particles, 0)
        tokens = many.new_full((len(many), longest), BOUNDARY)
        state, opinion = primed(decoder, many, prefix), primed(guide, many, prefix)
        everyone = torch.arange(len(many), device=many.device).view(-1, particles)
        # Finished particles keep their weight but have no state, so `live` lists the others.
        live, weights = everyone.flatten(), torch.zeros(everyone.shape, device=many.device)
        for position in range(longest):
            tokens[live, position] = drawn = next_tokens(decoder, state, draw)
            opinion = guide.advance(opinion, drawn)
            weights.view(-1)[live] += strength * guide.logits(opinion)[:, 0].float()
            slots = torch.full_like(everyone, -1).flatten()
            slots[live] = torch.arange(len(live), device=live.device).where(drawn != BOUNDARY, -1)
            uneven = 1 / weights.softmax(1).square().sum(1) < resample_below * particles
            if uneven.any():
                parents = everyone.clone()
                parents[uneven] = everyone[uneven].gather(1, _systematic(weights[uneven], draw))
                tokens, slots, weights[uneven] = (
                    tokens[parents.flatten()],
                    slots[parents.flatten()],
                    0,
                )
            if not len(live := (slots >= 0).nonzero()[:, 0]):
                break
            opinion = select(opinion, slots[live])
            state = decoder.advance(select(state, slots[live]), drawn[slots[live]])
        parts.append(tokens[everyone[:, 0] + pick(weights)])
    tokens = torch.cat(parts)
    lengths = ((tokens != BOUNDARY).sum(1) + 1).clamp(max=longest)
    return Batch(tokens[:, : int(lengths.max())], lengths, labels)


def _systematic(weights: Tensor, draw: Draw) -> Tensor:
    """Log-weights to parents, both [groups, particles], from one random number a group."""
    groups, count = weights.shape
    shifts = torch.rand(groups, 1, generator=draw.random, device=weights.device)
    marks = (shifts + torch.arange(count, device=weights.device)) / count
    return torch.searchsorted(weights.softmax(1).cumsum(1), marks).clamp(max=count - 1)
