"""Random sentences, with a whole batch of derivations growing together."""

import numpy as np
from numpy.random import Generator

from counterfoil.errors import CounterfoilError
from counterfoil.grammar.binary import Binary, Scores, Steps, log
from counterfoil.grammar.limits import MOST_NODES
from counterfoil.grammar.rules import START, Floats, Integers, Mask, Table

Sentences = tuple[Integers, Integers]  # Their words end to end, and how many each has.


class _Lottery:
    """Draws one of a parent's options, by their log-weights."""

    def __init__(self, parents: Integers, options: Integers, weights: Floats) -> None:
        kept = np.flatnonzero(np.isfinite(weights))
        kept = kept[np.argsort(parents[kept], kind="stable")]
        parents, weights, self._options = parents[kept], weights[kept], options[kept]
        sizes = np.bincount(parents)
        totals = np.full(len(sizes), -np.inf)
        np.logaddexp.at(totals, parents, weights)
        self._edges = np.concatenate([[0], np.cumsum(np.exp(weights - totals[parents]))])
        self._ends = np.cumsum(sizes)
        self._starts = self._ends - sizes

    def draw(self, parents: Integers, random: Generator) -> Integers:
        points = self._edges[self._starts[parents]] + random.random(len(parents))
        drawn = np.searchsorted(self._edges, points, side="right") - 1
        last = self._ends[parents] - 1  # Rounding could carry a point past it.
        return np.asarray(self._options[np.minimum(drawn, last)])


class AnyLength:
    """Sentences as the grammar gives them, one level of the derivations at a time."""

    def __init__(self, table: Table, probabilities: Floats) -> None:
        self._table = table
        self._rules = _Lottery(table.left, np.arange(len(table.left)), log(probabilities))

    def draw(self, count: int, random: Generator) -> Sentences:
        levels = self._grow(count, random)
        # Upwards, the words before each node of a level; downwards, where each node starts.
        before = [np.zeros(1, np.int64)]
        for _, sizes in reversed(levels):
            before.append(before[-1][_offsets(sizes)] + _offsets(sizes == 0))
        lengths, places = np.diff(before[-1]), before.pop()[:-1]
        words = np.empty(lengths.sum(), np.int64)
        for (symbols, sizes), below in zip(levels, reversed(before), strict=True):
            words[places[sizes == 0]] = symbols[sizes == 0]
            places = np.repeat(places - below[_offsets(sizes)[:-1]], sizes) + below[:-1]
        return words, lengths

    def _grow(self, count: int, random: Generator) -> list[tuple[Integers, Integers]]:
        """For each level, its symbols and how many children each has."""
        table, levels = self._table, []
        symbols, nodes = np.full(count, START), count
        while len(symbols):
            rewritten = symbols < table.first_word
            rules = self._rules.draw(symbols[rewritten], random)
            sizes = np.zeros_like(symbols)
            sizes[rewritten] = children = table.sizes[rules]
            levels.append((symbols, sizes))
            if (nodes := nodes + children.sum()) > MOST_NODES:
                raise CounterfoilError(
                    f"derivations grew past the limit of {MOST_NODES:,} nodes. Give recursive "
                    "rules less weight, or pass --length."
                )
            shifts = np.repeat(table.starts[rules] - _offsets(children)[:-1], children)
            symbols = table.right[shifts + np.arange(len(shifts))]
        return levels


def _offsets(sizes: Integers | Mask) -> Integers:
    return np.concatenate([[0], np.cumsum(sizes)])


class ExactLength:
    """Sentences of one length, each in proportion to its probability, with none rejected.

    This is the inside algorithm on a sentence whose every word is any word. Each choice is then
    weighted by the chance that what follows it has the length that is left.
    """

    def __init__(self, grammar: Binary, length: int) -> None:
        self._grammar, self._length = grammar, length
        # [words, items]: the log-probability that an item gives so many words.
        self._inside = np.full((length + 1, grammar.size), -np.inf)
        self._completed = np.full((length + 1, grammar.first_word), -np.inf)
        self._inside[1, grammar.first_word : grammar.first_pair] = 0
        for width in range(1, length + 1):
            row = self._inside[width]
            row[grammar.first_pair :] = np.logaddexp.reduce(self._splits(width, slice(None)))
            live = np.flatnonzero(np.isfinite(row))
            completed, chained = grammar.close(Scores(live, row[live, None]))
            self._completed[width, completed.items] = completed.values[:, 0]
            row[chained.items] = chained.values[:, 0]

    @property
    def log_probabilities(self) -> Floats:
        """The log-probability of each length from 0 up to this one."""
        return self._inside[:, START]

    def _splits(self, width: int, pairs: Integers | slice) -> Floats:
        """`[width - 1, pairs]`: the log-weight of giving a pair's left part 1, 2, ... words."""
        shorter = self._inside[1:width]
        left, right = self._grammar.left[pairs], self._grammar.right[pairs]
        return np.asarray(shorter[:, left] + shorter[::-1, right])

    def draw(self, count: int, random: Generator) -> Sentences:
        grammar = self._grammar
        # Each place holds the item that starts there and its width, until all are words.
        items = np.full(count * self._length, START)
        widths = np.zeros_like(items)
        widths[:: self._length] = self._length
        for width in range(self._length, 0, -1):
            places = np.flatnonzero(widths == width)
            symbols = places[items[places] < grammar.first_word]
            chained = _step(grammar.chains, self._completed[width], items[symbols], random)
            items[symbols] = _step(grammar.completions, self._inside[width], chained, random)
            if width > 1:
                pairs = items[places] - grammar.first_pair
                distinct, which = np.unique(pairs, return_inverse=True)
                weights = self._splits(width, distinct)
                options, parents = np.indices(weights.shape).reshape(2, -1)
                splits = _Lottery(parents, 1 + options, weights.ravel()).draw(which, random)
                items[places], items[places + splits] = grammar.left[pairs], grammar.right[pairs]
                widths[places], widths[places + splits] = splits, width - splits
        return items, np.full(count, self._length)


def _step(steps: Steps, inside: Floats, parents: Integers, random: Generator) -> Integers:
    weights = steps.weights + inside[steps.children]
    return _Lottery(steps.parents, steps.children, weights).draw(parents, random)
