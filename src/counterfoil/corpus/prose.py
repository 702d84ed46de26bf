"""Cutting prose into sentences."""

import re
from collections.abc import Iterator
from itertools import pairwise

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_UNSPACED = re.compile("[\u3000-\u9fff\uff00-\uffef]{2}")
_WIDEST_WRAP = 200
_PIECE = re.compile(r"\S(?:.{0,500}\S(?!\S)|\S{0,200})")


def sentences(prose: str) -> list[str]:
    """The sentences of a document, whether a line is a paragraph or is hard-wrapped."""
    import sentencex

    passages = (line for part in _PARAGRAPH_BREAK.split(prose) for line in _unwrap(part))
    pieces = (piece.strip() for line in passages for piece in sentencex.segment("en", line))
    return [piece for piece in pieces if piece]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. One of very many words comes in pieces."""
    import sentencex

    spans, done = [], 0
    for line in text.splitlines():
        for sentence in sentencex.segment("en", line):
            for piece in _PIECE.findall(sentence):
                start = text.index(piece, done)
                done = start + len(piece)
                spans.append((start, done))
    return spans


def _unwrap(paragraph: str) -> Iterator[str]:
    """Join the lines that only a margin broke. Headings and list items stay lines."""
    lines = [line.strip() for line in paragraph.strip().split("\n")]
    width = max(map(len, lines))
    full = [
        len(line) + len(after.partition(" ")[0]) >= 0.7 * width for line, after in pairwise(lines)
    ]
    if width > _WIDEST_WRAP or 2 * sum(full) < len(full):
        yield from lines
        return
    joined = lines[:1]
    for reaches_margin, (line, after) in zip(full, pairwise(lines), strict=True):
        if not (reaches_margin or after[:1].islower()):
            yield "".join(joined)
            joined = []
        joined += ["" if _UNSPACED.match(line[-1:] + after[:1]) else " ", after]
    yield "".join(joined)
