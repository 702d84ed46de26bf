"""The scores of a set of rewrites, which the `transfer` check and its plot share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterfoil.corpus.splits import split_corpus
from counterfoil.corpus.texts import Corpus
from counterfoil.metrics.label_judge import LabelJudge
from counterfoil.metrics.paired import paired_bleu
from counterfoil.reviewing.assignments import Assignment
from counterfoil.reviewing.estimates import Estimate, around, share
from counterfoil.reviewing.evidence import Evidence

FEWEST_OF_A_LABEL = 10
_LEARNED_FROM = 200_000
_BLOCKS = 10


class Judge(NamedTuple):
    labels: LabelJudge
    ceiling: Estimate  # How often it is right about real text, with all labels weighted alike.


class Scores(NamedTuple):
    accuracy: Estimate
    to_source: Estimate
    to_references: Estimate | None


def judge_of(evidence: Evidence, column: str) -> Judge | None:
    """A linear classifier of the training texts' labels, if two labels have enough of them."""
    corpus = evidence.labelled
    rows = np.flatnonzero([bool(cell) for cell in corpus.labels[column]])
    chosen = corpus.select(np.random.default_rng(0).permutation(rows)[:_LEARNED_FROM])
    splits = split_corpus(Corpus(chosen.texts, {column: chosen.labels[column]}), test=Corpus([]))
    known, unknown = (np.array(side.labels[column]) for side in (splits.train, splits.valid))
    counts = np.unique(known, return_counts=True)[1]
    if np.count_nonzero(counts >= FEWEST_OF_A_LABEL) < 2 or not len(unknown):
        return None
    judge = LabelJudge(splits.train.texts, known.tolist())
    right = judge(splits.valid.texts) == unknown
    recall = np.mean([right[unknown == label].mean() for label in np.unique(unknown)])
    return Judge(judge, share(np.arange(len(right)) < recall * len(right)))


def score(texts: Sequence[str], assignment: Assignment, judge: Judge, evidence: Evidence) -> Scores:
    """Blank sources are left out. Case and spacing decide nothing."""
    rows = [row for row, source in enumerate(assignment.sources) if source.strip()]

    def plain(side: Sequence[str]) -> list[str]:
        return evidence.lexicon.encode([side[row] for row in rows]).plain()

    written, references = plain(texts), list(map(plain, assignment.references))
    right = judge.labels([texts[row] for row in rows]) == np.array(assignment.targets)[rows]
    return Scores(
        share(right),
        _bleu(written, [plain(assignment.sources)]),
        _bleu(written, references) if references else None,
    )


def _bleu(texts: list[str], references: list[list[str]]) -> Estimate:
    """The whole set's, with the error that its spread over disjoint blocks implies."""
    count = min(_BLOCKS, len(texts))
    blocks = [
        paired_bleu(texts[start::count], *(each[start::count] for each in references))
        for start in range(count)
    ]
    error = np.std(blocks) / np.sqrt(max(count - 1, 1))
    return around(paired_bleu(texts, *references), float(error), len(texts))
