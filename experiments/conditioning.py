"""Does `softmax-gan` obey a label: sentiment, and question against statement?

python experiments/conditioning.py DATA_FOLDER
"""

import re
import sys
from pathlib import Path

import numpy as np
from common import heading, quote, row, runs

import counterfoil
from counterfoil.corpus.texts import Corpus
from counterfoil.metrics.label_judge import LabelJudge

SAMPLES = 1000


def moods(path):
    """Questions and statements of 4 to 15 words from one source, told by their last mark."""
    texts = counterfoil.read_corpus(path, text_column=2, split_sentences=True).texts
    texts = [text.lower() for text in texts if text[-1] in "?." and 4 <= len(text.split()) <= 15]
    return Corpus(texts, {"mood": ["question" if t[-1] == "?" else "statement" for t in texts]})


def unpunctuated(texts):
    return [re.sub(r"[?.!]", " ", text) for text in texts]


def study(name, corpus, minutes):
    trained = list(runs(corpus, minutes, method="softmax-gan"))
    train, test = trained[0].splits.train, trained[0].splits.test
    (labels,), (test_labels,) = train.labels.values(), test.labels.values()
    judge, blind = LabelJudge(train.texts, labels), LabelJudge(unpunctuated(train.texts), labels)

    def figures(groups):
        texts = [text for group in groups.values() for text in group]
        return (
            100 * np.mean([np.mean(judge(group) == label) for label, group in groups.items()]),
            100 * np.mean([np.mean(blind(unpunctuated(g)) == key) for key, g in groups.items()]),
            100 * len(set(texts)) / len(texts),
        )

    values = sorted(set(labels))
    real = {value: np.array(test.texts)[np.array(test_labels) == value] for value in values}
    samples = [{v: run.sample(SAMPLES, label=v, seed=0) for v in values} for run in trained]
    heading(name, "Obeys (%)", "With end marks hidden (%)", "Distinct (%)")
    row("Real text", [figures({v: list(texts[:SAMPLES]) for v, texts in real.items()})], ".1f")
    row("`softmax-gan`", list(map(figures, samples)), ".1f")
    quote({label: texts[:2] for label, texts in samples[0].items()})


def main(data):
    yelp = [f"negative={data}/yelp/train.0", f"positive={data}/yelp/train.1"]
    study("Sentiment", counterfoil.read_corpus(*yelp), minutes=1)
    study("Question or statement", moods(data / "yahoo_topics/train.tsv"), minutes=1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
