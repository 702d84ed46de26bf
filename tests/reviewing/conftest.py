import random
from itertools import accumulate

import pytest

_WEIGHTS = list(accumulate(1 / rank for rank in range(1, 151)))


@pytest.fixture(scope="session")
def write():
    """Sentences of a made-up language, with two topics, a word order and Zipf's law."""

    def sentence(chance, topics):
        topic = chance.choice(topics)
        ranks = chance.choices(range(150), cum_weights=_WEIGHTS, k=chance.randint(5, 16))
        kinds = ["the", topic, "does", topic + "ly"]
        return " ".join(f"{kinds[place % 4]}{rank}" for place, rank in enumerate(ranks)) + " ."

    def write(count, seed, topics=("sea", "town")):
        chance = random.Random(seed)
        return [sentence(chance, topics) for _ in range(count)]

    return write


@pytest.fixture(scope="module", autouse=True)
def _fewer_samples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("counterfoil.reviewing.subjects.SAMPLES_OF_A_RUN", 1200)
        yield
