import nltk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterfoil import CounterfoilError, Grammar

TREES = """( (S (NP (N dogs)) (VP (V bark) (NP (-NONE- *T*)))
     (, ,)) )
(S (NP (N dogs)) (VP (V bark)) (, ,)) (ROOT (S (NP (N cats)) (VP (V bark)) (, ,)))"""


def induce(folder, text, vocabulary=None):
    (folder / "trees.mrg").write_text(text, encoding="utf-8")
    return Grammar.induce(folder, vocabulary)


def test_roots_traces_and_layout_do_not_matter(tmp_path):
    scores = induce(tmp_path, TREES).log_probabilities(
        ["dogs bark ,", "cats bark ,", "owls bark ,"]
    )
    assert np.exp(scores) == pytest.approx([2 / 3, 1 / 3, 0])


def test_words_past_the_cap_are_one_unknown_word(tmp_path):
    grammar = Grammar.from_text(induce(tmp_path, TREES, vocabulary=3).to_text())
    assert sorted(grammar.vocabulary) == [",", "<unk>", "bark", "dogs"]
    scores = grammar.log_probabilities(["cats bark ,", "owls bark ,", "dogs hoot ,"])
    assert np.exp(scores) == pytest.approx([1 / 3, 1 / 3, 0])


def nodes(children):
    return st.builds(nltk.Tree, st.sampled_from("ABC"), st.lists(children, min_size=1, max_size=3))


@given(st.lists(nodes(st.recursive(st.sampled_from("A#'x"), nodes, max_leaves=6)), min_size=1))
def test_the_rules_are_those_that_nltk_induces(tmp_path_factory, trees):
    grammar = induce(tmp_path_factory.mktemp("trees"), "\n".join(t.pformat(20) for t in trees))
    uses = [rule for tree in trees for rule in nltk.Tree("ROOT", [tree]).productions()]
    expected = nltk.induce_pcfg(nltk.Nonterminal("ROOT"), uses)
    assert set(nltk.PCFG.fromstring(grammar.to_text()).productions()) == set(expected.productions())
    assert grammar.accepts(" ".join(tree.leaves()) for tree in trees).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no trees"),
        ("(S a)\n(S (N b)\n(S c)", "trees.mrg: line 2 opens a tree"),
        ("(S a)\n(S b))", "line 2 has '\\)' outside"),
        ("(S a)\nplain words", "line 2 has 'plain' outside"),
        ("(S a)\n(S (N))", "line 2 has a bracket without"),
        ("(S a)\n(S ((N a)))", "line 2 has a bracket without"),
    ],
)
def test_broken_trees_say_where(tmp_path, text, message):
    with pytest.raises(CounterfoilError, match=message):
        induce(tmp_path, text)
