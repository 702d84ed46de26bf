from itertools import product
from math import comb, inf, log

import nltk
import numpy as np
import pytest

from counterfoil import CounterfoilError, Grammar
from counterfoil.grammar import inside

TEXTS = [" ".join(words) for length in range(1, 6) for words in product("ab", repeat=length)]


@pytest.mark.parametrize("seed", range(15))
def test_probabilities_are_the_sums_of_nltks_parses(random_pcfg, seed):
    text = random_pcfg(seed, cycles=False)
    peer = nltk.PCFG.fromstring(text)
    weights = {nltk.Production(rule.lhs(), rule.rhs()): rule.prob() for rule in peer.productions()}
    parser = nltk.ChartParser(nltk.CFG(peer.start(), list(weights)))
    expected = [
        sum(np.prod([weights[rule] for rule in tree.productions()]) for tree in parser.parse(words))
        for words in map(str.split, TEXTS)
    ]
    grammar = Grammar.from_text(text)
    np.testing.assert_allclose(np.exp(grammar.log_probabilities(TEXTS)), expected, rtol=1e-10)
    assert grammar.accepts(TEXTS).tolist() == [total > 0 for total in expected]


@pytest.mark.parametrize("seed", range(15))
def test_unary_cycles_are_summed_exactly(random_pcfg, enumerate_sentences, seed):
    text = random_pcfg(seed, cycles=True)
    expected = enumerate_sentences(text, 5)
    found = np.exp(Grammar.from_text(text).log_probabilities(TEXTS))
    np.testing.assert_allclose(found, [expected[sentence] for sentence in TEXTS], rtol=1e-7)


def test_a_score_does_not_depend_on_its_batch(random_pcfg, monkeypatch):
    grammar = Grammar.from_text(random_pcfg(0, cycles=True))
    together = grammar.log_probabilities(TEXTS)
    monkeypatch.setattr(inside, "_ENTRIES_AT_ONCE", 1)
    np.testing.assert_allclose(grammar.log_probabilities(TEXTS), together)


def test_every_bracketing_of_a_long_sentence_counts():
    grammar = Grammar.from_text("S -> S S [0.000001] | 'a' [0.999999]")
    expected = log(comb(198, 99) // 100) + 99 * log(1e-6) + 100 * log(0.999999)
    assert grammar.log_probabilities(["a " * 100]) == pytest.approx([expected])


def test_a_parse_survives_beside_a_far_likelier_dead_end():
    grammar = Grammar.from_text(
        """S -> Rare 'x' [0.5] | Common 'y' [0.5]
        Rare -> Rare 'a' [1e-30] | 'a' [1]
        Common -> Common 'a' [0.9] | 'a' [0.1]"""
    )
    assert grammar.log_probabilities(["a " * 41 + "x"]) == pytest.approx(
        [log(0.5) + 40 * log(1e-30)]
    )


def test_blank_lines_unknown_words_and_repeats_keep_their_places():
    grammar = Grammar.from_text("S -> 'a' 'b'")
    texts = ["a b", "", "a c", "A b", " a\tb ", "S", "a b", "c " * 1000]
    assert grammar.log_probabilities(texts).tolist() == [0, -inf, -inf, -inf, 0, -inf, 0, -inf]
    assert grammar.accepts([]).shape == (0,)
    with pytest.raises(CounterfoilError, match="a list of sentences"):
        grammar.accepts("a b")


def test_a_sentence_past_the_limit_is_refused():
    with pytest.raises(CounterfoilError, match=r"line 2 has 501 words.*limit of 500"):
        Grammar.from_text("S -> S 'a' | 'a'").accepts(["a", "a " * 501])


@pytest.mark.parametrize("word", ["caf\u00e9", "cafe\u0301"])
def test_accents_match_however_they_were_typed(word):
    assert Grammar.from_text(f"S -> '{word}'").accepts(["caf\u00e9", "cafe\u0301"]).all()
