"""Finding a table's header, where the format does not mark one."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from counterfoil.corpus.cells import (
    LABEL_NAMES,
    TEXT_NAMES,
    Column,
    Row,
    Table,
    is_number,
    is_sentence,
    spell,
)
from counterfoil.corpus.texts import fold
from counterfoil.errors import CounterfoilError

_USUAL_NAMES = TEXT_NAMES | LABEL_NAMES | {"id", "name", "title"}
_SEARCHED_ROWS = 30


def take_header(table: Table, wanted: Sequence[str], numbered: bool) -> Table:
    """Split the header, and any title above it, from the rows. Without one, names are empty.

    `wanted` are the column names that the user gave. If the text column was `numbered`, a first
    row that could be either is data.
    """
    rows = table.rows
    position = _header_position(rows, set(map(fold, wanted)), numbered)
    if position is None:
        widths = Counter(len(row) for row in rows[:1000] if any(map(spell, row)))
        width = max(widths, key=lambda width: (widths[width], width), default=0)
        _check_width(rows, width, first=1)
        return replace(table, names=[""] * width)
    header, below = rows[position], rows[position + 1 :]
    _check_width(below, len(header), first=position + 2)
    body = [row for row in below if row != header]
    skipped = {
        "title row": sum(any(map(spell, row)) for row in rows[:position]),
        "repeated header": len(below) - len(body),
    }
    return Table(body, list(map(spell, header)), skipped=table.skipped | skipped)


def _header_position(rows: Sequence[Row], wanted: Collection[str], numbered: bool) -> int | None:
    """The row that looks most like a header, of those with only a title above them."""
    evidence: dict[int, int] = {}
    widest, after_gap = 0, False
    for position, row in enumerate(rows[:_SEARCHED_ROWS]):
        names = [fold(spell(cell)) for cell in row if spell(cell)]
        if wanted and all(name in names for name in wanted):
            return position
        if not widest and names and names == list(map(str, range(len(names)))):
            return position  # How pandas heads columns that have no names.
        # What is above may be a title if it is narrower, or is one line set apart, or if this
        # row is unmistakable.
        usual = len(_USUAL_NAMES.intersection(names))
        if len(names) > widest or usual >= 2 or (names and after_gap and (usual or position == 2)):
            below = [other for other in rows[position + 1 : position + 5000] if other != row]
            votes = (_vote(spell(cell), Column(below, index)) for index, cell in enumerate(row))
            evidence[position] = sum(votes)
        widest, after_gap = max(widest, len(names)), not names
    best = max(evidence, key=evidence.__getitem__, default=None)
    if best is None or evidence[best] > 0:
        return best
    if evidence[best] < 0 or numbered:
        return None
    best = max(position for position, votes in evidence.items() if votes == 0)
    cells = ", ".join(repr(spell(cell)[:40]) for cell in rows[best][:10])
    raise CounterfoilError(
        f"cannot tell whether row {best + 1} ({cells}) is a header. If it is, give --text-column "
        "the text column's name; if it is data, give the column's number."
    )


def _vote(cell: str, below: Column) -> int:
    """1 if a cell looks like the name of the column below it, -1 if like a value, else 0."""
    if not cell:
        return 0
    if below.holds_numbers:
        return -1 if is_number(cell) else 1
    repeats = below.holds_categories
    if repeats and fold(cell) in {fold(spell(other)) for other in below.cells}:
        return -1
    if fold(cell) in _USUAL_NAMES:
        return 1
    if is_sentence(cell) and (below.holds_sentences or not below.sample):
        return -1
    # The only value of its column that does not repeat.
    return int(repeats and min(below.sample.values()) > 2)


def _check_width(rows: Sequence[Row], width: int, first: int) -> None:
    """Refuse a row with more cells than the table: a separator has cut its text in two."""
    for number, row in enumerate(rows, first):
        if len(row) > width and any(map(spell, row[width:])):
            raise CounterfoilError(
                f"row {number} has {len(row)} cells, but the table has {width}. Put quotes round "
                "texts that hold the separator, or name the file .txt if it is one text a line."
            )
