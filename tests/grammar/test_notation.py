from contextlib import suppress

import nltk
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from counterfoil import CounterfoilError, Grammar

SPELLINGS = [
    "3 ROOT NP ran\n1 ROOT NP\n1 NP New York",
    "# A comment\n\n.75\tROOT\tNP ran  # Another\n25e-2\tROOT\tNP\n7\tNP\tNew York\n0 NP York",
    "S -> NP 'ran' [0.75] | NP [0.25]\nNP -> \"New\" 'York' [1.0]",
    "NP->'New York' [1]  # A comment\n% start S\nS -> NP 'ran' [.75] \\\n  | NP [0.25]",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", SPELLINGS)
def test_each_spelling_is_the_same_grammar(tmp_path, text, encoding):
    (path := tmp_path / "grammar.txt").write_text(text, encoding, newline="\r\n")
    scores = Grammar.read(path).log_probabilities(["New York ran", "New York", "York"])
    assert np.exp(scores) == pytest.approx([0.75, 0.25, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Nothing", "no rules"),
        ("%start S", "no rule rewrites the start symbol, S"),
        ("1 S a", "no rule rewrites the start symbol, ROOT"),
        ("1 ROOT a\n\n1 ROOT", "line 3 is not a rule"),
        ("1 ROOT -> a", "line 1 is not a rule"),
        *[
            (f"1 ROOT a\n{w} ROOT b", "line 2 .* not a weight")
            for w in ["-1", "nan", "0,5", "1e999"]
        ],
        ("S -> 'a'\nS 'b'", "line 2 is not a rule"),
        ("S -> 'a'\nS -> 'b", "line 2 cannot be read"),
        ("S -> 'a' [0.5] 'b' [0.5]", "line 1 cannot be read"),
        ("#\nS -> 'a' \\\n | ", "line 2 has an empty right-hand side"),
        ("S -> ''", "line 1 has an empty right-hand side"),
        ("S -> A [1]\nA -> 'a'", "line 2 lacks a probability"),
        ("S -> A [1]\nA -> 'a' [0.5]\nA -> 'b' [0.3]", "line 2 .* sum to 0.8"),
        ("S -> S [1] | 'a' [0.001]", "from S back to it"),
        pytest.param(
            "\n".join(f"N{n} -> 'a'" for n in range(2001)), "2,001 nonterminals", id="many"
        ),
        pytest.param("#" * (2**24 + 1), "characters, over the limit", id="long"),
    ],
)
def test_a_broken_grammar_says_where(text, message):
    with pytest.raises(CounterfoilError, match=message):
        Grammar.from_text(text)


def test_nltk_reads_what_is_written():
    grammar = Grammar.from_text("1 ROOT PRP$ , it's\n1 PRP$ \"\n1e-9 , ;\n1 , :\n1 COMMA x")
    peer = nltk.ViterbiParser(nltk.PCFG.fromstring(grammar.to_text()))
    (tree,) = peer.parse(['"', ";", "it's"])
    assert grammar.log_probabilities(["\" ; it's"]) == pytest.approx([np.log(tree.prob())])


symbols = st.text("ab'\"\\|[]%$,->é猫", min_size=1, max_size=3).filter(lambda s: s != "->")
rules = st.tuples(st.floats(1e-3, 1e3), symbols, st.lists(symbols, min_size=1, max_size=3))


@given(st.lists(rules, min_size=1, max_size=6))
def test_any_symbols_survive_being_written(rules):
    lines = [f"{weight} {left} {' '.join(right)}\n1 {left} z" for weight, left, right in rules]
    grammar = Grammar.from_text("\n".join([f"1 ROOT {rules[0][1]}", *lines]))
    again = Grammar.from_text(grammar.to_text())
    assert again.to_text() == grammar.to_text()
    assert again.vocabulary == grammar.vocabulary
    assert again.audit().length_probabilities == grammar.audit().length_probabilities


@settings(max_examples=200)
@given(st.sampled_from(SPELLINGS), st.integers(0, 99), st.integers(0, 5), st.text("S01'|[]\\#% \n"))
def test_a_damaged_grammar_works_or_is_refused(text, place, cut, inserted):
    with suppress(CounterfoilError):
        grammar = Grammar.from_text(text[:place] + inserted + text[place + cut :])
        grammar.audit()
        assert grammar.accepts(grammar.sample(3, seed=0)).all()
