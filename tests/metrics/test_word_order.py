from collections import Counter
from itertools import pairwise
from math import exp, log, log1p
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterfoil.metrics.word_order import WordOrder
from counterfoil.metrics.words import to_words

TEXTS = st.lists(st.text("abcd", max_size=7), min_size=1, max_size=6)


def slow_features(text, reference):
    """Each letter is a word, and a bar is an end."""
    text, stream = f"|{text}|", "".join(f"|{line}|" for line in reference)
    words, pairs = Counter(stream), Counter(pairwise(stream))

    def affinities(text):
        return [
            log((pairs[a, b] + 0.5) / (words[a] * words[b] / len(stream) + 0.5))
            for a, b in pairwise(text)
        ]

    swaps = [text[:n] + text[n + 1] + text[n] + text[n + 2 :] for n in range(1, len(text) - 2)]
    gains = [exp(sum(affinities(swap)) - sum(affinities(text))) for swap in swaps]
    return [
        fmean(log1p(words[word]) for word in text),
        fmean([text[n : n + 3] in stream for n in range(len(text) - 2)] or [0]),
        fmean(affinities(text)),
        log1p(fmean(exp(-affinity) for affinity in affinities(text))),
        log1p(fmean(gains or [0])),
    ]


@given(TEXTS, TEXTS)
def test_features_match_their_definitions(texts, reference):
    words, known = to_words(*([" ".join(text) for text in group] for group in (texts, reference)))
    for text, features in zip(texts, WordOrder(known).features(words), strict=True):
        assert features.tolist() == pytest.approx(slow_features(text, reference))
