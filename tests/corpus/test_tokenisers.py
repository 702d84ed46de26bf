import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.corpus.tokenisers import Tokeniser

TEXTS = [
    "The cat's  hat,\tand THE dog.",
    " Grüße aus Köln ",
    "白日依山尽，黄河入海流。",
    "CC(=O)Oc1ccccc1C(=O)O",
    "a <unk> b <eos> </s> <0x41> unknown word",
    "שלום 👩‍👩‍👧 e\u0301\nsecond line",
] * 3


@pytest.fixture(scope="module", params=["bpe", "char"])
def lossless(request):
    return Tokeniser.from_json(Tokeniser.learn(TEXTS, request.param).to_json())


@given(st.lists(st.text()))
def test_any_text_comes_back(lossless, texts):
    assert lossless.decode(lossless.encode(texts)) == texts


@pytest.mark.parametrize("kind", ["bpe", "word", "char"])
def test_training_texts_come_back_from_learned_tokens_alone(kind):
    tokeniser = Tokeniser.learn(TEXTS, kind)
    encoded = tokeniser.encode(TEXTS)
    assert tokeniser.decode(encoded) == TEXTS
    assert encoded.tokens.max() < tokeniser.size
    assert np.count_nonzero(encoded.tokens == BOUNDARY) == len(TEXTS)  # <eos> stayed text.


@given(st.lists(st.text(), min_size=1))
def test_word_tokens_give_back_what_they_learned(texts):
    tokeniser = Tokeniser.learn(texts, "word")
    assert tokeniser.decode(tokeniser.encode(texts)) == texts


@pytest.mark.parametrize("kind", ["bpe", "word", "char"])
def test_chinese_is_not_one_token_a_line(kind):
    texts = ["白日依山尽", "黄河入海流", "欲穷千里目"]
    assert Tokeniser.learn(texts, kind).encode(texts).lengths.min() > 5


def test_an_unknown_word_is_one_token_whose_bytes_are_counted():
    tokeniser = Tokeniser.learn(["a b", "b a"], "word")
    encoded = tokeniser.encode(["a zebra b"])
    assert (encoded.tokens >= tokeniser.size).tolist() == [False, True, False, False]
    assert tokeniser.unspelled_bytes(["a zebra b"], encoded) == len(" zebra")


def test_learned_and_unseen_tokens_share_all_the_probability(lossless):
    shares = np.exp(lossless.log_shares(np.arange(lossless.size - 1, lossless.size + 256)))
    assert shares.sum() == pytest.approx(1)


@pytest.mark.parametrize("kind", ["bpe", "word"])
@given(texts=st.lists(st.text("ab<>'.1猫 \t\n\u00a0\u0301") | st.sampled_from(TEXTS), max_size=9))
def test_many_texts_have_the_tokens_that_each_has_alone(kind, texts):
    tokeniser = Tokeniser.learn([*TEXTS, *texts * 3], kind)
    together, alone = tokeniser.encode(texts * 64), tokeniser.encode(texts)
    assert together.tokens.tolist() == alone.tokens.tolist() * 64
    assert together.lengths.tolist() == alone.lengths.tolist() * 64


@pytest.mark.parametrize("kind", ["bpe", "word", "char", "folded"])
def test_the_commonest_tokens_have_the_first_ids(kind):
    tokeniser = Tokeniser.learn(TEXTS, kind)
    counts = tokeniser.encode(TEXTS).counts(tokeniser.size).tolist()
    assert counts == tokeniser.counts.tolist()
    assert counts[1:] == sorted(counts[1:], reverse=True)
