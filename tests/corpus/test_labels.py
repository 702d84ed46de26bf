import pytest

from counterfoil import CounterfoilError
from counterfoil.corpus.labels import LabelSet
from counterfoil.corpus.texts import Corpus

CORPUS = Corpus(["a", "b", "c"], {"mood": ["sad", None, "old"], "age": ["old", "new", "new"]})
LABELS = LabelSet.of(CORPUS)


def test_labels_are_numbered_across_columns():
    assert LABELS.encode(CORPUS).tolist() == [[2, 4], [0, 3], [1, 3]]


def test_a_label_is_found_by_value_or_by_column():
    assert LABELS.parse(["SAD"]).tolist() == [2, 0]
    assert LABELS.parse(["age=old", "mood=old"]).tolist() == [1, 4]


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["old"], "several columns"), (["glad"], "mood=sad"), (["new", "age=old"], "only one")],
)
def test_an_unclear_label_is_refused(labels, message):
    with pytest.raises(CounterfoilError, match=message):
        LABELS.parse(labels)
