"""SeqGAN on the oracle's text, beside a constant reward and `mle`'s temperature curve.

python experiments/oracle.py PLOT.png
"""

import sys
from copy import deepcopy

import numpy as np
from common import heading, row, runs, save_plot

from counterfoil.corpus.oracle import LENGTH, oracle_losses, oracle_texts
from counterfoil.reviewing.plots import Plot, Series

SAMPLES = 2000
TEMPERATURES = (1.1, 1, 0.95, 0.9, 0.85, 0.8, 0.7)
# The paper's sizes and rates, and its generator's 16 roll-outs, on a far shorter schedule.
SHORT = {
    "likelihood_epochs": 10,
    "negatives": 1024,
    "discriminator_steps": 32,
    "discrimination.rate": 1e-3,
    "pools": 1,
    "warm_up_pools": 8,
    "adversarial_rounds": 10,
}


def point(run, temperature=1.0):
    """Nats a token: of held-out text under the run, and of its samples under the oracle."""
    nats, tokens = oracle_losses(run.sample(SAMPLES, temperature=temperature, seed=0))
    plain, run.model = run.model, deepcopy(run.model)
    for tensor in (run.model.generator.output, run.model.generator.bias):
        tensor.data /= temperature
    held_out = -run.log_likelihood(run.splits.test.texts).mean() / LENGTH
    run.model = plain
    return held_out, nats.sum() / tokens.sum()


def main(plot):
    options = {"method": "seqgan", "preset": "paper", "test": oracle_texts(SAMPLES, seed=1)}
    gans = list(runs("oracle", None, settings=SHORT, **options))
    curves = np.array([[point(run.before, heat) for heat in TEMPERATURES] for run in gans])
    control = SHORT | {
        "constant_reward": True,
        "warm_up_pools": 0,
        "discriminator_steps": 1,
        "negatives": 64,
    }
    groups = {
        "seqgan": [point(run) for run in gans],
        "Constant reward": [
            point(run) for run in runs("oracle", None, settings=control, **options)
        ],
    }
    heading("System", "Held-out text under it", "Its samples under the oracle")
    row("The oracle", [[oracle_losses(options["test"])[0].mean() / LENGTH] * 2], ".2f")
    for heat, trials in zip(TEMPERATURES, curves.transpose(1, 0, 2), strict=True):
        row(f"`mle` at {heat}", trials, ".2f")
    series = [Series("mle, at temperatures from 1.1 to 0.7", *curves.mean(0).T.tolist(), 0)]
    for place, (name, trials) in enumerate(groups.items(), start=1):
        row(name, trials, ".2f")
        series.append(Series(name, *np.mean(trials, 0)[:, None].tolist(), place))
    axes = "Held-out text under the model (nats a token)", "Samples under the oracle (nats a token)"
    save_plot(Plot("The oracle", "Down and to the left is better.", *axes, series), plot)


if __name__ == "__main__":
    main(sys.argv[1])
