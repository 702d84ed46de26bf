"""Words without their case and spacing, for methods that keep the user's own around an edit."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tokenizers import PreTokenizedString, Regex, normalizers, pre_tokenizers

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
CLITIC = r"(?:n't|'(?:s|m|d|ll|re|ve))\b"
LETTERS = rf"[\p{{L}}\p{{M}}\p{{N}}_&&[^{UNSPACED}]]+"
_WITHIN_A_SENTENCE = re.compile(r"(?<=[^\W\d_] )[^\W\d_]+(?:['-][^\W\d_]+)*")
_TEXTS_COUNTED = 100_000

# The Treebank's "do n't" becomes the one word that everyone else writes.
NORMALISER = normalizers.Sequence(
    [
        normalizers.NFC(),
        normalizers.Lowercase(),
        normalizers.Replace("’", "'"),
        normalizers.Replace(Regex(rf"(?<=\p{{L}}) (?={CLITIC})"), ""),
    ]
)
SPLITTER = pre_tokenizers.Split(
    Regex(rf"{LETTERS}(?:['-]{LETTERS})*|\S\p{{M}}*"), "removed", invert=True
)


class Word(NamedTuple):
    """A word or a mark, folded, and where the text has it."""

    folded: str
    start: int
    end: int


def folded_words(text: str) -> list[Word]:
    pieces = PreTokenizedString(text)
    pieces.normalize(NORMALISER.normalize)
    SPLITTER.pre_tokenize(pieces)
    return [Word(word, *span) for word, span, _ in pieces.get_splits()]


def words_in(text: str) -> tuple[str, ...]:
    """`folded_words`, without their places."""
    return tuple(word for word, _ in SPLITTER.pre_tokenize_str(NORMALISER.normalize_str(text)))


def usual_capitals(texts: Sequence[str]) -> dict[str, str]:
    """The words that mostly have a capital inside a sentence, under their folded forms."""
    counted = "\n".join(texts[:: 1 + len(texts) // _TEXTS_COUNTED])
    usual: dict[str, str] = {}
    for word, _ in Counter(_WITHIN_A_SENTENCE.findall(counted)).most_common():
        usual.setdefault(word.lower(), word)
    return {folded: word for folded, word in usual.items() if word != folded}
