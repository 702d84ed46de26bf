import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterfoil.corpus.splits import split_corpus
from counterfoil.corpus.texts import Corpus


def lines(count):
    return [f"line {number}" for number in range(count)]


def sizes(splits):
    return len(splits.train), len(splits.valid), len(splits.test)


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        (3, (1, 1, 1)),
        (10, (8, 1, 1)),
        (1000, (800, 100, 100)),
        (10_000, (9000, 500, 500)),
        (220_000, (205_000, 5000, 10_000)),
    ],
)
def test_held_out_sizes_suit_the_corpus(count, expected):
    assert sizes(split_corpus(Corpus(lines(count)))) == expected


@pytest.mark.parametrize("texts", [["one"] * 80, ["one", "two", "ONE"], []])
def test_under_three_distinct_texts_all_train(texts):
    assert sizes(split_corpus(Corpus(texts))) == (len(texts), 0, 0)


@given(st.lists(st.text("aAb ", max_size=4)), st.integers(0, 99))
def test_every_text_is_on_one_side_with_its_label_and_its_repeats(texts, seed):
    splits = split_corpus(Corpus(texts, {"length": [str(len(t)) for t in texts]}), seed=seed)
    sides = [splits.train, splits.valid, splits.test]
    assert sorted(text for side in sides for text in side.texts) == sorted(texts)
    keys = [{text.lower().replace(" ", "") for text in side.texts} for side in sides]
    distinct = len(set.union(*keys))
    assert sum(map(len, keys)) == distinct
    assert all(keys) or distinct < 3
    for side in sides:
        assert side.labels["length"] == [str(len(text)) for text in side.texts]


def test_the_seed_decides():
    corpus = Corpus(lines(100))
    assert split_corpus(corpus, seed=1) == split_corpus(corpus, seed=1)
    assert split_corpus(corpus, seed=1) != split_corpus(corpus, seed=2)


def test_a_much_repeated_line_and_a_rare_label_stay_in_training():
    corpus = Corpus(lines(10) + ["again"] * 500, {"label": ["rare"] + ["usual"] * 509})
    for seed in range(50):
        splits = split_corpus(corpus, seed=seed)
        assert sizes(splits) == (508, 1, 1)
        assert "rare" in splits.train.labels["label"]


def test_only_missing_sides_are_carved_out():
    corpus, given = Corpus(lines(100)), Corpus(["line 1", "other"])
    with_valid = split_corpus(corpus, valid=given)
    assert with_valid.valid is given
    assert with_valid.test == split_corpus(corpus).test
    assert sizes(with_valid) == (90, 2, 10)
    assert sizes(split_corpus(corpus, test=given)) == (90, 10, 2)
    assert split_corpus(corpus, valid=given, test=given).train == corpus
