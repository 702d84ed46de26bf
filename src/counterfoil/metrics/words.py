"""Texts as arrays of word ids, which is what every metric takes."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import ArrayLike, NDArray

from counterfoil.errors import CounterfoilError
from counterfoil.metrics.protocols import PROTOCOLS

_LONGEST_REMEMBERED_CHUNK = 20  # Longer ones, such as Chinese sentences, seldom come again.


@dataclass(frozen=True, eq=False)
class Words:
    """Several texts as word ids. Text `i` is `ids[offsets[i] : offsets[i + 1]]`."""

    ids: NDArray[np.int32]  # [words]
    offsets: NDArray[np.int64]  # [texts + 1]
    vocabulary: list[str]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        """The number of words in each text."""
        return np.diff(self.offsets)

    def select(self, indices: ArrayLike) -> "Words":
        """The texts at these indices, or where this mask is true."""
        chosen = np.asarray(indices)
        chosen = chosen if chosen.size else chosen.astype(np.int64)
        lengths = self.lengths[chosen]
        offsets = _offsets(lengths)
        shifts = np.repeat(self.offsets[:-1][chosen] - offsets[:-1], lengths)
        return Words(self.ids[np.arange(offsets[-1]) + shifts], offsets, self.vocabulary)

    def sentence_keys(self) -> NDArray[np.uint64]:
        """A 64-bit hash of each text's words, comparable within one vocabulary."""
        places = np.arange(1, len(self.ids) + 1) - np.repeat(self.offsets[:-1], self.lengths)
        mixed = (places << 32 | self.ids).view(np.uint64)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's.
            mixed ^= mixed >> np.uint64(29)
            mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(31)
        sums = np.zeros(len(mixed) + 1, np.uint64)
        np.cumsum(mixed, out=sums[1:])
        return np.diff(sums[self.offsets])


def to_words(*groups: Sequence[str], protocol: str = "default") -> list[Words]:
    """Tokenise each group of texts, over one shared vocabulary."""
    if protocol not in PROTOCOLS:
        raise CounterfoilError(f"There is no protocol {protocol!r}. Use {' or '.join(PROTOCOLS)}.")
    chunks, words = PROTOCOLS[protocol]
    known = _PackedChunks(words)
    pack = known.__getitem__
    arrays = []
    for texts in groups:
        packed = [b"".join(map(pack, chunks(text))) for text in texts]
        ids = np.frombuffer(b"".join(packed), np.int32)
        lengths = np.fromiter(map(len, packed), np.int64, len(packed)) // ids.itemsize
        arrays.append((ids, _offsets(lengths)))
    vocabulary = list(known.ids)
    return [Words(ids, offsets, vocabulary) for ids, offsets in arrays]


class _PackedChunks(dict[str, bytes]):
    """Each chunk's word ids as bytes, so that a text's ids are one `join` of look-ups."""

    def __init__(self, words: Callable[[str], list[str]]) -> None:
        self.words = words
        self.ids: dict[str, int] = defaultdict(count().__next__)

    def __missing__(self, chunk: str) -> bytes:
        packed = array("i", map(self.ids.__getitem__, self.words(chunk))).tobytes()
        if len(chunk) <= _LONGEST_REMEMBERED_CHUNK:
            self[chunk] = packed
        return packed


def _offsets(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths)])
