"""A grammar as three kinds of step, which the parser sums over and the sampler draws from.

An *item* is a nonterminal, a word or a pair, numbered in that order. A *pair* joins an item to the
symbol after it, so it stands for the start of a right-hand side, and rules that start alike share
it. A *completion* rewrites a nonterminal as a word or a pair. A *chain* rewrites one nonterminal
as another by any number of unary rules, none included.

All weights are logarithms, so nothing underflows however unlikely it is.
"""

from typing import NamedTuple

import numpy as np

from counterfoil.errors import CounterfoilError
from counterfoil.grammar.limits import MOST_CHART_ENTRIES, MOST_WORDS
from counterfoil.grammar.rules import Floats, Integers, Mask, Table

FLOOR = -1e300  # Stands in for a peak of -inf, which cannot be subtracted from itself.


class Scores(NamedTuple):
    """The log-weights of some items. Other items have no weight."""

    items: Integers  # [live]
    values: Floats  # [live, cells]

    def rows(self, wanted: Integers, size: int) -> Integers:
        """Where each wanted item is in `values`, or -1. Items are below `size`."""
        rows = np.full(size, -1)
        rows[self.items] = np.arange(len(self.items))
        return rows[wanted]


class Steps(NamedTuple):
    """Weighted ways to rewrite one item as another, in order of parent."""

    parents: Integers
    children: Integers
    weights: Floats

    def where(self, chosen: Mask) -> "Steps":
        """Some of the steps."""
        return Steps(self.parents[chosen], self.children[chosen], self.weights[chosen])

    def total(self, scores: Scores, size: int) -> Scores:
        """Each parent's sum, over its steps, of the step's weight times its child's."""
        rows = scores.rows(self.children, size)
        live = np.flatnonzero(rows >= 0)
        terms = scores.values[rows[live]] + self.weights[live, None]
        parents, starts, sizes = np.unique(
            self.parents[live], return_index=True, return_counts=True
        )
        peaks = np.maximum(np.maximum.reduceat(terms, starts), FLOOR)
        terms -= np.repeat(peaks, sizes, axis=0)
        return Scores(parents, peaks + log(np.add.reduceat(np.exp(terms, out=terms), starts)))


def log(weights: Floats) -> Floats:
    """The logarithm, which is -inf at 0."""
    with np.errstate(divide="ignore"):
        return np.log(weights)


class Binary:
    """The rules that have a positive probability, as pairs, completions and chains."""

    def __init__(self, table: Table, probabilities: Floats) -> None:
        self.first_word, self.first_pair = table.first_word, table.symbols
        rules = np.flatnonzero(probabilities)
        rules = rules[np.argsort(table.left[rules], kind="stable")]
        symbols = table.right.tolist()
        pairs: dict[tuple[int, int], int] = {}
        wholes = []
        for start, size in np.stack([table.starts, table.sizes], axis=1)[rules].tolist():
            item = symbols[start]
            for symbol in symbols[start + 1 : start + size]:
                item = pairs.setdefault((item, symbol), self.first_pair + len(pairs))
            wholes.append(item)
        self.size = self.first_pair + len(pairs)
        self.left, self.right = np.array(list(pairs), np.int64).reshape(-1, 2).T  # [pairs]
        steps = Steps(table.left[rules], np.array(wholes, np.int64), log(probabilities[rules]))
        unary = steps.children < self.first_word
        self.completions = steps.where(~unary)
        self.chains = _chains(steps.where(unary), table.names)
        self.most_words = sum(
            self.chart_entries(words) <= MOST_CHART_ENTRIES for words in range(1, MOST_WORDS + 1)
        )

    def chart_entries(self, words: int) -> int:
        """A bound on the numbers that parsing one sentence holds."""
        steps = len(self.completions.parents) + len(self.chains.parents)
        return words * ((words + 1) * (self.first_word + len(self.left)) // 2 + steps + self.size)

    def close(self, scores: Scores) -> tuple[Scores, Scores]:
        """From a span's words or pairs, its nonterminals before and after unary rules."""
        completed = self.completions.total(scores, self.size)
        return completed, self.chains.total(completed, self.first_word)


def _chains(unary: Steps, names: list[str]) -> Steps:
    """The sum of all paths between nonterminals, cycles included (Lehmann 1977)."""
    paths = np.full((len(names), len(names)), -np.inf)
    np.logaddexp.at(paths, (unary.parents, unary.children), unary.weights)
    for middle in np.intersect1d(unary.parents, unary.children):
        if (leaving := -np.expm1(paths[middle, middle])) <= 0:
            raise CounterfoilError(
                f"unary rules lead from {names[middle]} back to it with probability 1, so it "
                "never ends. Give its other rules more weight."
            )
        into, out = np.isfinite(paths[:, middle]), np.isfinite(paths[middle])
        through = paths[into, middle, None] + paths[middle, out] - np.log(leaving)
        paths[np.ix_(into, out)] = np.logaddexp(paths[np.ix_(into, out)], through)
    np.fill_diagonal(paths, np.logaddexp(paths.diagonal(), 0))
    parents, children = np.nonzero(np.isfinite(paths))
    return Steps(parents, children, paths[parents, children])
