"""Parsing beside NLTK's Viterbi parser, with the 10,668 rules of `wallstreet.gr`.

Both sides start from a loaded grammar and the same random sentences of 10, 15 and 20 words. NLTK
finds the best parse of each, and we sum over all parses.
"""

from collections.abc import Iterator
from math import exp
from pathlib import Path
from statistics import median
from time import perf_counter
from timeit import repeat

from nltk import PCFG, ViterbiParser  # type: ignore[import-untyped]

from counterfoil.grammar.grammars import Grammar

LENGTHS = (10, 15, 20)
REPEATS = 5  # Of our side, which is too brief to time once.


def rows(data: Path) -> Iterator[tuple[str, float, float]]:
    """The name of the work, NLTK's seconds and ours."""
    grammar = Grammar.read(data / "grammars/wallstreet.gr")
    texts = [grammar.sample(1, length, seed=0)[0] for length in LENGTHS]
    peer = ViterbiParser(PCFG.fromstring(grammar.to_text()), max_time=None)
    start = perf_counter()
    best = [next(peer.parse(text.split())) for text in texts]
    peer_seconds = perf_counter() - start
    for tree, total in zip(best, grammar.log_probabilities(texts), strict=True):
        assert 0 < tree.prob() <= exp(total) * (1 + 1e-9), "one parse outweighs them all"
    seconds = repeat(lambda: grammar.log_probabilities(texts), number=1, repeat=REPEATS)
    yield "Parse 10, 15 and 20 words, wallstreet.gr", peer_seconds, median(seconds)
