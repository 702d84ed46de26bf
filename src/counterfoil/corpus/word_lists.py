"""Labels from lists of words."""

from collections import Counter, defaultdict
from dataclasses import replace

from counterfoil.corpus.folding import words_in
from counterfoil.corpus.texts import Corpus, Origin, counted, fold
from counterfoil.errors import CounterfoilError

LISTED = "listed"
"""The column for labels that the corpus does not have yet."""


def label_by_words(corpus: Corpus, lists: Corpus) -> Corpus:
    """Give each text without a label the one whose words and phrases it holds most of.

    `lists` has a word or phrase for each text, with its label. A tie gives no label.
    """
    if not lists.labels:
        raise CounterfoilError("the word lists have no labels. Give each as LABEL=FILE.")
    labels, texts, notes = dict(corpus.labels), list(map(words_in, corpus.texts)), []
    for name, cells in lists.labels.items():
        name = _column(corpus, cells) if name == "label" else name
        spellings = {fold(value): value for value in set(labels.get(name, ())) if value}
        votes: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for entry, cell in zip(lists.texts, cells, strict=True):
            if cell:
                votes[words_in(entry)].add(spellings.get(fold(cell), cell))
        given = labels.get(name, [None] * len(corpus))
        sizes = set(map(len, votes))
        found = [old or _winner(text, votes, sizes) for old, text in zip(given, texts, strict=True)]
        if not (gained := given.count(None) - found.count(None)):
            raise CounterfoilError(
                f"the word lists label no text that lacks a label in the column {name}. "
                "Give them one word or phrase a line, as the texts spell it."
            )
        labels[name] = found
        notes.append(
            f"word lists labelled {counted(gained, 'text')} of the corpus, in column {name}"
        )
    first, *others = corpus.sources or [Origin("corpus", "in memory", len(corpus), len(corpus))]
    noted = replace(first, notes=(*first.notes, *notes))
    return replace(corpus, labels=labels, sources=(noted, *others))


def _column(corpus: Corpus, cells: list[str | None]) -> str:
    """The corpus's column that has these labels, if any does."""
    listed = set(map(fold, filter(None, cells)))
    for name, values in corpus.labels.items():
        own = set(map(fold, filter(None, set(values))))
        if listed & own and listed - own:
            raise CounterfoilError(
                f"only some of the word lists' labels are in the column {name}. "
                "Say where each belongs, as COLUMN=LABEL=FILE."
            )
        if listed & own:
            return name
    return LISTED


def _winner(
    words: tuple[str, ...], votes: dict[tuple[str, ...], set[str]], sizes: set[int]
) -> str | None:
    phrases = (words[at : at + size] for size in sizes for at in range(len(words) - size + 1))
    ranked = Counter(label for each in phrases for label in votes.get(each, ())).most_common(2)
    return ranked[0][0] if len({count for _, count in ranked}) == len(ranked) > 0 else None
