"""Does `guided` beat `mle`'s temperature curve on Yelp, with its repeats removed?

    python experiments/guided.py DATA_FOLDER RUNS_FOLDER [--valid] [SETTING=VALUE,...]...

Runs that RUNS_FOLDER holds already are used again. Each further argument is a way to sample, and
`--valid` scores on the validation text, for choosing among those.
"""

import sys
from pathlib import Path
from time import perf_counter

import numpy as np
from common import heading, quote, row
from yelp import Yelp

import counterfoil
from counterfoil.metrics.words import to_words
from counterfoil.reviewing.reverse import ReverseScore

MINUTES = 5
JUDGE_MINUTES = 0.75
SAMPLES = 20_000
TEMPERATURES = (0.88, 0.94, 1.0, 1.06)


def main(data, folder, arguments):
    corpus, tuning = list(dict.fromkeys(Yelp(data).train.texts)), "--valid" in arguments
    seeds = range(1 if tuning else 3)

    def trained(name, **options):
        return counterfoil.train(corpus, folder / name, resume=True, **options)

    guided, mle = (trained(name, method=name, minutes=MINUTES) for name in ("guided", "mle"))
    judges = [trained(f"judge{seed}", minutes=JUDGE_MINUTES, seed=100 + seed) for seed in seeds]
    real, settings = (mle.splits.valid if tuning else mle.splits.test).texts, guided.settings

    def scores(texts, seed):
        """The LM score and the reverse-LM score, in nats a word."""
        held_out, words = to_words(real, texts)
        nats = -judges[seed].log_likelihood(texts).sum()
        return nats / (words.lengths + 1).sum(), ReverseScore(held_out)(words)

    def point(run, seed, temperature=1.0, **changes):
        guided.model.settings, start = (
            type(settings).resolve(settings.model_dump(), changes),
            perf_counter(),
        )
        texts = run.sample(SAMPLES, temperature=float(temperature), seed=seed)
        cost = 1e6 * (perf_counter() - start) / SAMPLES
        return *scores(texts, seed), cost

    def plain(run, seed):
        return np.array([point(run, seed, heat, particles=1) for heat in TEMPERATURES])

    curves = [[plain(run, seed) for run in (guided, mle)] for seed in seeds]
    heading(
        "System",
        "LM score",
        "Reverse-LM score",
        "Microseconds a sample",
        "Lead over its own generator",
        "Lead over `mle`",
    )
    drawn = [
        np.random.default_rng(seed).choice(mle.splits.train.texts, SAMPLES, False) for seed in seeds
    ]
    row("Training text", [scores(list(texts), seed) for seed, texts in enumerate(drawn)], ".3f")
    for place, name in enumerate(("Its own generator", "`mle`, for as long")):
        for heat, trials in zip(
            TEMPERATURES, np.array(curves)[:, place].transpose(1, 0, 2), strict=True
        ):
            row(f"{name}, at {heat}", trials, ".3f", ".3f", ".0f")
    for way in [each for each in arguments if each != "--valid"] or ["temperature=1"]:
        changes = dict(pair.split("=") for pair in way.split(","))
        points = [point(guided, seed, **changes) for seed in seeds]
        trials = [
            (*p, *(lead(p, curve) for curve in own)) for p, own in zip(points, curves, strict=True)
        ]
        row(f"`guided`, {way}", trials, ".3f", ".3f", ".0f", "+.3f")
    quote({"guided": guided.sample(3, seed=0), "mle": mle.sample(3, seed=0)})


def lead(point, curve):
    """In reverse-LM score, over the curve's best at no worse an LM score."""
    best = np.minimum.accumulate(curve[:, 1])
    return np.interp(point[0], curve[:, 0], best, left=np.nan) - point[1]


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
