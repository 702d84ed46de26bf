import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from counterfoil.corpus.batches import Sequences, length_batches


@given(st.lists(st.integers(1, 3000), min_size=1), st.integers(1, 9), st.integers(0, 9))
def test_batches_hold_every_row_once(lengths, size, seed):
    lengths = np.array(lengths)
    batches = length_batches(lengths, size, np.random.default_rng(seed))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert max(map(len, batches)) <= size
    assert len(batches) == len(length_batches(lengths, size))


def test_one_long_text_does_not_pad_the_rest():
    lengths = np.array([10] * 5000 + [2000])
    cells = [len(rows) * lengths[rows].max() for rows in length_batches(lengths, 64)]
    assert sum(cells) < 1.1 * lengths.sum()


def test_select_cuts_and_pads():
    texts = Sequences(np.array([1, 2, 3, 0, 4, 0]), np.array([4, 2]), np.array([[7], [8]]))
    chosen = texts.select(np.array([1, 0]), limit=3)
    assert chosen.padded().tolist() == [[4, 0, 0], [1, 2, 3]]
    assert chosen.labels.tolist() == [[8], [7]]
