"""Is the comparison sound: sentences of a real size, a real vocabulary, a clean split?"""

import re
from math import inf, sqrt

import numpy as np

from counterfoil.corpus.texts import counted
from counterfoil.metrics.copies import Flags
from counterfoil.metrics.words import Words
from counterfoil.reviewing.estimates import CHANCE, Estimate, around, exactly, mean, share
from counterfoil.reviewing.evidence import COMPARED, Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation
from counterfoil.reviewing.sentences import Sentences
from counterfoil.runs.run import Run

_UNKNOWN = re.compile(r"\b_?unk\b|\ufffd", re.IGNORECASE)  # <unk>, [UNK], a broken character.


def observe(samples: Samples, evidence: Evidence) -> Observation:
    """Lengths, vocabulary and unusable samples; then leakage and shift in the real text."""
    drawn, real = samples.drawn, evidence.real
    length = mean(real.words.lengths) if real else None
    size = min(len(side.words.ids) for side in (drawn, real) if side)
    vocabulary = _vocabulary(real.words, size) if real else None
    unknown = _holds_unknown(drawn)
    figures = [
        Figure(
            "Empty samples",
            share(drawn.words.lengths == 0),
            share(real.words.lengths == 0) if real else None,
            "{value} of the samples are empty: drop them, and find out why the generator stops "
            "at once.",
            fails_at=0.05,
            ceiling=inf if real else 0.05,
        ),
        Figure(
            "Words a sentence",
            mean(drawn.words.lengths),
            length,
            "A sample has {value} words on average and a real sentence {real}, which distorts "
            "most scores: check the length limit, and compare at equal lengths.",
            worse="either",
            fails_at=length.value / 4 if length else inf,
            unit="mean",
        ),
        Figure(
            f"Different words among {size:,}",
            _vocabulary(drawn.words, size),
            vocabulary,
            "The samples use {value} different words where as much real text uses {real}: too few "
            "point to a cut vocabulary or a low temperature, too many to made-up or foreign words.",
            worse="either",
            fails_at=vocabulary.value / 2 if vocabulary else inf,
            unit="count",
        ),
        Figure(
            "Samples with an unknown-word marker",
            share(unknown),
            share(_holds_unknown(real)) if real else None,
            "{value} of the samples hold a marker such as <unk> in place of a word (real text: "
            "{real}): use a larger vocabulary, or subwords.",
            fails_at=0.1,
        ),
    ]
    examples = [
        Example(f"{label} of median length", _typical(side))
        for label, side in (("A sample", drawn), ("A real sentence", real))
        if side
    ]
    examples += [
        Example("A sample with a marker", drawn.texts[row]) for row in np.flatnonzero(unknown)[:2]
    ]
    if run := samples.subject.run:
        figures += _run_figures(run)
        typical = _typical(evidence.lexicon.encode(run.splits.train.texts[:COMPARED]))
        seen = "|".join(run.tokeniser.pieces(typical)[: run.settings.max_tokens])
        examples.append(Example("A training text", typical, "As the model saw it", seen))
    if evidence.train and evidence.test:
        figures += _split_figures(evidence)
    if evidence.shift and evidence.shifted:
        examples += [
            Example.listing("Typical of the test text", evidence.shift.first_clues),
            Example.listing("Typical of the training text", evidence.shift.second_clues),
        ]
    sample_count = counted(len(drawn), "sample")
    if not real:
        clear = "Few samples or none are empty; lengths and vocabulary need --train or --test."
        return Observation(figures, clear, f"{sample_count}, and no real text.", examples)
    return Observation(
        figures,
        "The samples' lengths and vocabulary are in line with real text.",
        f"{sample_count} against {evidence.describe(len(real))}.",
        examples,
    )


def _run_figures(run: Run) -> list[Figure]:
    """How much of its corpus the run never saw whole."""
    record, count = run.record, len(run.splits.train)
    return [
        Figure(
            "Training texts that were cut",
            share(np.arange(count) < record.cut_texts),
            meaning="{value} of the training texts were cut short, so the model never saw how "
            "they end: raise max_tokens, or use --split-sentences.",
            expected=exactly(0),
            fails_at=0.25,
        ),
        Figure(
            "Training texts with an unknown word",
            share(np.arange(count) < record.texts_with_unknowns),
            meaning="{value} of the training texts hold a word that the model cannot write: use "
            "a larger vocabulary, or subwords.",
            expected=exactly(0),
            fails_at=0.25,
        ),
        Figure(
            "Rows dropped while reading, such as blank ones",
            share(np.arange(record.read_texts + record.skipped_rows) < record.skipped_rows),
        ),
    ]


def _split_figures(evidence: Evidence) -> list[Figure]:
    """Faults of the real text. They can warn, and never fail the samples."""
    blameless = "That is no fault of the samples"
    figures = [
        Figure(
            "Test sentences that are also training sentences",
            evidence.leakage,
            evidence.twins,
            "{value} of the test sentences are also training sentences, which flatters scores on "
            f"them. {blameless}: remove the overlap.",
            about_samples=False,
        )
    ]
    if evidence.shift:
        figures.append(
            Figure(
                "Accuracy at telling test from training text",
                share(evidence.shift.correct),
                meaning="The test and training texts differ: a classifier tells them apart {value} "
                f"of the time. {blameless}, which are compared with the one that they resemble "
                "more: for a fair test set, split one corpus at random.",
                expected=CHANCE,
                about_samples=False,
            )
        )
    return figures


def _vocabulary(words: Words, size: int) -> Estimate:
    """Different words among the first `size`. Those seen once bound the count's variance."""
    counts = np.unique(words.ids[:size], return_counts=True)[1]
    sentences = int(np.searchsorted(words.offsets, size))
    return around(len(counts), sqrt(np.count_nonzero(counts == 1) + 1), sentences)


def _holds_unknown(sentences: Sentences) -> Flags:
    return np.array([bool(_UNKNOWN.search(text)) for text in sentences.texts])


def _typical(sentences: Sentences) -> str:
    lengths = sentences.words.lengths
    return sentences.texts[int(np.argmin(np.abs(lengths - np.median(lengths))))]


CHECK = Check(
    "setup",
    "Are lengths, vocabulary and the split sound?",
    "are off in length or vocabulary",
    observe,
)
