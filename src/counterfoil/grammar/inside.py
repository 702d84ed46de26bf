"""The inside algorithm (Baker 1979), over all the spans of one width in a batch at once."""

from typing import NamedTuple

import numpy as np

from counterfoil.grammar.binary import FLOOR, Binary, Scores, log
from counterfoil.grammar.rules import START, Floats, Integers

_ENTRIES_AT_ONCE = 2**23


class _Spans(NamedTuple):
    """The spans of one width. Cell `start * batch + sentence` is that span of that sentence."""

    values: Floats  # [live, cells]
    as_left: Integers  # [pairs]: the row of each pair's left part, or -1.
    as_right: Integers


def inside(grammar: Binary, sentences: Integers) -> Floats:
    """The log-probability of each of the sentences `[count, words]`, over all its parses."""
    batch = max(1, _ENTRIES_AT_ONCE // grammar.chart_entries(sentences.shape[1]))
    starts = range(0, len(sentences), batch)
    return np.concatenate([_parse(grammar, sentences[start : start + batch]) for start in starts])


def _parse(grammar: Binary, sentences: Integers) -> Floats:
    batch, length = sentences.shape
    words = np.unique(sentences)
    found = Scores(words, np.where(words[:, None] == sentences.T.ravel(), 0, -np.inf))
    chart: list[_Spans] = []
    for width in range(1, length):
        _, nonterminals = grammar.close(found)
        both = Scores(
            np.concatenate([nonterminals.items, found.items]),
            np.concatenate([nonterminals.values, found.values]),
        )
        rows = (both.rows(part, grammar.size) for part in (grammar.left, grammar.right))
        chart.append(_Spans(both.values, *rows))
        found = _pairs(grammar, chart, batch, cells=(length - width) * batch)
    _, whole = grammar.close(found)
    return whole.values[0] if START in whole.items else np.full(batch, -np.inf)


def _pairs(grammar: Binary, chart: list[_Spans], batch: int, cells: int) -> Scores:
    """The pairs over the next width, summed over where they split.

    Few items cover spans of any one width, so each split takes only the pairs that it can make.
    """
    peaks = np.full((len(grammar.left), cells), FLOOR)
    splits = []
    for split, (left, right) in enumerate(zip(chart, reversed(chart), strict=True), 1):
        pairs = np.flatnonzero((left.as_left >= 0) & (right.as_right >= 0))
        if len(pairs):
            terms = left.values[left.as_left[pairs], :cells]
            terms += right.values[right.as_right[pairs], split * batch :]
            peaks[pairs] = np.maximum(peaks[pairs], terms)
            splits.append((pairs, terms))
    sums = np.zeros_like(peaks)
    for pairs, terms in splits:
        terms -= peaks[pairs]
        sums[pairs] += np.exp(terms, out=terms)
    live = np.flatnonzero(sums.any(axis=1))
    return Scores(grammar.first_pair + live, peaks[live] + log(sums[live]))
