"""Which rules can be used, and how long their sentences are. A mask chooses among the rules."""

from contextlib import suppress
from math import inf

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from counterfoil.grammar.limits import MOST_MEAN_NODES
from counterfoil.grammar.rules import START, Floats, Mask, Table

_ENDLESS = 1e12  # A mean of more nodes than this is an infinite one, but for rounding.
_MOST_HALVINGS = 60


def reachable(table: Table, rules: Mask) -> Mask:
    """Those of the rules that the start symbol leads to, by way of the rules."""
    graph = _children(table, rules.astype(np.float64))
    symbols = breadth_first_order(graph, START, return_predecessors=False)
    return rules & np.isin(table.left, symbols)


def heights(table: Table, rules: Mask) -> Floats:
    """The height of each rule's lowest derivation: infinite if the rule is unproductive."""
    height = np.where(np.arange(table.symbols) < table.first_word, inf, 0)
    while True:
        by_rule = 1 + table.over_right(np.maximum, height)
        if not _improve(height, np.minimum, table, rules, by_rule):
            return by_rule


def length_bound(table: Table, rules: Mask, *, longest: bool) -> float:
    """The words in the shortest or longest sentence of useful rules. Infinite if unbounded."""
    best, worst = (np.maximum, -inf) if longest else (np.minimum, inf)
    length = np.where(np.arange(table.symbols) < table.first_word, worst, 1)
    # Bellman-Ford: only recursion that adds words can go on improving for this long.
    for _ in range(table.first_word + 1):
        with np.errstate(over="ignore", invalid="ignore"):
            if not _improve(length, best, table, rules, table.over_right(np.add, length)):
                return float(length[START])
    return inf


def _improve(values: Floats, best: np.ufunc, table: Table, rules: Mask, by_rule: Floats) -> bool:
    """Give each nonterminal the best of its rules' values, and say whether any changed."""
    before = values.copy()
    best.at(values, table.left[rules], by_rule[rules])
    return not np.array_equal(before, values)


def means(table: Table, weights: Floats) -> tuple[float, float]:
    """The mean nodes and words of a derivation by useful rules. Infinite if it may never end.

    With M the mean children of each symbol, the nodes are x = 1 + M x, which has a positive
    solution just when M's spectral radius is below 1 (Booth and Thompson 1973).
    """
    names = table.first_word
    children = _children(table, table.shares(weights))[:names]
    words = children[:, names:].sum(axis=1)
    with suppress(np.linalg.LinAlgError):
        system = np.eye(names) - children[:, :names].toarray()
        nodes, lengths = np.linalg.solve(system, np.stack([1 + words, words], axis=1)).T
        if ((nodes > 0) & (nodes < _ENDLESS)).all():
            return float(nodes[START]), float(lengths[START])
    return inf, inf


def ending_weights(table: Table, rules: Mask) -> Floats:
    """Probabilities for useful rules that were given none.

    They are equal, unless derivations would then go on too long. In that case all but each
    symbol's quickest ways to words are halved until they do not.
    """
    height = heights(table, rules)
    lowest = np.full(table.symbols, inf)
    _improve(lowest, np.minimum, table, rules, height)
    weights = rules.astype(np.float64)
    for _ in range(_MOST_HALVINGS):
        if means(table, weights)[0] <= MOST_MEAN_NODES:
            break
        weights[height > lowest[table.left]] /= 2
    return table.shares(weights)


def _children(table: Table, weights: Floats) -> csr_array:
    """`[symbols, symbols]`: the weight with which one symbol has another as a child."""
    entries = weights[table.owners], (table.left[table.owners], table.right)
    matrix = csr_array(entries, shape=(table.symbols, table.symbols))
    matrix.eliminate_zeros()
    return matrix
