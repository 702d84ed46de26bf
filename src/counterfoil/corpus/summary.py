"""The figures that `counterfoil corpus` shows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from counterfoil.corpus.splits import repeat_groups, split_rows
from counterfoil.corpus.texts import Corpus


def summarise(corpus: Corpus) -> dict[str, Any]:
    """Sources, repeats, lengths, label counts and split sizes of a corpus that is not empty."""
    groups = repeat_groups(corpus.texts)
    distinct = int(groups.max()) + 1
    return {
        "sources": [asdict(origin) for origin in corpus.sources],
        "texts": len(corpus),
        "distinct": distinct,
        "repeats": len(corpus) - distinct,
        "words": _spread(map(len, map(str.split, corpus.texts))),
        "characters": _spread(map(len, corpus.texts)),
        "labels": {
            name: dict(Counter(filter(None, values)).most_common())
            for name, values in corpus.labels.items()
        },
        "unlabelled": {name: values.count(None) for name, values in corpus.labels.items()},
        "splits": {name: len(rows) for name, rows in split_rows(corpus, groups).items()},
    }


def _spread(lengths: Iterable[int]) -> dict[str, float]:
    array = np.fromiter(lengths, np.int32)
    return {
        "shortest": int(array.min()),
        "median": float(np.median(array)),
        "mean": float(array.mean()),
        "longest": int(array.max()),
    }
