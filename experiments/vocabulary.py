"""The softmax in tiers beside one full softmax, on 30,000 words, after an equal number of passes.

python experiments/vocabulary.py [EPOCHS]
"""

import sys
from time import perf_counter

from common import heading, row, trained

from counterfoil import read_corpus

SAMPLES = 3000
TEMPERATURES = (1, 0.8)


def figures(corpus, epochs, tiers_above, seed):
    settings = {"generator.tiers_above": tiers_above}
    run = trained(corpus, tokens="word", epochs=epochs, seed=seed, settings=settings)
    assert run.tokeniser.size > 30_000
    times = []
    for temperature in TEMPERATURES:
        start = perf_counter()
        run.sample(SAMPLES, temperature=temperature, seed=seed)
        times.append(perf_counter() - start)
    return run.summary.test_nll_per_token, run.summary.seconds, *times


def main(epochs):
    corpus = read_corpus("sotu", label_column="none")
    sampling = (f"{SAMPLES:,} samples at {temperature} (s)" for temperature in TEMPERATURES)
    heading("Softmax", "Test nats a token", "Training (s)", *sampling)
    for name, tiers_above in (("In tiers", 10_000), ("Full", 100_000)):
        trials = [figures(corpus, epochs, tiers_above, seed) for seed in range(3)]
        row(name, trials, ".3f", ".0f", ".2f")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
