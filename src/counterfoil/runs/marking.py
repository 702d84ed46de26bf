"""A rewrite word by word: which words are new, and how likely its writer found each."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from math import exp
from typing import NamedTuple

from counterfoil.corpus.pieces import word_spans

Span = tuple[int, int]


class Word(NamedTuple):
    start: int
    end: int
    changed: bool
    probability: float | None  # None for a word that the model does not know.


def marked_words(source: str, rewrite: str, tokens: Sequence[tuple[Span, float]]) -> list[Word]:
    """`tokens` gives the place and the log-probability of each token that the model knows."""
    spans = word_spans(rewrite)
    old, new = (
        [text[a:b].lower() for a, b in own]
        for text, own in ((source, word_spans(source)), (rewrite, spans))
    )
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    kept = {block.b + at for block in blocks for at in range(block.size)}
    words = []
    for at, (start, end) in enumerate(spans):
        own = [nats for (_, last), nats in tokens if start < last <= end]
        words.append(Word(start, end, at not in kept, exp(sum(own)) if own else None))
    return words
