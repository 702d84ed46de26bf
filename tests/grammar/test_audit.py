import pytest

from counterfoil import Grammar


def test_each_kind_of_useless_rule_is_found():
    audit = Grammar.from_text(
        """S -> Name 'ran' | Loop Lost
        Name -> 'Sir' 'Kay' | 'Zoot'
        Loop -> Loop 'on'
        Lost -> 'lost'
        Island -> 'alone'
        Name -> Typo"""
    ).audit()
    assert (audit.rules, audit.reachable_rules, audit.unreachable_rules) == (8, 7, 1)
    assert (audit.structural_rules, audit.lexical_rules) == (4, 3)
    assert (audit.unreachable_lines, audit.unproductive_lines) == ([5], [1, 3, 6])
    assert audit.undefined_symbols == ["Typo"]
    assert (audit.vocabulary, audit.written_vocabulary) == (4, 7)
    assert audit.length_probabilities == pytest.approx({2: 0.5, 3: 0.5})


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("S -> 'a' S [0.75] | 'b' 'b' [0.25]", (2, None, 5)),
        ("S -> A [0.5] | 'a' [0.5]\nA -> S [0.5] | 'a' 'a' 'a' 'a' [0.5]", (1, 4, 2)),
        ("S -> S S [0.5] | 'a' [0.5]", (1, None, None)),
        ("S -> S S [0] | 'a' [1]\nA -> A A [0.9] | 'a' [0.1]", (1, 1, 1)),
        ("S -> S 'a'", (None, None, None)),
    ],
)
def test_lengths(text, lengths):
    audit = Grammar.from_text(text).audit()
    assert (audit.shortest, audit.longest, audit.mean_length) == pytest.approx(lengths)
    assert audit.terminates == (lengths[2] is not None)
