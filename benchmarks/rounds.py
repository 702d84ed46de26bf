"""A whole adversarial round, at the papers' sizes and TextGAN-PyTorch's step counts.

Both sides time each kind of step a few times, and multiply by how often a round takes it.
"""

from functools import partial
from itertools import count
from tempfile import TemporaryDirectory

import plain
import torch
from networks import BATCH, PRECISIONS, SAMPLES, timed
from timing import seconds
from torch.nn import functional

import counterfoil
from counterfoil.methods.base import Materials
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Store
from counterfoil.training.phases import Moment, Steps
from counterfoil.training.stepper import Stepper

PASS = 313
"""Steps over a pool of 10,000 real texts and 10,000 samples."""
COUNTS = {
    "seqgan": {"pools": 4, "discriminator_steps": 2 * PASS},
    "maligan": {"pools": 1, "discriminator_steps": 3 * PASS},
    "relgan": {"pools": 1, "discriminator_steps": 5},
}


def rows(texts):
    for method, counts in COUNTS.items():
        run = _pretrained(method, texts)
        tokens = run.encode_tokens(run.splits.train.texts)
        real = torch.from_numpy(tokens.padded()[:BATCH]).to(run.hardware.device)
        baseline = (_relgan if method == "relgan" else _reinforced)(run, real, **counts)
        run.model.settings = run.settings.model_copy(update=counts | {"negatives": SAMPLES})
        yield f"A round of `{method}`", baseline, *(_ours(run, tokens, p) for p in PRECISIONS)


def _pretrained(method, texts):
    """Enough that its samples are as long as real texts."""
    brief = {"negatives": BATCH, "discriminator_steps": 1, "pools": 1, "warm_up_pools": 0}
    settings = {
        **brief,
        "likelihood_epochs": 0.5 if method == "relgan" else 3,
        "adversarial_rounds": 1,
        "policy.rate": 1e-6,
    }
    settings["likelihood.rate"] = 1e-3 if method == "relgan" else 2e-2
    with TemporaryDirectory() as out:
        return counterfoil.train(
            texts, out, method=method, preset="paper", tokens="word", settings=settings
        )


def _ours(run, tokens, precision):
    hardware = Hardware.choose(precision=precision)
    parts = run.model.phases(Materials(tokens, tokens, hardware, 0, Store(), None, None))[-1].parts
    stepper = Stepper([o for p in parts if isinstance(p, Steps) for o in p.optimisers], hardware)
    times, steps = {}, count()

    def take(part, number):
        for _ in range(number):
            stepper.step(part, part.source(Moment(next(steps), 0)), 1)

    for part in parts:
        if id(part) in times:
            continue
        if isinstance(part, Steps):
            number = 1 + part.count // 12
            taken, reached = timed(partial(take, part, number), 1)
            times[id(part)] = taken * part.count / number, reached
        else:
            times[id(part)] = timed(part, 1)
    each = [times[id(part)] for part in parts]
    total = sum(taken for taken, _ in each)
    return total, sum(taken * reached for taken, reached in each) / total


def _reinforced(run, real, pools, discriminator_steps):
    sizes, vocabulary = run.settings.discriminator, run.tokeniser.size
    generator = plain.Generator(vocabulary, 32).to(real.device)
    judge = plain.Discriminator(vocabulary, sizes.width, sizes.windows, sizes.filters).to(
        real.device
    )
    writing, judging = (torch.optim.Adam(each.parameters()) for each in (generator, judge))
    sample = seconds(partial(plain.complete, generator, real[:, :0], real.shape[1]))
    judged = seconds(lambda: plain.descend(functional.softplus(judge(real)).mean(), judging))
    policy = sample + seconds(partial(plain.train, generator, writing, [real]))
    if rollouts := getattr(run.settings, "rollouts", 0):
        policy += rollouts * seconds(partial(plain.one_rollout, generator, judge, real), 1)
    return policy + pools * (sample * SAMPLES / BATCH + discriminator_steps * judged)


def _relgan(run, real, pools, discriminator_steps):
    """Every step of either network draws its samples with a gradient, as that project's do."""
    networks = plain.RelationalGenerator, plain.SlicedDiscriminator
    generator, judge = (each(run.tokeniser.size).to(real.device) for each in networks)
    optimiser = torch.optim.Adam(judge.parameters())

    def step():
        rows = functional.one_hot(real, run.tokeniser.size).float()
        plain.descend(
            functional.softplus(judge(generator(*real.shape)) - judge(rows)).mean(), optimiser
        )

    return seconds(step, 1) * (1 + pools * discriminator_steps)
