import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterfoil.corpus.tokenisers import Tokeniser
from counterfoil.networks.batch import Batch
from counterfoil.networks.leanings import Leanings
from counterfoil.networks.spelling import character_ngrams


@given(st.lists(st.text("ab 猫😀", max_size=8), min_size=1, max_size=6))
def test_hashed_ngrams_stand_one_for_one_for_the_substrings(texts):
    grams, offsets = character_ngrams(texts, 4, 40)
    plain = [
        [
            f" {t} "[at : at + n]
            for at in range(len(t) + 2)
            for n in (2, 3, 4)
            if at + n <= len(t) + 2
        ]
        for t in texts
    ]
    assert np.diff(offsets).tolist() == list(map(len, plain))
    pairs = set(zip(grams.tolist(), (gram for own in plain for gram in own), strict=True))
    assert max(Counter(side for pair in pairs for side in pair).values()) == 1


def test_a_word_speaks_against_a_label_unless_its_context_turns_it():
    texts = ["so kind", "so kind", "so kind", "not kind", "so rude"] * 20
    tokeniser, labels = Tokeniser.learn(texts, "folded"), np.array([[1], [1], [1], [2], [2]] * 20)
    leanings = Leanings(tokeniser.size)
    leanings.count(tokeniser.encode(texts, labels))
    asked = Batch.of(tokeniser.encode(["not kind", "rude kind", "odd odd"]), "cpu")
    alone = math.log((60 / 0.6 + 2) / (20 / 0.4 + 2))
    assert leanings.against(asked, 2, 0).flatten().tolist() == pytest.approx(
        [0] * 4 + [alone] + [0] * 4
    )
