"""A baseline for what has no peer: our own networks, with each speed-up taken out.

Products are in float32. Batches are random, and padded to their longest text. There is one softmax,
whose logits all go through autograd. Tokens come from `torch.multinomial`, and finished rows stay
until the last has ended. Each roll-out is decoded by itself. RelGAN reads its samples again
for their states. AdamW is PyTorch's default one.
"""

import time
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
import torch
from timing import Owed
from torch.nn import functional

from counterfoil.decoding import rollouts
from counterfoil.decoding.draw import GREEDY_BELOW
from counterfoil.methods.relgan import RelGAN
from counterfoil.networks.gaussian import Gaussian
from counterfoil.networks.softmax import Softmax

_CUTS_APART = 8


def random_batches(lengths, batch_size, random=None):
    order = np.arange(len(lengths)) if random is None else random.permutation(len(lengths))
    return [order[at : at + batch_size] for at in range(0, len(order), batch_size)]


def loss(hidden, weight, bias, targets, scales):
    logits = functional.linear(hidden, weight, bias)
    return (scales * functional.cross_entropy(logits, targets, reduction="none")).sum()


@torch.no_grad()
def log_probabilities(hidden, weight, bias, targets):
    logits = functional.linear(hidden, weight, bias)
    return -functional.cross_entropy(logits, targets, reduction="none")


def draw(self, logits):
    if self.temperature < GREEDY_BELOW:
        return logits.argmax(1)
    shares = (logits / self.temperature).softmax(1)
    return torch.multinomial(shares, 1, generator=self.random)[:, 0]


@torch.no_grad()
def prefix_values(decoder, batch, reward, count, longest):
    start, time_ = time.perf_counter(), batch.tokens.shape[1]
    rows, cuts = torch.arange(len(batch.tokens)).to(batch.tokens), range(0, time_, _CUTS_APART)
    for cut in cuts:
        values = reward(rollouts._roll_out(decoder, batch, rows, 0 * rows + cut, longest))
    Owed.seconds += (time.perf_counter() - start) * (count * time_ / len(cuts) - 1)
    return values[:, None].expand(-1, time_ + 1)


def with_states_found_again(loss):
    def slower(self, pair):
        with torch.no_grad():
            states = self.generator.hidden(pair.fake).flatten(0, 1)[pair.places]
        return loss(self, pair._replace(states=states))

    return slower


def dense_posterior(self, batch):
    tokens, known = self._words(batch)
    counts = known.new_zeros(len(known), self.shape.vocabulary, dtype=torch.float32)
    bag = counts.scatter_add_(1, tokens, known.float()).log1p() @ self.words.weight
    return Gaussian.of(self.encoder((bag + self.bias).tanh()))


def adam_step(self, optimiser):
    if not hasattr(self, "plain"):
        self.plain = torch.optim.AdamW(self.parameters, optimiser.settings.rate)
    if optimiser.settings.clip:
        torch.nn.utils.clip_grad_norm_(self.parameters, optimiser.settings.clip)
    self.plain.step()
    self.plain.zero_grad()


@contextmanager
def unoptimised():
    """Runs and hardware must be opened within it."""
    replacements = {
        "networks.hardware._has_bfloat16": lambda device: False,
        "corpus.batches.length_batches": random_batches,
        "networks.batch.length_batches": random_batches,
        "methods.attributed.length_batches": random_batches,
        "methods.detector.length_batches": random_batches,
        "methods.softmax_gan.length_batches": random_batches,
        "corpus.tokenisers._FEWEST_TO_SHARE_WORDS": np.inf,
        "networks.generator.Generator.softmax": property(
            lambda g: Softmax.of(g.output, g.bias, None)
        ),
        "networks.softmax.softmax_loss": loss,
        "methods.edit.softmax_loss": loss,
        "networks.softmax.target_log_probabilities": log_probabilities,
        "decoding.draw.Draw.__call__": draw,
        "decoding.sampler.fixes_shapes": lambda device: True,
        "decoding.sampler._STEPS_UNWATCHED": 1,
        "decoding.sampler._SHARE_GONE": 1 - 1e-9,
        "methods.seqgan.prefix_values": prefix_values,
        "methods.relgan.RelGAN.discriminator_loss": with_states_found_again(
            RelGAN.discriminator_loss
        ),
        "methods.nvdm.NVDM.posterior": dense_posterior,
        "training.stepper._Adam.step": adam_step,
    }
    with ExitStack() as stack:
        stack.enter_context(patch.dict("os.environ", COUNTERFOIL_EAGER="1"))
        for name, replacement in replacements.items():
            stack.enter_context(patch(f"counterfoil.{name}", replacement))
        yield
