"""The detector on questions, CoLA and SMS spam, beside baselines and GANs' discriminators.

    python experiments/detection.py DATA_FOLDER [STUDY]...

A study is `clean`, `labels`, `pretrained`, `cola` or `spam`. By default, all.
"""

import sys
from pathlib import Path
from random import Random
from time import perf_counter

import numpy as np
from common import heading, row, runs, trained
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import counterfoil
from counterfoil.corpus.texts import Corpus
from counterfoil.metrics.detection import detection_scores

ENCODER = "FacebookAI/roberta-base"
SCORES = ("ROC AUC", "MCC", "F1", "Accuracy", "Calibration error")


def table(path, text, label):
    return counterfoil.read_corpus(path, text_column=text, label_column=label)


def queries(data, side):
    """Well-formed means that four of five raters said so."""
    corpus = table(data / f"query_wellformedness/{side}.tsv", 1, 2)
    (ratings,) = corpus.labels.values()
    return Corpus(corpus.texts, {"label": ["good" if float(r) >= 0.8 else "bad" for r in ratings]})


def scores(run, test, positive="good"):
    genuine = np.array(*test.labels.values()) == positive
    return list(detection_scores(run.score(test.texts), genuine, np.ones(len(test))).values())


def baselines(run, test):
    """The review's, which learn from what the run learned from."""
    finding = counterfoil.review(run, test=test, positive="good").subjects[0]["detection"]
    figures = {figure.name: figure.value.value for figure, _ in finding.figures}
    for name in dict.fromkeys(name.partition(":")[0] for name in figures if ":" in name):
        row(name, [[figures.get(f"{name}: {score}", np.nan) for score in SCORES]], ".3f")


def moved(text, random):
    """A corruption that the detector never meets: two or three words go somewhere else."""
    words = text.split()
    size = random.choice([2, 3])
    start = random.randrange(1, max(2, len(words) - size))
    rest = words[:start] + words[start + size :]
    to = random.choice([at for at in range(1, len(rest)) if at != start] or [0])
    return " ".join(rest[:to] + words[start : start + size] + rest[to:])


def clean(data):
    squad, test = counterfoil.read_corpus(data / "squad/train.txt"), queries(data, "test")
    systems = {
        "detector": list(runs(squad, 1.25, method="detector")),
        "seqgan": list(runs(squad, 0.5, method="seqgan")),
        "question-gan": list(runs(squad, 0.5, method="question-gan")),
    }
    detector = systems["detector"][0]
    real, random = detector.splits.test.texts, Random(0)
    unseen = [
        [moved(text, random) for text in real],
        trained(squad, method="ngram").sample(len(real), seed=0, novel=True),
    ]

    def area(run, fakes):
        return roc_auc_score([1] * len(real) + [0] * len(fakes), run.score(real + fakes))

    heading("Trained on clean questions", *SCORES, "AUC: a phrase moved", "AUC: `ngram`'s samples")
    for name, group in systems.items():
        # A discriminator's output is no probability, so only its order counts.
        kept = np.array([1, *[1 if name == "detector" else np.nan] * 4])
        trials = [[*scores(run, test) * kept, *(area(run, f) for f in unseen)] for run in group]
        row(f"`{name}`", trials, ".3f")
    baselines(detector, test)
    shown = random.sample(test.texts, 8)
    for text, (score, suspects) in zip(shown, detector.explain(shown), strict=True):
        print(f"{score:.2f}", text, [suspect.word for suspect in suspects])
    start = perf_counter()
    detector.score(squad.texts)
    print(f"{len(squad) / (perf_counter() - start):,.0f} sentences a second")


def labels(data):
    test = queries(data, "test")
    options = {
        "method": "detector",
        "positive": "good",
        "valid": queries(data, "dev"),
        "test": test,
    }
    group = list(runs(queries(data, "train"), 2, **options))
    heading("Trained on the labels", *SCORES)
    row("`detector`", [scores(run, test) for run in group], ".3f")
    chances = np.mean([run.score(test.texts) for run in group], 0)
    pooled = detection_scores(chances, np.array(test.labels["label"]) == "good", np.ones(len(test)))
    row("The mean of those three runs", [list(pooled.values())], ".3f")
    baselines(group[0], test)


def pretrained(data):
    test, settings = queries(data, "test"), {"pretrained": ENCODER}
    options = {
        "method": "detector",
        "positive": "good",
        "valid": queries(data, "dev"),
        "test": test,
    }
    run = trained(queries(data, "train"), minutes=6, settings=settings, **options)
    row("`detector`, from RoBERTa", [scores(run, test)], ".3f")


def cola(data):
    train, test = (table(data / f"cola/in_domain_{side}.tsv", 4, 2) for side in ("train", "dev"))
    settings = {"pretrained": ENCODER}
    run = trained(train, method="detector", positive="1", test=test, minutes=6, settings=settings)
    heading("CoLA", *SCORES)
    row("`detector`, from RoBERTa", [scores(run, test, "1")], ".3f")


def spam(data):
    messages = table(data / "sms_spam/sms.tsv", 2, 1)
    messages = messages.select({text: n for n, text in enumerate(messages.texts)}.values())
    is_spam = np.array(*messages.labels.values()) == "spam"
    ours, theirs = [], []
    for known, unknown in StratifiedKFold(5, shuffle=True, random_state=0).split(is_spam, is_spam):
        train, test = messages.select(known), messages.select(unknown)
        options = {"method": "detector", "positive": "ham", "test": test}
        ours.append([scores(trained(train, seed=n, **options), test, "ham")[2] for n in range(3)])
        theirs.append([])
        for analyzer in ("char", "char_wb"):
            terms = TfidfVectorizer(analyzer=analyzer, ngram_range=(2, 5), sublinear_tf=True)
            machine = make_pipeline(terms, LinearSVC()).fit(train.texts, is_spam[known])
            theirs[-1].append(f1_score(is_spam[unknown], machine.predict(test.texts)))
    heading(f"{len(messages):,} messages", "Spam F1")
    row("`detector`", np.mean(ours, 0)[:, None], ".3f")
    for name, mean in zip(("across", "within"), np.mean(theirs, 0), strict=True):
        row(f"SVM on character 2- to 5-grams, {name} words", [[mean]], ".3f")


if __name__ == "__main__":
    studies = {study.__name__: study for study in (clean, labels, pretrained, cola, spam)}
    for name in sys.argv[2:] or studies:
        studies[name](Path(sys.argv[1]))
