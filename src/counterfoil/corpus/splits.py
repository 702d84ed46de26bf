"""Seeded train, validation and test splits that keep a text's repeats on one side."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from counterfoil.corpus.texts import Corpus, fingerprints

MOST_HELD_OUT = {"test": 10_000, "valid": 5_000}


@dataclass(frozen=True)
class Splits:
    """A corpus to learn from, one to choose weights by, and one to report on."""

    train: Corpus
    valid: Corpus
    test: Corpus


def split_corpus(
    corpus: Corpus, *, seed: int = 0, valid: Corpus | None = None, test: Corpus | None = None
) -> Splits:
    """Hold out the sides that are not given. Texts keep their order within a side."""
    given = {name: side for name, side in (("test", test), ("valid", valid)) if side is not None}
    rows = split_rows(corpus, repeat_groups(corpus.texts), seed, given)
    return Splits(**given, **{name: corpus.select(own) for name, own in rows.items()})


def split_rows(
    corpus: Corpus, groups: NDArray[np.intp], seed: int = 0, given: Collection[str] = ()
) -> dict[str, NDArray[np.intp]]:
    """The rows of each side but those `given`, from the texts' `repeat_groups`.

    A side takes 5% of the distinct texts, and up to 10% of a small corpus's. With fewer than
    three distinct texts nothing is held out.
    """
    sizes, held = np.bincount(groups), {}
    share = max(len(sizes) // 20, min(len(sizes) // 10, 200), 1) if len(sizes) >= 3 else 0
    queue = _hold_out_order(corpus, groups, share, seed) if share else np.arange(len(sizes))
    for name, most in MOST_HELD_OUT.items():
        if name not in given:
            fitting = int(np.searchsorted(sizes[queue[:share]].cumsum(), most))
            held[name], queue = np.split(queue, [min(share, fitting + 1)])
    sides = {"train": queue, **dict(reversed(held.items()))}
    return {name: np.flatnonzero(np.isin(groups, chosen)) for name, chosen in sides.items()}


def repeat_groups(texts: Sequence[str]) -> NDArray[np.intp]:
    """Number the texts from 0, so that repeats, ignoring case and spacing, share a number."""
    firsts, groups = np.unique(fingerprints(texts), return_index=True, return_inverse=True)[1:]
    # In the order in which they first come, since the hashes differ from process to process.
    is_first = np.zeros(len(texts), bool)
    is_first[firsts] = True
    return np.asarray((is_first.cumsum() - 1)[firsts][groups])


def _hold_out_order(
    corpus: Corpus, groups: NDArray[np.intp], share: int, seed: int
) -> NDArray[np.intp]:
    """Shuffle the groups, and put last those that training should keep."""
    sizes = np.bincount(groups)
    order = np.random.default_rng(seed).permutation(len(sizes))
    # A much repeated text would be most of a held-out side, and of every figure measured on it.
    keep = sizes > max(share // 10, 2 * np.median(sizes))
    # A model cannot be asked for a label that it never saw, so each label's last text stays.
    for values in corpus.labels.values():
        numbers = {value: number for number, value in enumerate(set(values))}
        lasts = np.zeros(len(numbers), np.intp)
        labels = np.fromiter(map(numbers.__getitem__, values), np.intp, len(values))
        np.maximum.at(lasts, labels, np.argsort(order)[groups])
        keep[order[lasts]] = True
    return order[np.argsort(keep[order], kind="stable")]
