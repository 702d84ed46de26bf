import gzip
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterfoil import CounterfoilError
from counterfoil.corpus import files
from counterfoil.corpus.forgeries import CORRUPTIONS, Forger
from counterfoil.corpus.pieces import MOST_WORDS, pieces_of, words_of
from counterfoil.corpus.reading import read_corpus, stream_texts

TEXTS = [words_of(text) for text in ("The dogs walked home.", "A dog walks to Rome.", "Cats walk.")]


@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_each_corruption_changes_the_text_and_says_where(kind):
    forger, random = Forger(TEXTS), Random(0)
    for words in TEXTS * 30:
        forged, faults = forger.forge(words, random, [kind])
        assert forged != words
        assert forged[0][0].isupper() or not forged[0].isalpha()
        assert forged[1 : min(faults)] == words[1 : min(faults)]
        assert max(faults) < len(forged)


def test_a_wrong_ending_is_another_form_of_the_word():
    forger, random = Forger(TEXTS), Random(0)
    found = {" ".join(forger.forge(["we", "walk"], random, ["ending"]).words) for _ in range(30)}
    assert found == {"we walks", "we walked"}


def test_words_do_not_depend_on_spacing_or_the_style_of_quotes():
    assert words_of("``I do n't see Ann 's '' .") == words_of("“I don’t see Ann’s”.")
    assert words_of("我在 नमस्ते") == ["我", "在", "नमस्ते"]


@given(st.text("ab .?\n-é猫", max_size=600), st.booleans())
def test_pieces_are_bounded_and_hold_the_whole_text(text, by_sentence):
    pieces = list(pieces_of(text, by_sentence))
    assert all(0 < len(piece.words) == len(piece.spans(text)) <= MOST_WORDS for piece in pieces)
    assert "".join(word for piece in pieces for word in piece.words) == "".join(text.split())


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stream_gives_what_a_whole_read_gives(tmp_path, monkeypatch, encoding, pack):
    monkeypatch.setattr(files, "_STREAMED_BYTES", 3)
    (path := tmp_path / "a.txt").write_bytes(
        pack(" cafe\u0301 猫\r\n\r\nb\rc\n\nend".encode(encoding))
    )
    parts = list(stream_texts(str(path), None, None))
    assert len(parts) > 2
    assert [text for part in parts for text in part] == read_corpus(path, keep_blank=True).texts


def test_a_stream_names_the_line_that_it_cannot_read(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_STREAMED_BYTES", 4)
    (path := tmp_path / "a.txt").write_bytes(b"one\ntwo\ncaf\xe9\n")
    with pytest.raises(CounterfoilError, match=r"a\.txt: line 3 is not UTF-8"):
        list(stream_texts(str(path), None, None))
