"""How much of a softmax-fed critic's verdict on real language is only peakedness?

python experiments/peakedness.py DATA_FOLDER
"""

import sys
from pathlib import Path

from common import finding, heading, quote, row, runs

from counterfoil.reviewing.checks import spikiness

MINUTES = {"coco": 5, "emnlp_news": 5}


def figures(run):
    return [figure for figure, _ in finding(spikiness.CHECK, run).figures]


def blur_share(run):
    first = figures(run)[0]
    return 100 * first.value.value if first.unit == "share" else float("nan")


def main(data):
    shown = {}
    for name, minutes in MINUTES.items():
        (run,) = runs(data / name / "train.txt", minutes, method="softmax-gan")
        shown[name] = run.sample(3, seed=0)
        heading(f"{name}, {run.summary.weights.rounds:,} rounds", "Value", "From", "To")
        for figure in figures(run):
            row(figure.name, [(figure.value.value, figure.value.low, figure.value.high)], ".2f")
    quote(shown)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
