from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from counterfoil import CounterfoilError, Grammar
from counterfoil.grammar import sampling

DRAWS = 20_000


def assert_drawn_from(samples, probabilities):
    """A chi-squared test. Rare and unlisted sentences share one cell."""
    counts = Counter(samples)
    common = [text for text, share in probabilities.items() if share * len(samples) >= 5]
    observed = [counts[text] for text in common]
    expected = [probabilities[text] * len(samples) for text in common]
    rest = len(samples) - sum(observed), max(len(samples) - sum(expected), 1e-9)
    assert chisquare([*observed, rest[0]], [*expected, rest[1]]).pvalue > 1e-4


@pytest.mark.parametrize("seed", range(8))
def test_frequencies_match_enumeration(random_pcfg, enumerate_sentences, seed):
    text = random_pcfg(seed, cycles=True)
    grammar, exact = Grammar.from_text(text), enumerate_sentences(text, 5)
    samples = grammar.sample(DRAWS, seed=seed)
    assert_drawn_from(samples, exact)
    lengths = [len(sample.split()) for sample in samples]
    audit = grammar.audit()
    assert abs(np.mean(lengths) - audit.mean_length) < 4 * np.std(lengths) / DRAWS**0.5

    length = max(len(sentence.split()) for sentence in exact)
    exact = {sentence: p for sentence, p in exact.items() if len(sentence.split()) == length}
    total = sum(exact.values())
    assert audit.length_probabilities[length] == pytest.approx(total)
    samples = grammar.sample(DRAWS, length, seed)
    assert set(samples) <= set(exact)
    assert_drawn_from(samples, {sentence: p / total for sentence, p in exact.items()})


@pytest.mark.parametrize("length", [None, 4])
def test_a_seed_repeats_its_sentences(length):
    grammar = Grammar.from_text("S -> 'a' S | 'b' S | 'c'")
    first = grammar.sample(50, length, seed=1)
    assert first == grammar.sample(50, length, seed=1) != grammar.sample(50, length, seed=2)
    assert grammar.sample(0, length) == []


def test_a_length_too_rare_for_floating_point_is_drawn():
    grammar = Grammar.from_text("S -> 'a' S [1e-20] | 'b' [1]")
    assert grammar.sample(2, length=100) == ["a " * 99 + "b"] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> S 'a'", "never terminates: no derivation from S"),
        ("S -> S", "never terminates: no derivation from S"),
        ("S -> S S [0.5] | 'a' [0.5]", "expected length is not finite"),
        ("9 ROOT ROOT ROOT\n1 ROOT a", "expected length is not finite"),
        ("1 ROOT ROOT ROOT ROOT\n2 ROOT a", "expected length is not finite"),
        ("S -> 'a' [0.9] | A [0.1]\nA -> 'b' A [1]", "never terminates once .* line 2"),
        ("S -> S 'a' [0.999999] | 'a' [0.000001]", "2,000,000 nodes"),
    ],
)
def test_a_grammar_that_does_not_end_is_refused(text, message):
    with pytest.raises(CounterfoilError, match=message):
        Grammar.from_text(text).sample(1)


def test_an_endless_grammar_still_has_sentences_of_one_length():
    assert Grammar.from_text("S -> S S [0.9] | 'a' [0.1]").sample(1, length=3) == ["a a a"]


def test_a_grammar_without_weights_is_given_some_that_end():
    grammar = Grammar.from_text("S -> S S S | S S | 'a' | Loop\nLoop -> Loop 'b'")
    samples = grammar.sample(DRAWS, seed=0)
    texts = ["a" + " a" * extra for extra in range(8)]
    shares = np.exp(grammar.log_probabilities(texts))
    assert_drawn_from(samples, dict(zip(texts, shares, strict=True)))


def test_a_runaway_derivation_is_stopped(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_NODES", 100)
    with pytest.raises(CounterfoilError, match="limit of 100 nodes"):
        Grammar.from_text("S -> S 'a' [0.99] | 'a' [0.01]").sample(10, seed=0)


@pytest.mark.parametrize(("length", "message"), [(3, "no sentence"), (0, "1 to"), (501, "1 to")])
def test_an_impossible_length_is_refused(length, message):
    with pytest.raises(CounterfoilError, match=message):
        Grammar.from_text("S -> 'a' 'b' | S S").sample(1, length)
