import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from nltk.util import ngrams as nltk_ngrams

from counterfoil.errors import CounterfoilError
from counterfoil.metrics import ngrams
from counterfoil.metrics.bleu import ORDERS, bleu, self_bleu
from counterfoil.metrics.words import to_words


def texts(fewest):
    # Few words, so that n-grams repeat within and between texts.
    text = st.lists(st.sampled_from("aaabbcd"), max_size=12).map(" ".join)
    return st.lists(text, min_size=fewest, max_size=7)


def nltk_bleu(sample, references):
    return sentence_bleu(
        [reference.split() for reference in references],
        sample.split(),
        [(1 / order,) * order for order in ORDERS],
        SmoothingFunction().method1,
    )


def assert_scores(scores, expected):
    assert tuple(scores) == ORDERS
    np.testing.assert_allclose(np.transpose(list(scores.values())), expected, rtol=1e-12)


@settings(max_examples=200)
@given(texts(1), texts(1))
@example(["", "a", "z"], [""])
@example(["a b c"], ["a b", "a b c d"])  # Two reference lengths are equally close.
def test_bleu_equals_nltk(samples, references):
    expected = [nltk_bleu(sample, references) for sample in samples]
    assert_scores(bleu(*to_words(samples, references)), expected)


@settings(max_examples=200)
@given(texts(2))
@example(["", ""])
@example(["a a a", "a a a", "a a", "b b a"])
def test_self_bleu_equals_nltk_with_each_sample_left_out(samples):
    expected = [nltk_bleu(text, samples[:i] + samples[i + 1 :]) for i, text in enumerate(samples)]
    assert_scores(self_bleu(*to_words(samples)), expected)


@given(texts(2), texts(1))
def test_references_serve_many_subsamples(samples, references):
    sample_words, reference_words = to_words(samples, references)
    for i, sample in enumerate(samples):
        scores = bleu(sample_words.select([i]), reference_words)
        assert_scores(scores, [nltk_bleu(sample, references)])


@given(texts(1), texts(1))
def test_bleu_equals_nltk_when_keys_are_too_wide_to_pack(samples, references):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ngrams, "_KEY_BITS", 0)
        scores = bleu(*to_words(samples, references))
    assert_scores(scores, [nltk_bleu(sample, references) for sample in samples])


@given(texts(0))
def test_distinct_shares_equal_counting_with_sets(samples):
    shares = ngrams.distinct_shares(*to_words(samples), 5)
    for order in range(1, 6):
        grams = [gram for sample in samples for gram in nltk_ngrams(sample.split(), order)]
        assert shares[order] == (len(set(grams)) / len(grams) if grams else None)


def test_a_score_without_references_is_an_error_and_never_zero():
    one, none = to_words(["a b"], [])
    with pytest.raises(CounterfoilError, match="one reference"):
        bleu(one, none)
    with pytest.raises(CounterfoilError, match="two samples"):
        self_bleu(one)


def test_ids_from_different_vocabularies_are_refused():
    with pytest.raises(ValueError, match="one call"):
        bleu(*to_words(["a"]), *to_words(["b"]))
