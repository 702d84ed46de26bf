"""The autoencoders on Yelp: their priors' samples, their offset vectors, and their codes' worth.

python experiments/latent_spaces.py DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from common import heading, quote, row, runs
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from yelp import LABELS, Yelp

import counterfoil
from counterfoil.corpus.texts import Corpus
from counterfoil.metrics.label_judge import LabelJudge
from counterfoil.metrics.paired import paired_bleu

MINUTES = 0.6
METHODS = ("mle", "vae", "aae", "wae", "arae")
FEW = 200
REVIEWED = {"baseline": "Lead over mle in BLEU", "fluency": "LM score", "distinguishable": ""}


def reviewed(subject):
    return [
        next((f.value.value for f, _ in subject[check].figures if f.name.startswith(lead)), np.nan)
        for check, lead in REVIEWED.items()
    ]


def moved(run, yelp):
    """BLEU of what is rebuilt, and accuracy and BLEU after adding the offset between labels."""
    sides, space = yelp.sides("test"), run.latent
    means = [space.encode(texts[:2000]).mean(0) for texts in yelp.sides("train")]
    sources, offsets = (
        sides[0] + sides[1],
        np.repeat([1.5, -1.5], 500)[:, None] * np.diff(means, axis=0),
    )
    texts = space.decode(space.encode(sources) + offsets)
    accuracy = np.mean(yelp.judge(texts) == np.repeat(LABELS[::-1], 500))
    rebuilt = paired_bleu(space.reconstruct(sources), sources)
    return 100 * rebuilt, 100 * accuracy, 100 * paired_bleu(texts, sources)


def with_few_labels(run, yelp, seed):
    """A classifier's test accuracy from `FEW` labelled texts: on the run's codes, or on words."""
    random, (negative, positive) = np.random.default_rng(seed), yelp.sides("test")
    texts = [side[n] for side in yelp.sides("train") for n in random.choice(len(side), FEW // 2)]
    labels, wanted = np.repeat(LABELS, FEW // 2), np.repeat(LABELS, 500)
    if run is None:
        return 100 * np.mean(LabelJudge(texts, labels)(negative + positive) == wanted)
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1)).fit(
        run.encode(texts), labels
    )
    return 100 * model.score(run.encode(negative + positive), wanted)


def main(data):
    yelp = Yelp(data)
    trained = {name: list(runs(Corpus(yelp.train.texts), MINUTES, method=name)) for name in METHODS}
    every = [run for each in trained.values() for run in each]
    subjects = iter(counterfoil.review(*every, quick=True).subjects)
    heading("Samples of", "Lead over `mle` in BLEU-4", "LM score", "Told from real text")
    for name, each in trained.items():
        own = [next(subjects) for _ in each]
        row(
            f"`{name}`: {', '.join(s.verdict for s in own)}",
            list(map(reviewed, own)),
            "+.3f",
            ".2f",
            ".1%",
        )
    columns = (
        "BLEU of what is rebuilt",
        "Offset: label (%)",
        "Offset: BLEU",
        f"From {FEW} labels (%)",
    )
    heading("Codes of", *columns)
    row("Words alone", [(*[np.nan] * 3, with_few_labels(None, yelp, s)) for s in range(3)], ".1f")
    for name in METHODS[1:]:
        trials = [(*moved(r, yelp), with_few_labels(r, yelp, r.record.seed)) for r in trained[name]]
        row(f"`{name}`", trials, ".1f")
    quote({name: each[0].sample(2, seed=0) for name, each in trained.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
