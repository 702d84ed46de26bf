import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.tokenize import NLTKWordTokenizer

from counterfoil.errors import CounterfoilError
from counterfoil.metrics.words import to_words


def spelled(words):
    texts = zip(words.offsets[:-1], words.offsets[1:], strict=True)
    return [[words.vocabulary[word] for word in words.ids[start:end]] for start, end in texts]


def tokenise(texts, protocol="default"):
    return spelled(*to_words(texts, protocol=protocol))


@pytest.mark.parametrize(
    "spellings",
    [
        ["I don't.", "i do n't .", "I DO N’T.", "i don 't .", "i don ' t .", "I don’t."],
        ["can't, won't", "ca n't , wo n't", "can ' t , won ' t"],
        ["It's Jo's", "it 's jo 's", "it ' s jo ' s"],
        ['"Go," he said', "`` go , '' he said", "“Go,” he said", '" go , " he said'],
        ["cannot (gonna)", "can not -LRB- gon na -RRB-"],
        ["1,600 long-lasting", "1 , 600 long - lasting"],
        ["so…—yes", "so ... -- yes", "so . . . - - yes"],
        ["Straße café", "STRASSE CAFE\u0301"],
        ["ΟΔΟΣ İzmir", "οδος izmir"],
        ["疾风知劲草。", "疾 风 知 劲 草 。", "疾风\t知\u3000劲草。"],
    ],
)
def test_case_and_tokenisation_never_separate_spellings(spellings):
    first, *others = tokenise(spellings)
    assert len(first) > 1
    assert others == [first] * len(others)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A dog's bed.", "a dog ' s bed ."),
        ("我用iPhone15拍照", "我 用 iphone15 拍 照"),
        ("ねこがスキ", "ね こ が ス キ"),
        ("हिन्दी भाषा।", "हिन्दी भाषा ।"),
        ("مَرْحَبًا، بك", "مَرْحَبًا ، بك"),
        ("안녕 하세요!", "안녕 하세요 !"),
        ("น้ำดี", "น้ ำ ดี"),
        ("ok❤️ok", "ok ❤️ ok"),
        ("$ _num_ <eos>", "$ _num_ < eos >"),
        (" \t", ""),
    ],
)
def test_words_in_many_scripts(text, expected):
    assert tokenise([text]) == [expected.split()]


@given(st.lists(st.text()))
def test_tokenising_again_or_decomposing_changes_nothing(texts):
    words = tokenise(texts)
    assert tokenise([" ".join(text) for text in words]) == words
    assert tokenise([unicodedata.normalize("NFD", text) for text in texts]) == words


def test_texygen_protocol_is_nltks_tokeniser():
    texts = [
        "A man's dog can't, won't and cannot sit.",
        'The "big" boys\' toys (two) cost $3.88, or 3,36; really?!',
        "a black-and-white photo -- at 10:30... of r&b and/or jazz",
        'she said: "they\'re gonna go."',
        "mr. smith of the u.s. is n't here .",
    ]
    expected = [NLTKWordTokenizer().tokenize(text.lower()) for text in texts]
    assert tokenise(texts, "texygen") == expected


def test_texygen_protocol_ends_sentences_within_a_line():
    assert tokenise(["A cat. A dog."], "texygen") == [["a", "cat", ".", "a", "dog", "."]]


def test_an_unknown_protocol_lists_the_known_ones():
    with pytest.raises(CounterfoilError, match="default or texygen"):
        to_words(["a"], protocol="moses")


short_texts = st.lists(st.lists(st.sampled_from("abc"), max_size=4).map(" ".join), max_size=20)


@given(short_texts, short_texts)
def test_keys_are_equal_exactly_for_equal_texts_across_groups(first, second):
    keys = np.concatenate([words.sentence_keys() for words in to_words(first, second)])
    texts = np.array(first + second, dtype=str)
    assert np.array_equal(keys[:, None] == keys, texts[:, None] == texts)


@pytest.mark.parametrize(
    ("indices", "expected"),
    [
        ([2, 1, 2], [["c"], [], ["c"]]),
        ([-3], [["a", "b"]]),
        ([True, False, True], [["a", "b"], ["c"]]),
        ([], []),
    ],
)
def test_select(indices, expected):
    (words,) = to_words(["a b", "", "c"])
    assert spelled(words.select(indices)) == expected
