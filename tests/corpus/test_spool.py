"""A corpus that is too large for memory behaves as a small one does."""

import pytest

import counterfoil
from counterfoil.corpus import spool, tokenisers
from counterfoil.corpus.splits import split_corpus
from counterfoil.corpus.summary import summarise


@pytest.fixture
def cramped(monkeypatch):
    def cramp():
        monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 3000)
        monkeypatch.setattr(spool, "_TEXTS_AT_ONCE", 7)

    return cramp


def test_it_is_read_split_and_summarised_alike(sentences, tmp_path, cramped):
    (tmp_path / "few.txt").write_text("Ça va 🙂\n\nשלום\n")
    (tmp_path / "many.txt").write_text("\n\n".join(sentences))
    (tmp_path / "table.csv").write_text("text\n" + "\n".join(sentences[:50]))
    sources = [f"{path.stem}={path}" for path in sorted(tmp_path.iterdir())]
    small = counterfoil.read_corpus(*sources)
    cramped()
    large = counterfoil.read_corpus(*sources)
    assert isinstance(large.texts, spool.Spooled)
    assert (list(large.texts), large.labels) == (small.texts, small.labels)
    assert (large.texts[-1], large.texts[5::9]) == (small.texts[-1], small.texts[5::9])
    assert summarise(large) == summarise(small)
    assert list(split_corpus(large).train.texts) == split_corpus(small).train.texts


@pytest.mark.parametrize("method", ["ngram", "vae", "edit", "detector"])
def test_it_trains_to_the_same_weights_and_can_be_reviewed(opinions, tmp_path, cramped, method):
    rows = [
        {"text": t, "label": m}
        for t, m in zip(opinions.texts, opinions.labels["mood"], strict=True)
    ]
    corpus = opinions.texts[:300] if method == "detector" else rows[:300]
    small = counterfoil.train(corpus, tmp_path / "small", method=method, epochs=1)
    cramped()
    counterfoil.train(corpus, tmp_path / "large", method=method, epochs=1)
    large = counterfoil.load(tmp_path / "large")
    assert isinstance(large.splits.train.texts, spool.Spooled)
    assert large.record.digests == small.record.digests
    assert large.folder.read_metrics()[-1] | {"seconds": 0} == small.folder.read_metrics()[-1] | {
        "seconds": 0
    }
    if method == "ngram":
        assert counterfoil.review(large, quick=True).subjects[0]["copying"].verdict != "skipped"


def test_tokens_learned_from_a_part_still_hold_every_character(sentences, monkeypatch):
    monkeypatch.setattr(tokenisers, "_TEXTS_LEARNED_FROM", 20)
    tokeniser = tokenisers.Tokeniser.learn([*sentences, "猫"], "bpe")
    assert tokeniser.encode(["猫"]).tokens.max() < tokeniser.size
