"""Texts as the words that a detector reads, in pieces of a bounded length."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import regex

from counterfoil.corpus.folding import CLITIC, LETTERS
from counterfoil.corpus.prose import sentence_spans

MOST_WORDS = 100

# The Treebank's "do n't" is one word, as it is for everyone else.
_WORD = regex.compile(
    rf"{LETTERS}(?:['’-]{LETTERS})*(?: (?i:{CLITIC}))?|``|''|\S\p{{M}}*", regex.VERSION1
)
_INNER_END = regex.compile(r"(?:[.!?]\s|[。！？\n])\s*\S")
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', " ": None})
_UNPLAIN = regex.compile(r"[’‘“”`]|''| n't| '", regex.IGNORECASE)


class Piece(NamedTuple):
    """Some of a text's words, which lie between `start` and `end` in it."""

    words: list[str]
    start: int
    end: int

    def spans(self, text: str) -> list[tuple[int, int]]:
        return [match.span() for match in _WORD.finditer(text, self.start, self.end)]


def words_of(text: str) -> list[str]:
    """With their case, but without their spacing and their style of quotation mark."""
    words: list[str] = _WORD.findall(text)
    if _UNPLAIN.search(text):
        return ['"' if word in ("``", "''") else word.translate(_PLAIN) for word in words]
    return words


def word_spans(text: str) -> list[tuple[int, int]]:
    return Piece([], 0, len(text)).spans(text)


def has_several_sentences(text: str) -> bool:
    return bool(_INNER_END.search(text)) and len(sentence_spans(text)) > 1


def pieces_of(text: str, by_sentence: bool, most: int = MOST_WORDS) -> Iterator[Piece]:
    """The whole text or its sentences, cut evenly where they have over `most` words."""
    several = by_sentence and _INNER_END.search(text)
    for start, end in sentence_spans(text) if several else [(0, len(text))]:
        whole = Piece(words_of(text[start:end]), start, end)
        if len(whole.words) > most:
            spans, count = whole.spans(text), len(whole.words)
            size = math.ceil(count / math.ceil(count / most))
            for at in range(0, count, size):
                yield Piece(whole.words[at : at + size], spans[at][0], spans[at : at + size][-1][1])
        elif whole.words:
            yield whole
