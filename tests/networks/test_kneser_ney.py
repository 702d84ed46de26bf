from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from counterfoil.corpus.batches import Sequences
from counterfoil.networks.batch import Batch
from counterfoil.networks.kneser_ney import KneserNey

VOCABULARY = 12
TEXTS = st.lists(st.lists(st.integers(1, VOCABULARY - 1), max_size=8), min_size=1, max_size=30)
SKEWED = np.minimum(np.random.default_rng(0).geometric(0.4, (60, 6)), VOCABULARY - 1).tolist()


def sequences(texts):
    tokens = np.array([token for text in texts for token in [*text, 0]])
    lengths = np.array([len(text) + 1 for text in texts])
    return Sequences(tokens, lengths, np.zeros((len(texts), 0), np.int64))


def slow_probability(texts, order, context, token):
    """The textbook recursion, on dictionaries."""

    def grams(size):
        padded = [("<s>", *text, 0) for text in texts]
        found = [text[i : i + size] for text in padded for i in range(len(text) - size + 1)]
        return [gram for gram in found if gram != ("<s>",)]

    if context is None:
        return 1 / VOCABULARY
    size = len(context) + 1
    counts = Counter(gram for gram in grams(size) if size == order or gram[0] == "<s>")
    if size < order:
        counts.update(gram[1:] for gram in set(grams(size + 1)))
    n = Counter(counts.values())
    discounts = [0.5, 1, 1.5]
    if all(n[k] for k in (1, 2, 3, 4)):
        estimated = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
        discounts = estimated if min(estimated) > 0 else discounts
    after = {gram[-1]: count for gram, count in counts.items() if gram[:-1] == context}
    taken = {word: discounts[min(count, 3) - 1] for word, count in after.items()}
    lower = slow_probability(texts, order, context[1:] if context else None, token)
    if not after:
        return lower
    kept = after.get(token, 0) - taken.get(token, 0)
    return (kept + sum(taken.values()) * lower) / sum(after.values())


@given(TEXTS, TEXTS, st.integers(1, 4))
@example(SKEWED, SKEWED[:2], 3)
def test_scoring_and_decoding_equal_the_textbook(train, test, order):
    model = KneserNey(order, VOCABULARY)
    model.count(sequences(train))
    test = [test[0], train[0]]
    batch = Batch.of(sequences(test), torch.device("cpu"))
    scored = model.log_probabilities(batch).exp()
    state = model.start(batch.labels)
    for position, tokens in enumerate(batch.tokens.T):
        decoded = model.logits(state).softmax(1)
        for row in batch.present[:, position].nonzero()[:, 0]:
            history = ("<s>", *test[row][:position])
            context = history[max(0, len(history) - order + 1) :]
            expected = slow_probability(train, order, context, int(tokens[row]))
            assert scored[row, position].item() == pytest.approx(expected, rel=1e-4)
            assert decoded[row, tokens[row]].item() == pytest.approx(expected, rel=1e-4)
        state = model.advance(state, tokens)


def test_probabilities_sum_to_one_around_unknown_tokens():
    model = KneserNey(3, VOCABULARY)
    model.count(sequences([[1, 12, 2, 3], [2, 3, 13], [1, 2]]))
    for context in ([1, 12], [12, 2], [2, 3]):
        batch = sequences([[*context, token] for token in range(VOCABULARY)])
        found = model.log_probabilities(Batch.of(batch, torch.device("cpu")))
        assert found[:, 2].exp().sum().item() == pytest.approx(1)
