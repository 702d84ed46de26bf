"""The figures that `counterfoil corpus` shows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from counterfoil.corpus.splits import split_corpus
from counterfoil.corpus.texts import Corpus, fingerprints


def summarise(corpus: Corpus) -> dict[str, Any]:
    """Sources, repeats, lengths, label counts and split sizes of a corpus that is not empty."""
    distinct = len(np.unique(fingerprints(corpus.texts)))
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
        "splits": {name: len(side) for name, side in vars(split_corpus(corpus)).items()},
    }


def _spread(lengths: Iterable[int]) -> dict[str, float]:
    array = np.fromiter(lengths, np.int32)
    return {
        "shortest": int(array.min()),
        "median": float(np.median(array)),
        "mean": float(array.mean()),
        "longest": int(array.max()),
    }
