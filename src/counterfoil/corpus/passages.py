"""A sentence as words that an edit may change, and the text that such an edit comes to."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from counterfoil.corpus.folding import CLITIC, folded_words

_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
_ADDRESS = re.compile(r"(?<!\S)(?:[@#/~]\w|\S*?(?:www\.|://|\w[@\\]\w|\w\.[a-z]{2,4}\b))\S*")
_TOKENISED = re.compile(rf"\w (?:[.,!?](?:\s|$)|{CLITIC})")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff\uff00-\uffef]")


class Edit(NamedTuple):
    """Put these folded words in the place of a sentence's words from `start` up to `end`."""

    start: int
    end: int
    words: tuple[str, ...]


def is_word(token: str) -> bool:
    """Whether it is letters, and so neither a number, a mark nor a placeholder."""
    return bool(_WORD.fullmatch(re.sub(r"[\u0300-\u036f\u0900-\u0eff]", "a", token)))


class Passage:
    """One sentence. Whatever lies outside an edit comes back character for character."""

    def __init__(self, text: str) -> None:
        self.text, self._spans = text, folded_words(text)
        self.words = tuple(span.folded for span in self._spans)
        self._written = [text[span.start : span.end] for span in self._spans]
        inner = [text[left.end : right.start] for left, right in pairwise(self._spans)]
        self._gaps = ["", *inner, ""]  # Before each word, and after the last.

    @cached_property
    def fixed(self) -> list[bool]:
        """Which words must stay: marks, numbers, parts of an address, and names."""
        addresses = [match.span() for match in _ADDRESS.finditer(self.text)]
        return [
            not is_word(span.folded)
            or any(start <= span.start < end for start, end in addresses)
            or _is_name(word, capital_expected=self._titled or at == self._first)
            for at, (span, word) in enumerate(zip(self._spans, self._written, strict=True))
        ]

    def opens_with_capital(self, at: int) -> bool:
        """Whether this word's capital may be due only to its place."""
        return at == self._first < len(self.words) and self._written[at][0].isupper()

    def admits(self, gap: int) -> bool:
        """Whether words may be inserted before this one: not within a name, number or address."""
        inside = 0 < gap < len(self.words) and self.fixed[gap - 1] and self.fixed[gap]
        return not inside or (bool(self._gaps[gap]) and not is_word(self.words[gap - 1]))

    def apply(self, edits: Sequence[Edit]) -> str:
        """The text after these edits, which are in order and do not touch."""
        words, gaps = list(self._written), list(self._gaps)
        for start, end, new in reversed(edits):
            spelled = self._spell(new, words[start:end])
            opening = self.opens_with_capital(start)
            if opening and start == end and not self.fixed[start] and words[start][1:].islower():
                words[start] = self._spell(self.words[start : start + 1], [])[0]
            if not spelled:  # The narrower gap survives, so that no space comes before a comma.
                gaps[start : end + 1] = [min(gaps[start], gaps[end], key=len)]
            else:
                before, after = gaps[start], gaps[end]
                if (
                    start == end and not before
                ):  # It goes after an opening mark, or before a closing one.
                    leads = not start or any(word[0].isalnum() for word in words[start:][:1])
                    before, after = ("", _space(spelled[-1])) if leads else (_space(spelled[0]), "")
                gaps[start : end + 1] = [before, *map(_space, spelled[1:]), after]
            words[start:end] = spelled
            if opening and (spelled or not all(self.fixed[end : end + 1])):
                words[start] = _capitalised(words[start])
        body = "".join(gap + word for gap, word in zip(gaps, words, strict=False))
        head = self.text[: self._spans[0].start] if self._spans else self.text
        return head + body + (self.text[self._spans[-1].end :] if self._spans else "")

    @cached_property
    def _titled(self) -> bool:
        """In A Title Like This, a capital does not mark a name."""
        return len(self.words) > 3 and not any(word.islower() for word in self._written)

    @cached_property
    def _first(self) -> int:
        """The place of the first word that is no mark."""
        return next((at for at, word in enumerate(self.words) if word[0].isalnum()), 0)

    def _spell(self, new: Sequence[str], old: Sequence[str]) -> list[str]:
        """New words in the manner of the old ones, and of the text."""
        spelled = list(new)
        if _TOKENISED.search(self.text):
            spelled = [re.sub(rf"(?<=\w)({CLITIC})", r" \1", word) for word in spelled]
        if "’" in self.text:
            spelled = [word.replace("'", "’") for word in spelled]
        if self.text.isupper() or any(word.isupper() and word[1:2].isalpha() for word in old):
            return [word.upper() for word in spelled]
        if self._titled:
            return list(map(_capitalised, spelled))
        if self.text != self.text.lower():
            spelled = [re.sub(r"^i\b(?!-)", "I", word) for word in spelled]
        return spelled


def _is_name(word: str, capital_expected: bool) -> bool:
    """Whether it has a capital that neither its place, shouting nor being "I" explains."""
    inner = word[1:] if capital_expected or word[:2] in ("I'", "I’", "I ") else word
    return inner != inner.lower() and not word.isupper()


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:]


def _space(word: str) -> str:
    """What parts a new word from its neighbour."""
    return "" if _UNSPACED.search(word) else " "
