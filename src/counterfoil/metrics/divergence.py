"""How far apart two sets of token sequences are, by their n-grams."""

import numpy as np

from counterfoil.corpus.batches import Sequences
from counterfoil.metrics.ngrams import count_ngrams
from counterfoil.metrics.words import Words


def ngram_divergence(first: Sequences, second: Sequences, highest_order: int = 4) -> float:
    """The Jensen-Shannon divergence in bits, averaged over orders (Gulrajani et al. 2017).

    Unlike BLEU it rises both when one side has n-grams that the other lacks, and the reverse.
    """
    tokens = np.concatenate([first.tokens, second.tokens]).astype(np.int32)
    offsets = np.concatenate([[0], first.lengths, second.lengths]).cumsum()
    divergences = []
    for table in count_ngrams(Words(tokens, offsets, [""] * (tokens.max() + 1)), highest_order):
        sides = table.texts < len(first), table.texts >= len(first)
        counts = np.array([np.bincount(table.grams, table.counts * side) for side in sides])
        if counts.any():
            shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
            ratios = np.where(shares > 0, shares / shares.mean(0), 1)
            divergences.append((shares * np.log2(ratios)).sum() / 2 if shares.any(1).all() else 1)
    return float(np.mean(divergences))
