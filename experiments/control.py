"""Does `controlled` obey sentiment and tense at once, with tense known only from a word list?

python experiments/control.py DATA_FOLDER
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from common import finding, heading, quote, row, runs
from yelp import LABELS, Yelp

import counterfoil
from counterfoil.corpus.texts import Corpus
from counterfoil.metrics.label_judge import LabelJudge
from counterfoil.reviewing.checks import collapse

MINUTES = 5
SAMPLES = 500
TENSES = {
    "past": "was were had did wasn't weren't didn't went came got took ordered loved tasted",
    "present": "is are am has does do isn't aren't don't doesn't it's i'm they're",
    "future": "will won't i'll we'll you'll",
}


def main(data):
    yelp = Yelp(data)
    listed = [(word, tense) for tense, words in TENSES.items() for word in words.split()]
    lists = Corpus([word for word, _ in listed], {"tense": [tense for _, tense in listed]})
    corpus = counterfoil.read_corpus(yelp.train, label_words=lists)
    # The judge of tense has learned from other text, and from labels made by other rules.
    news = counterfoil.read_corpus(data / "tense_styleptb/train.tsv", text_column=2, label_column=1)
    judges = yelp.judge, LabelJudge(news.texts, *news.labels.values())

    def obeyed(texts, labels):
        right = [judge(texts) == label for judge, label in zip(judges, labels, strict=True)]
        shares = *map(np.mean, right), np.mean(right[0] & right[1]), len(set(texts)) / len(texts)
        return 100 * np.array(shares)

    (run,) = runs(corpus, MINUTES, method="controlled", tokens="word")
    heading("Asked for", "Sentiment (%)", "Tense (%)", "Both (%)", "Distinct (%)")
    train, shown, ours, real = run.splits.train, {}, [], []
    cooled, first_draws = [], []
    settings = run.settings
    for labels in product(LABELS, TENSES):
        cooled.append(obeyed(run.sample(SAMPLES, label=labels, temperature=0.7, seed=0), labels))
        run.model.settings = settings.model_copy(update={"redraws": 0})
        first_draws.append(obeyed(run.sample(SAMPLES, label=labels, seed=0), labels))
        run.model.settings = settings
        samples = run.sample(SAMPLES, label=labels, seed=0)
        rows = zip(train.texts, *train.labels.values(), strict=True)
        real.append(obeyed([text for text, *own in rows if tuple(own) == labels][:SAMPLES], labels))
        ours.append(obeyed(samples, labels))
        row(", ".join(labels), ours[-1:], ".1f")
        shown[", ".join(labels)] = samples[:2]
    row("Mean", [np.mean(ours, 0)], ".1f")
    row("Mean without redraws", [np.mean(first_draws, 0)], ".1f")
    row("Mean at temperature 0.7", [np.mean(cooled, 0)], ".1f")
    row("Real text with those labels", [np.mean(real, 0)], ".1f")
    found = finding(collapse.CHECK, run)
    print(f"\nThe collapse check: {found.verdict}. {found.summary}")
    quote(shown)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
