"""Does `question-gan`, in ten minutes, learn more of SQuAD's questions than their two ends?

python experiments/questions.py DATA_FOLDER
"""

import random
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
from common import trained

import counterfoil

SAMPLES = 2000


def main(data):
    run = trained(data / "squad/train.txt", method="question-gan", minutes=10)
    test = [text.split() for text in counterfoil.read_corpus(data / "squad/test.txt").texts]
    # An opening is a real one if it starts one test question in a thousand.
    openings = {w for w, n in Counter(words[0] for words in test).items() if n >= len(test) / 1000}
    bigrams = {pair for words in test for pair in pairwise(words)}
    chance = random.Random(0)

    def precision(texts):
        return np.mean([pair in bigrams for words in texts for pair in pairwise(words)])

    def shuffled(words):
        return words[:1] + chance.sample(words[1:-1], len(words[1:-1])) + words[1:][-1:]

    samples = run.sample(SAMPLES, seed=0)
    print(
        "| | Opens and ends as a question | Distinct | Bigram precision | With middles shuffled |"
    )
    print("|---|---:|---:|---:|---:|")
    real = chance.sample(run.splits.test.texts, SAMPLES)
    for name, texts in {"Real questions": real, "`question-gan`": samples}.items():
        split = [text.split() for text in texts]
        framed = np.mean([words[0] in openings and words[-1].endswith("?") for words in split])
        shares = (
            framed,
            len(set(texts)) / SAMPLES,
            precision(split),
            precision(map(shuffled, split)),
        )
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    print("", *samples[:6], "", sep="\n")
    spikiness = counterfoil.review(run, quick=True).subjects[0]["spikiness"]
    print(
        spikiness.verdict,
        *(f"{f.name}: {f.spell(f.value.value)}" for f, _ in spikiness.figures),
        sep="\n",
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
