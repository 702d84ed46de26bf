"""Training, sampling and rewards beside the plain baseline, at equal layer sizes."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import plain
import torch
from timing import seconds, share

import counterfoil
from counterfoil.corpus.batches import Sequences
from counterfoil.corpus.splits import Splits
from counterfoil.corpus.texts import Corpus
from counterfoil.decoding.draw import Draw
from counterfoil.methods.base import Materials
from counterfoil.methods.registry import METHODS
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape, Store
from counterfoil.training.loop import Loop
from counterfoil.training.phases import Moment
from counterfoil.training.schedule import Budget
from counterfoil.training.stepper import Stepper

BATCH = 64
SAMPLES = 10_000
PRECISIONS = ("auto", "float32")


def timed(work, repeats=3):
    """Its seconds, and its share of the matrix rate."""
    return (taken := seconds(work, repeats)), share(work, taken)


def rows(texts):
    """Yield the work, the baseline's seconds, and ours `timed` in each of `PRECISIONS`.

    The baseline does the same work for every batch, so it is timed on a few and scaled up.
    """
    with tempfile.TemporaryDirectory() as folder:
        runs = [_trained(texts, Path(folder, precision), precision) for precision in PRECISIONS]
        tokens = runs[0].encode_tokens(texts)
        device, vocabulary = runs[0].hardware.device, runs[0].tokeniser.size
        batches = torch.from_numpy(tokens.padded()).to(device).split(BATCH)

        for width, some in ((512, 4), (32, 16)):
            generator = plain.Generator(vocabulary, width).to(device)
            optimiser = torch.optim.Adam(generator.parameters())
            part = seconds(partial(plain.train, generator, optimiser, batches[:some]))
            ours = [timed(_epoch(run, tokens, width), 1 if width > 32 else 3) for run in runs]
            yield f"Likelihood epoch, width {width}", part * len(batches) / some, *ours

        empty, length = batches[0][:, :0], batches[0].shape[1]
        part = seconds(partial(plain.complete, generator, empty, length))
        ours = [timed(partial(run.sample, SAMPLES, seed=0)) for run in runs]
        yield f"Sample {SAMPLES:,} sentences, width 32", part * SAMPLES / BATCH, *ours

        sizes = runs[0].settings.discriminator
        judge = plain.Discriminator(vocabulary, sizes.width, sizes.windows, sizes.filters)
        part = seconds(partial(plain.one_rollout, generator, judge.to(device), batches[0]), 1)
        rollouts = runs[0].settings.rollouts
        name = f"SeqGAN rewards: {BATCH} sentences, {rollouts} roll-outs"
        yield name, part * rollouts, *(timed(partial(_rewards, run)) for run in runs)

        plain_update = seconds(_critic_updates(runs[0], tokens, "float32", plain_form=True))
        ours = [timed(_critic_updates(runs[0], tokens, precision)) for precision in PRECISIONS]
        yield "WGAN-GP: 10 critic updates", plain_update, *ours

    yield daae_row(device)


def daae_row(device, vocabulary=10_000):
    """Our `paper` preset, whose decoder's embedding is twice as wide as the baseline's."""
    tokens = torch.randint(1, vocabulary, (256, 11))
    tokens[:, -1] = 0
    texts = Sequences(tokens.flatten().numpy(), np.full(256, 11), np.zeros((256, 0), np.int64))
    baseline = plain.DenoisingAutoencoder(vocabulary).to(device)
    times = [
        seconds(partial(baseline.step, tokens.to(device), torch.optim.Adam(baseline.parameters())))
    ]
    method = METHODS["aae"]
    for precision in PRECISIONS:
        hardware = Hardware.choose(precision=precision)
        model = method(method.settings_type.resolve(method.paper_preset), Shape(vocabulary, 0, 22))
        (phase,) = model.to(device).phases(
            Materials(texts, texts, hardware, 0, Store(), None, None)
        )
        phase.begin()
        stepper = Stepper([each for part in phase.parts for each in part.optimisers], hardware)
        times.append(timed(partial(_round, stepper, phase)))
    return "DAAE step: 256 texts of 11 tokens", *times


def _round(stepper, phase):
    for part in phase.parts:
        stepper.step(part, part.source(Moment(0, 0)), 1)


def _critic_updates(run, tokens, precision, plain_form=False):
    """The same networks and length batches on both sides, so only the penalty's form differs."""
    method, hardware = METHODS["softmax-gan"], Hardware.choose(precision=precision)
    model = method(method.settings_type(), run.model.shape).to(hardware.device)
    critic = model.phases(Materials(tokens, tokens, hardware, 0, Store(), None, None))[0].parts[0]

    def plain_loss(batch):
        with torch.no_grad():
            fake = model.soft_rows(batch)
        return plain.penalised_critic_loss(model.critic, batch.tokens, fake, batch)

    steps = replace(critic, loss=plain_loss) if plain_form else critic
    stepper = Stepper(steps.optimisers, hardware)
    return lambda: [stepper.step(steps, steps.source(Moment(step, 0)), 1) for step in range(10)]


def _trained(texts, out, precision):
    """SeqGAN at the paper's sizes, trained enough that its samples are as long as real texts."""
    splits = Splits(Corpus(texts), Corpus(texts[:BATCH]), Corpus([]))
    brief = {"negatives": BATCH, "discriminator_steps": 1, "pools": 1, "warm_up_pools": 1}
    settings = {**brief, "likelihood_epochs": 4, "adversarial_rounds": 1, "policy.rate": 1e-6}
    settings["precision"] = precision
    return counterfoil.train(
        splits, out, method="seqgan", preset="paper", tokens="word", settings=settings
    )


def _epoch(run, tokens, width):
    """One epoch through the real loop, with an untied output layer as in the baseline."""
    generator = {"width": width, "tied": False, "dropout": 0}
    settings = METHODS["mle"].settings_type.resolve({"generator": generator, "batch_size": BATCH})
    model = METHODS["mle"](settings, run.model.shape).to(run.hardware.device)
    valid = run.encode_tokens(run.splits.valid.texts)
    phases = model.phases(Materials(tokens, valid, run.hardware, 0, Store(), None, None))
    loop = Loop(model, Store(), phases, Budget(epochs=1), run.hardware)

    def epoch():
        loop.position.tick = 0  # The same loop, as on a GPU it holds the graphs.
        loop.run()

    return epoch


def _rewards(run):
    labels = torch.zeros(BATCH, 0, dtype=torch.int64, device=run.hardware.device)
    batch = run.model.generate(labels, Draw(), run.hardware)
    return run.model.advantages(batch, run.hardware)
