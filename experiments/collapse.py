"""Posterior collapse on the Penn Treebank, and whether the review's `latent` check catches it.

python experiments/collapse.py DATA_FOLDER
"""

import sys
from pathlib import Path

from common import finding, heading, row, runs

from counterfoil.reviewing.checks import latent

MINUTES = 0.75
SYSTEMS = {
    "Plain": {"annealing": 0, "free_bits": 0, "skip": 0},
    "Default": {},
    "Dilated decoder": {"generator.architecture": "dilated"},
}
FIGURES = "Nats lost", "KL", "Active"


def main(data):
    sides = {"valid": data / "ptb/valid.txt", "test": data / "ptb/test.txt"}
    columns = "Nats lost with another's code", "KL", "Active dimensions", "Test nats a token"
    heading("`vae`", *columns)
    for name, settings in SYSTEMS.items():
        trials, verdicts = [], []
        for run in runs(data / "ptb/train.txt", MINUTES, method="vae", settings=settings, **sides):
            found = finding(latent.CHECK, run)
            values = [
                f.value.value
                for lead in FIGURES
                for f, _ in found.figures
                if f.name.startswith(lead)
            ]
            trials.append((*values, run.summary.test_nll_per_token))
            verdicts.append(found.verdict)
        row(f"{name}: {', '.join(verdicts)}", trials, ".1f", ".1f", ".0f", ".2f")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
