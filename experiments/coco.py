"""`mle` with default settings on COCO, scored as Texygen scored its released systems.

python experiments/coco.py DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from common import heading, row, trained

import counterfoil

SEEDS = (0, 1, 2)
TEMPERATURES = (1.0, 0.96, 0.9, 0.78, 0.7)


def scores(train, test, seed):
    """BLEU-4, Self-BLEU-4 and the percentage of copies at each temperature."""
    run = trained(train, minutes=3, seed=seed)
    print(f"Seed {seed} trained for {run.summary.seconds:.0f} seconds.", file=sys.stderr)
    for temperature in TEMPERATURES:
        samples = run.sample(10_000, temperature=temperature, seed=seed)
        found = counterfoil.measure(samples, references=test, train=train, protocol="texygen")
        yield found.bleu[4], found.self_bleu[4], 100 * found.copies


def main(data):
    train, test = data / "coco/train.txt", data / "coco/test.txt"
    table = np.array([list(scores(train, test, seed)) for seed in SEEDS])
    heading("Temperature", "BLEU-4", "Self-BLEU-4", "Copies (%)")
    for temperature, trials in zip(TEMPERATURES, table.swapaxes(0, 1), strict=True):
        row(temperature, trials, ".3f", ".3f", ".1f")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
