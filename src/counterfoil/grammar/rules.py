"""Rules as they are written, and as arrays."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import fsum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterfoil.grammar.limits import MOST_NONTERMINALS, MOST_SYMBOLS, check_size

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

ROOT = "ROOT"
START = 0  # The start symbol's number.
UNKNOWN = "<unk>"


class Word(NamedTuple):
    """A terminal. It may be spelled like a nonterminal, which is a plain string."""

    text: str


class Rule(NamedTuple):
    """`left -> right`, from this line of its file."""

    left: str
    right: tuple[str | Word, ...]
    weight: float
    line: int


def composed(text: str) -> str:
    """Text in NFC, so that a word matches however its accents were typed."""
    return unicodedata.normalize("NFC", text)


def totals(rules: Iterable[Rule]) -> dict[str, float]:
    """The sum of each nonterminal's weights."""
    weights = defaultdict(list)
    for rule in rules:
        weights[rule.left].append(rule.weight)
    return {left: fsum(parts) for left, parts in weights.items()}


def normalised(rules: Sequence[Rule]) -> list[Rule]:
    """The rules with relative weights turned into probabilities."""
    total = totals(rules)
    return [
        Rule(left, right, weight / (total[left] or 1), line) for left, right, weight, line in rules
    ]


class Table:
    """Rules over numbered symbols: first the nonterminals, then the words."""

    def __init__(self, rules: Sequence[Rule], start: str) -> None:
        symbols = [symbol for rule in rules for symbol in rule.right]
        every = dict.fromkeys([start, *(rule.left for rule in rules), *symbols])
        self.names = [symbol for symbol in every if isinstance(symbol, str)]
        self.words = [symbol.text for symbol in every if isinstance(symbol, Word)]
        check_size(len(self.names), MOST_NONTERMINALS, "nonterminals")
        check_size(len(symbols), MOST_SYMBOLS, "symbols on the right of its rules")
        ordered: list[str | Word] = [*self.names, *map(Word, self.words)]
        numbers = {symbol: number for number, symbol in enumerate(ordered)}
        self.first_word = len(self.names)
        self.symbols = len(ordered)
        self.left: Integers = np.array([numbers[rule.left] for rule in rules])  # [rules]
        self.sizes: Integers = np.array([len(rule.right) for rule in rules])  # [rules]
        self.starts: Integers = np.cumsum(self.sizes) - self.sizes  # [rules], into `right`
        self.right: Integers = np.array([numbers[symbol] for symbol in symbols])
        self.owners: Integers = np.repeat(np.arange(len(rules)), self.sizes)  # Like `right`.

    def over_right(self, combine: np.ufunc, values: Floats) -> Floats:
        """Combine the values `[symbols]` of each rule's right-hand side, giving `[rules]`."""
        return combine.reduceat(values[self.right], self.starts)

    def shares(self, weights: Floats) -> Floats:
        """Each rule's share of its nonterminal's weight."""
        total = np.bincount(self.left, weights)[self.left]
        return weights / np.where(total > 0, total, 1)
