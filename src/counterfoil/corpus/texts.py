"""Texts with their labels, and a record of where they came from."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from counterfoil import notebook
from counterfoil.corpus.spool import chosen
from counterfoil.errors import CounterfoilError


@dataclass(frozen=True)
class Origin:
    """What one file, or other source, gave."""

    name: str
    format: str
    rows: int = 0  # Lines or rows that gave a text.
    texts: int = 0  # Differs from `rows` where prose was cut into sentences.
    text_column: str | None = None
    label_columns: tuple[str, ...] = ()
    skipped: dict[str, int] = field(default_factory=dict)  # Kind of thing -> how many.
    notes: tuple[str, ...] = ()  # What was decided on the user's behalf.

    def describe(self) -> str:
        """One line for a person."""
        parts = [self.format, counted(self.rows, "row" if self.text_column else "text")]
        if self.texts != self.rows:
            cut = counted(self.rows, "row" if self.text_column else "line")
            parts[1] = f"{cut} cut into {counted(self.texts, 'sentence')}"
        if self.text_column:
            parts.append(f"text in column {self.text_column}")
        if self.label_columns:
            parts.append(f"labels in column {' and '.join(self.label_columns)}")
        skipped = [f"skipped {counted(count, kind)}" for kind, count in self.skipped.items()]
        return "; ".join([f"{self.name}: {', '.join(parts)}", *skipped, *self.notes])


@dataclass(frozen=True, repr=False)
class Corpus:
    """Texts, and for each label column one value a text (None where a text has none)."""

    texts: Sequence[str]  # A list, unless they are too many for memory.
    labels: dict[str, list[str | None]] = field(default_factory=dict)
    sources: tuple[Origin, ...] = ()

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return f"<Corpus of {counted(len(self), 'text')}, label columns {list(self.labels)}>"

    def _repr_html_(self) -> str:
        read = [("read", line) for line in self.describe().splitlines()]
        first = [(str(number), text[:300]) for number, text in enumerate(self.texts[:5], 1)]
        return notebook.table([*read, *first])

    def select(self, indices: Iterable[int]) -> "Corpus":
        """The texts at these positions, with their labels."""
        rows = indices if isinstance(indices, np.ndarray) else np.fromiter(indices, np.intp)
        labels = {name: np.array(own, object)[rows].tolist() for name, own in self.labels.items()}
        return Corpus(chosen(self.texts, rows), labels, self.sources)

    def describe(self, most: int = 5) -> str:
        """What was read and skipped: a line a source, for the first `most` of them."""
        lines = [origin.describe() for origin in self.sources[:most]]
        if len(self.sources) > most:
            skipped = sum(sum(origin.skipped.values()) for origin in self.sources[most:])
            more = counted(len(self.sources) - most, "more source")
            lines.append(f"and {more} with {counted(skipped, 'skipped item')}")
        if [origin.texts for origin in self.sources] != [len(self)]:
            lines.append(f"{counted(len(self), 'text')} in all")
        return "\n".join(lines)


def fold(text: str) -> str:
    """A key that is equal for texts which differ only in case, spacing or accent encoding."""
    return "".join(unicodedata.normalize("NFC", text).casefold().split())


def fingerprints(texts: Sequence[str]) -> NDArray[np.int64]:
    """A 64-bit hash of each text's `fold`, which holds within this process only."""
    return np.fromiter(map(hash, map(fold, texts)), np.int64, len(texts))


def listed_texts(texts: Iterable[str]) -> list[str]:
    """A caller's texts, checked."""
    if isinstance(texts, str):
        raise CounterfoilError("give a list of texts, not one string")
    texts = list(texts)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str) or has_half_characters(text):
            raise CounterfoilError(f"text {number} is not valid text: {text!a:.80}")
    return texts


def has_half_characters(text: str) -> bool:
    """Whether it holds a lone surrogate, which no encoding can write out."""
    return not text.isascii() and bool(re.search("[\ud800-\udfff]", text))


def counted(count: int, noun: str) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
