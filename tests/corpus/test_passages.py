import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterfoil import CounterfoilError, read_corpus
from counterfoil.corpus.folding import folded_words
from counterfoil.corpus.passages import Edit, Passage
from counterfoil.corpus.prose import sentence_spans
from counterfoil.corpus.reading import read_word_lists
from counterfoil.corpus.texts import Corpus
from counterfoil.corpus.tokenisers import Tokeniser


@given(st.text())
def test_with_no_edit_any_text_comes_back(text):
    assert Passage(text).apply([]) == text


@given(st.text("ab .!?\n\r\t'\"猫。\u2028\xa0", max_size=60))
def test_sentences_cover_all_but_the_spaces(text):
    assert "".join("".join(text[a:b] for a, b in sentence_spans(text)).split()) == "".join(
        text.split()
    )


def test_a_very_long_sentence_comes_in_pieces():
    assert max(end - start for start, end in sentence_spans("word " * 2000 + "猫" * 5000)) < 600


@pytest.mark.parametrize(
    ("text", "edit", "expected"),
    [
        ("Good food.", (0, 1, "bad"), "Bad food."),
        ("Not good.", (0, 1, ""), "Good."),
        ("Love it!", (0, 0, "i don't"), "I don't love it!"),
        ("It was GREAT, really", (2, 3, "awful"), "It was AWFUL, really"),
        ("it was good really.", (3, 4, ""), "it was good."),
        ("it was good .", (1, 2, "wasn't"), "it was n't good ."),
        ("it was n't good .", (1, 2, "was"), "it was good ."),
        ("It’s what we do", (3, 4, "don't"), "It’s what we don’t"),
        ("Avoid www.x.com", (0, 1, ""), "www.x.com"),
        ("The Food Was Good", (3, 4, "bad"), "The Food Was Bad"),
        ("(good)", (1, 1, "not"), "(not good)"),
        ("it works.", (2, 2, "badly"), "it works badly."),
        ("$5 well spent", (0, 0, "not"), "not $5 well spent"),
        ("这个很好。", (2, 3, "不 太"), "这个不太好。"),
    ],
)
def test_an_edit_takes_the_manner_of_its_text(text, edit, expected):
    assert Passage(text).apply([Edit(*edit[:2], tuple(edit[2].split()))]) == expected


def test_names_numbers_marks_and_addresses_are_fixed():
    passage = Passage("Good Times sent eBay 2 bad/odd e-mails at great.com, I'm SAD")
    free = [word for word, fixed in zip(passage.words, passage.fixed, strict=True) if not fixed]
    assert free == ["good", "sent", "bad", "odd", "e-mails", "at", "i'm", "sad"]


def test_folded_tokens_are_the_passages_words_with_their_usual_capitals():
    texts = ["We did n't see Paris .", "we didn’t SEE Paris."]
    tokeniser = Tokeniser.from_json(Tokeniser.learn(texts, "folded").to_json())
    assert tokeniser.decode(tokeniser.encode(texts)) == ["we didn't see Paris ."] * 2
    assert [word.folded for word in folded_words(texts[0])] == ["we", "didn't", "see", "paris", "."]


def test_word_lists_label_by_majority_and_leave_given_labels(tmp_path):
    (tmp_path / "good.txt").write_text("Good\nwell done\n")
    (tmp_path / "bad.txt").write_text("bad\n")
    lists = read_corpus(f"HAPPY={tmp_path}/good.txt", f"sad={tmp_path}/bad.txt")
    texts = ["good", "Well done, good, bad", "good bad", "goodness", "bad", "bad"]
    corpus = read_corpus(
        Corpus(texts, {"mood": [None, None, None, None, "sad", "happy"]}), label_words=lists
    )
    assert corpus.labels == {"mood": ["happy", "happy", None, None, "sad", "happy"]}
    assert read_corpus(texts, label_words=lists).labels["listed"][-1] == "sad"
    named = read_word_lists([f"a=x={tmp_path}/good.txt", f"b=x={tmp_path}/bad.txt"], None)
    assert read_corpus(["good", "bad"], label_words=named).labels == {
        "a": ["x", None],
        "b": [None, "x"],
    }
    with pytest.raises(CounterfoilError, match="COLUMN=LABEL=FILE"):
        read_corpus(Corpus(["good", "bad"], {"mood": ["happy", None]}), label_words=lists)
    with pytest.raises(CounterfoilError, match="label no text"):
        read_corpus(["other"], label_words=lists)
