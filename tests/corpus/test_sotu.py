import re

import pytest

from counterfoil.corpus.reading import read_corpus


@pytest.fixture(scope="module")
def sotu():
    return read_corpus("sotu")


def test_it_is_whole_sentences_of_any_length(sotu):
    assert len(sotu) > 60_000
    assert max(len(text.split()) for text in sotu.texts) > 200
    debris = re.compile(r"[\[\]•\n]|^[-—\d(]|^The President\.$|^Audience member|[^.?!\"']$")
    assert [text for text in sotu.texts if debris.search(text) or text.isupper()] == []
    assert "You have killed Americans!" not in sotu.texts  # A heckler's words.


@pytest.mark.parametrize(
    ("words", "party", "era"),
    [
        ("we can not escape history", "Republican", "industrial"),
        ("The first is freedom of speech", "Democratic", "world-wars"),
        ("One year of Watergate is enough", "Republican", "cold-war"),
        ("The era of big Government is over", "Democratic", "modern"),
    ],
)
def test_sentences_carry_their_party_and_era(sotu, words, party, era):
    row = next(row for row, text in enumerate(sotu.texts) if re.search(words, text))
    assert sotu.select([row]).labels == {"party": [party], "era": [era]}


def test_one_label_column_can_be_chosen():
    assert list(read_corpus("sotu", label_column="era").labels) == ["era"]


def test_a_file_of_that_name_comes_first(write, tmp_path, monkeypatch):
    write("sotu", "my own\n")
    monkeypatch.chdir(tmp_path)
    assert read_corpus("sotu").texts == ["my own"]
