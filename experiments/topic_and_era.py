"""Beyond sentiment: rewriting the topic of Yahoo's answers, and the era of a president's sentence.

python experiments/topic_and_era.py DATA_FOLDER [METHOD]...
"""

import sys
from pathlib import Path

from common import heading, quote, row, runs

import counterfoil
from counterfoil.corpus.texts import Corpus
from counterfoil.reviewing import rewrites
from counterfoil.reviewing.assignments import Assignment
from counterfoil.reviewing.evidence import Evidence

MINUTES = 0.75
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


def main(data, methods):
    for name, corpus in corpora(data):
        heading(name, "Linear judge", "BLEU to source")
        shown, task = {}, None
        for method in methods:
            trials = []
            for run in runs(corpus, MINUTES, method=method):
                if task is None:  # Every run has the same split.
                    evidence = Evidence([], [], labelled=run.splits.train)
                    judge = rewrites.judge_of(evidence, "label")
                    task = Assignment.held_out(run.splits.test, None, run.splits.train, seed=0)
                    copied = rewrites.score(task.sources, task, judge, evidence).accuracy
                    row(
                        "Real text of that label",
                        [(100 * judge.ceiling.value, float("nan"))],
                        ".1f",
                    )
                    row("Copy the input", [(100 * copied.value, 100)], ".1f")
                texts = task.done_by(run)
                found = rewrites.score(texts, task, judge, evidence)
                trials.append((100 * found.accuracy.value, 100 * found.to_source.value))
                pairs = zip(task.targets[:3], task.sources, texts, strict=False)
                shown.setdefault(method, ["To {}: {} → {}".format(*pair) for pair in pairs])
            row(f"`{method}`", trials, ".1f")
        quote(shown)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["edit", "arae"])
