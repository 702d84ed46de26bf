from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterfoil.metrics.copies import SPAN, Originals, looped_share
from counterfoil.metrics.words import to_words


def texts(letters, longest, most):
    return st.lists(st.text(letters, max_size=longest), max_size=most)


def words_of(*groups):
    """Each letter is a word."""
    return to_words(*([" ".join(text) for text in group] for group in groups))


def ngrams(text, order):
    return [text[start : start + order] for start in range(len(text) - order + 1)]


def candidates(originals, query, among):
    allowed = {"all": lambda row: True, "others": query.__ne__, "earlier": query.__gt__}[among]
    return [(row, text) for row, text in enumerate(originals) if allowed(row)]


def share_ngram(first, second, order):
    return bool(set(ngrams(first, order)) & set(ngrams(second, order)))


def overlap(first, second):
    return (Counter(first) & Counter(second)).total() / max(len(first), len(second))


AMONG = pytest.mark.parametrize("among", ["all", "others", "earlier"])


@AMONG
@given(originals=texts("ab", 2, 30), queries=texts("ab", 2, 30))
def test_exact_copies_match_a_search(among, originals, queries):
    indexed, asked = words_of(originals, queries)
    assert Originals(indexed).exact(asked.sentence_keys(), among).tolist() == [
        next((row for row, text in candidates(originals, n, among) if text == query), -1)
        for n, query in enumerate(queries)
    ]


@AMONG
@given(pieces=st.lists(st.lists(st.sampled_from(["aaaaa", "abc", "b"]), max_size=6), max_size=20))
def test_spans_match_a_search(among, pieces):
    originals = ["".join(text) for text in pieces]
    (words,) = words_of(originals)
    assert Originals(words).spans(words, among).tolist() == [
        next((r for r, t in candidates(originals, n, among) if share_ngram(t, query, SPAN)), -1)
        for n, query in enumerate(originals)
    ]


@AMONG
@given(originals=texts("abc", 8, 3), queries=texts("abc", 8, 10))
def test_the_nearest_of_a_few_texts_matches_a_search(among, originals, queries):
    indexed, asked = words_of(originals, queries)
    nearest = Originals(indexed).nearest(asked, among)
    for n, query in enumerate(queries):
        overlaps = {
            row: overlap(text, query)
            for row, text in candidates(originals, n, among)
            if share_ngram(f"|{text}|", f"|{query}|", 3)
        }
        assert nearest.overlaps[n] == max(overlaps.values(), default=0)
        assert nearest.overlaps[n] == overlaps.get(nearest.rows[n], 0)


def test_common_phrases_do_not_hide_the_nearest_text():
    originals = [f"it was one of the best {n} in all of the town" for n in range(500)]
    indexed, asked = to_words(originals, ["it was one of the best 321 in all of the city"])
    assert Originals(indexed).nearest(asked).rows.tolist() == [321]


@given(texts("ab", 12, 8))
def test_loops_match_a_count(group):
    again = [len(ngrams(text, 3)) - len(set(ngrams(text, 3))) for text in group]
    expected = [count / max(len(text), 1) for count, text in zip(again, group, strict=True)]
    assert looped_share(*words_of(group)).tolist() == expected
