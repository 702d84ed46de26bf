"""Beyond sentiment: rewriting the topic of Yahoo's answers, and the era of a president's sentence.

python experiments/topic_and_era.py DATA_FOLDER [METHOD]...
"""

import sys
from pathlib import Path

from common import heading, quote, row, runs

import counterfoil
from counterfoil.corpus.splits import split_corpus
from counterfoil.corpus.texts import Corpus
from counterfoil.reviewing import rewrites
from counterfoil.reviewing.assignments import Assignment
from counterfoil.reviewing.evidence import Evidence

MINUTES = 0.5
TEXTS = 300
STRENGTHS = {"edit": (1, 2.5), "arae": (1,)}
ERAS = {
    "early": "before 1913",
    "industrial": "before 1913",
    "cold-war": "since 1946",
    "modern": "since 1946",
}


def sentences(corpus, column, names=None):
    """Those of 4 to 30 words, under their labels or the `names` of these."""
    labels = [names.get(cell) if names else cell for cell in corpus.labels[column]]
    rows = [n for n, text in enumerate(corpus.texts) if labels[n] and 4 <= len(text.split()) <= 30]
    return Corpus(corpus.texts, {"label": labels}).select(rows)


def corpora(data):
    yahoo = counterfoil.read_corpus(
        data / "yahoo_topics/train.tsv", text_column=2, label_column=1, split_sentences=True
    )
    yield "Topic", sentences(yahoo, *yahoo.labels)
    yield "Era", sentences(counterfoil.read_corpus("sotu"), "era", ERAS)


def study(name, corpus, methods):
    splits, shown = split_corpus(corpus), {}
    evidence = Evidence([], [], labelled=splits.train)
    judge = rewrites.judge_of(evidence, "label")
    whole = Assignment.held_out(splits.test, None, splits.train, seed=0)
    task = Assignment(whole.sources[:TEXTS], "label", whole.targets[:TEXTS])

    def scores(texts):
        found = rewrites.score(texts, task, judge, evidence)
        return 100 * found.accuracy.value, 100 * found.to_source.value

    heading(name, "Linear judge", "BLEU to source")
    row("Real text of that label", [(100 * judge.ceiling.value, float("nan"))], ".1f")
    row("Copy the input", [scores(task.sources)], ".1f")
    for method in methods:
        trained = list(runs(splits, MINUTES, method=method))
        for strength in STRENGTHS[method]:
            outputs, title = (
                [task.done_by(run, strength) for run in trained],
                f"`{method}`, strength {strength}",
            )
            row(title, list(map(scores, outputs)), ".1f")
            pairs = zip(task.targets[:2], task.sources, outputs[0], strict=False)
            shown[title] = ["To {}: {} → {}".format(*pair) for pair in pairs]
    quote(shown)


def main(data, methods):
    for name, corpus in corpora(data):
        study(name, corpus, methods)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["edit", "arae"])
