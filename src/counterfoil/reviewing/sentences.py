"""Texts beside their word ids, all in one vocabulary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from counterfoil.metrics.copies import Keys, is_repeat
from counterfoil.metrics.words import Words, to_words

_BATCH = 20_000


@dataclass(frozen=True, eq=False)
class Sentences:
    """Texts as they were written, and as word ids."""

    texts: list[str]
    words: Words

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, part: slice) -> "Sentences":
        return self.select(np.arange(len(self))[part])

    def select(self, rows: ArrayLike) -> "Sentences":
        """The sentences at these indices."""
        return Sentences([self.texts[row] for row in np.asarray(rows)], self.words.select(rows))

    @cached_property
    def keys(self) -> Keys:
        """A hash of each sentence's words."""
        return self.words.sentence_keys()

    def distinct(self) -> "Sentences":
        """Without the repeats."""
        return self.select(np.flatnonzero(~is_repeat(self.keys)))

    def plain(self) -> list[str]:
        """Each text as its words with spaces between, so that case and spacing decide nothing."""
        vocabulary, ends = self.words.vocabulary, self.words.offsets.tolist()
        spelled = [vocabulary[word] for word in self.words.ids.tolist()]
        return [" ".join(spelled[start:end]) for start, end in pairwise(ends)]


class Lexicon:
    """A review's one vocabulary, which grows to hold whatever it is given."""

    def __init__(self) -> None:
        self._vocabulary: list[str] = []
        self._ids: dict[str, int] = {}

    def encode(self, texts: Sequence[str]) -> Sentences:
        (words,) = to_words(texts)
        for word in words.vocabulary:
            if word not in self._ids:
                self._ids[word] = len(self._vocabulary)
                self._vocabulary.append(word)
        ids = np.array([self._ids[word] for word in words.vocabulary], np.int32)
        return Sentences(list(texts), Words(ids[words.ids], words.offsets, self._vocabulary))

    def batches(self, texts: Sequence[str]) -> Iterator[Sentences]:
        """Encode any number of texts in bounded memory."""
        for start in range(0, len(texts), _BATCH):
            yield self.encode(texts[start : start + _BATCH])
