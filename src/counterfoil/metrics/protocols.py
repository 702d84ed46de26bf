"""The ways to cut text into words for measuring, whatever tokens a model used."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import NamedTuple


class Protocol(NamedTuple):
    """A tokenisation in two steps, so that the slow one runs once for each distinct chunk."""

    chunks: Callable[[str], list[str]]  # A text to its folded, whitespace-separated chunks.
    words: Callable[[str], list[str]]  # One chunk to its words.


# Typographic and Penn Treebank spellings, and the plain ones that they stand for.
_PLAIN = {
    **dict.fromkeys(["``", "''", "“", "”", "„"], '"'),
    **dict.fromkeys(["`", "‘", "‚"], "'"),
    **dict(zip(["-lrb-", "-rrb-", "-lsb-", "-rsb-", "-lcb-", "-rcb-"], "()[]{}", strict=True)),
    "…": "...",
    "—": "--",
    "–": "-",
    "\u200b": " ",  # The zero-width space.
    "i\u0307": "i",  # What case folding makes of the Turkish İ.
}
_SPELLING = re.compile("|".join(map(re.escape, _PLAIN)))
# The words that the Treebank writes as two, each cut after its third letter.
_FUSED = re.compile(r"\b(can(?=not\b)|gim(?=me\b)|lem(?=me\b)|(?:gon|wan)(?=na\b)|got(?=ta\b))")
_UNSPACED_SCRIPTS = re.compile("CJK|IDEOGRAPHIC|HIRAGANA|KATAKANA|^(THAI|LAO|KHMER|MYANMAR) ")
_WORD = re.compile("l[lm]*|[am]m*")


@cache
def _kind(character: str) -> str:
    """`l` for a letter or digit, `m` for a combining mark, `a` for what stands alone."""
    if unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf"):
        return "m"
    unspaced = _UNSPACED_SCRIPTS.search(unicodedata.name(character, ""))
    return "l" if (character.isalnum() or character == "_") and not unspaced else "a"


def _default_chunks(text: str) -> list[str]:
    folded = unicodedata.normalize("NFC", text).casefold().replace("’", "'")
    # Rejoined, the Treebank's "do n't" is cut like "don't" and "don ' t".
    return folded.replace(" n't", "n't").split()


def _default_words(chunk: str) -> list[str]:
    chunk = _SPELLING.sub(lambda match: _PLAIN[match[0]], chunk)
    chunk = _FUSED.sub(r"\1 ", unicodedata.normalize("NFC", chunk))
    return [word for piece in chunk.split() for word in _cut(piece)]


def _cut(piece: str) -> list[str]:
    if piece.isascii() and piece.isalnum():
        return [piece]
    kinds = "".join(map(_kind, piece))  # `re` knows neither scripts nor marks.
    if "m" not in kinds and "ll" not in kinds:
        return list(piece)
    return [piece[match.start() : match.end()] for match in _WORD.finditer(kinds)]


_OPENING_QUOTE = re.compile(r"""^"|(?<=[(\[{<])"|(?<=[(\[{<])''|^''""")
_TREEBANK_MARK = re.compile(r"""``?|''|\.{2,}|--|[:,](?!\d)|[;@#$%&?!*()\[\]{}<>«»“”‘’„]""")
# A full stop ends a sentence unless it follows an initial, a number or a common abbreviation.
_FULL_STOP = re.compile(
    r"""^(?!(?:\w|[\d.,]+|(?:\w\.)+\w|mrs?|ms|dr|st|jr|vs)\.$)(.*[^.])\.(?=[\])}>"']*$)"""
)
_CLITIC = re.compile(r"(?<=[^' ])(n't|'(?:s|m|d|ll|re|ve)?)(?= |$)")


def _texygen_chunks(text: str) -> list[str]:
    text = text.lower().rstrip()
    if text.endswith(".") and not text.endswith(".."):
        text = text[:-1] + " ."
    return text.split()


def _texygen_words(chunk: str) -> list[str]:
    if not chunk.isalnum():
        chunk = _FULL_STOP.sub(r"\1 . ", chunk)
        chunk = _OPENING_QUOTE.sub("``", chunk).replace('"', "''")
        chunk = _CLITIC.sub(r" \1", _TREEBANK_MARK.sub(r" \g<0> ", chunk))
    return _FUSED.sub(r"\1 ", chunk).split()


PROTOCOLS = {
    "default": Protocol(_default_chunks, _default_words),
    "texygen": Protocol(_texygen_chunks, _texygen_words),
}


def splitter() -> Callable[[str], list[str]]:
    """A function from a text to its words under the default protocol, with a memory of its own."""
    words = cache(_default_words)
    return lambda text: [word for chunk in _default_chunks(text) for word in words(chunk)]
