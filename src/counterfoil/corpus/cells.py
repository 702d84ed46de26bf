"""Tables, and what their cells and columns look like."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from counterfoil.corpus.texts import fold

Row = Sequence[object]

TEXT_NAMES = frozenset(
    {"text", "sentence", "review", "comment", "message", "tweet", "content", "body", "caption"}
    | {"question", "answer", "query", "utterance"}
)
LABEL_NAMES = frozenset({"label", "class", "category", "sentiment"})

_NUMBER = re.compile(r"[-+]?\.?\d[\d.,:/ TZe+-]*")  # Dates and times too.
# Four words, a closing mark, or eight letters of a script that is written without spaces.
_SENTENCE = re.compile(r"\s\S+\s+\S+\s+\S|[.?!。？！]$|[\u0e00-\u0eff\u3000-\u9fff]{8}")


@dataclass(frozen=True)
class Table:
    """Rows of cells, which may be of any type. A row may stop short."""

    rows: Sequence[Row]
    names: Sequence[str] | None = None  # None if a header, if there is one, is among the rows.
    usual_labels: tuple[str, ...] = ()  # The label columns to use when none is named.
    skipped: dict[str, int] = field(default_factory=dict)


class Column:
    """A column's cells, and its kind as judged from a seeded sample of them."""

    def __init__(self, rows: Sequence[Row], index: int) -> None:
        self.rows, self.index = rows, index

    @cached_property
    def cells(self) -> list[object]:
        index = self.index
        return [row[index] if index < len(row) else None for row in self.rows]

    @cached_property
    def sample(self) -> Counter[str]:
        """The filled cells of up to a thousand rows."""
        rows = random.Random(0).sample(self.rows, min(len(self.rows), 1000))
        cells = (row[self.index] for row in rows if self.index < len(row))
        return Counter(filter(None, (spell(cell) for cell in cells if not is_nested(cell))))

    @property
    def holds_numbers(self) -> bool:
        return bool(self.sample) and all(map(is_number, self.sample))

    @property
    def holds_sentences(self) -> bool:
        return 3 * sum(map(is_sentence, self.sample)) >= len(self.sample) > 0

    @property
    def holds_categories(self) -> bool:
        """Whether it is a small set of repeated values."""
        return 0 < len(set(map(fold, self.sample))) <= min(self.sample.total() / 2, 100)


def spell(cell: object) -> str:
    """A cell as a spreadsheet would show it. A missing value is empty, but `NA` is a word."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if str(cell) in {"None", "nan", "<NA>", "NaT"} else str(cell)


def is_nested(cell: object) -> bool:
    """Whether a cell holds a list, an object or bytes."""
    return hasattr(cell, "__len__") and not isinstance(cell, str)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE.search(text))
