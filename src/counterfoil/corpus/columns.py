"""Choosing a table's text and label columns."""

import re
from collections.abc import Sequence

from counterfoil.corpus.cells import LABEL_NAMES, TEXT_NAMES, Column, Table, is_nested, spell
from counterfoil.corpus.headers import take_header
from counterfoil.corpus.limits import MOST
from counterfoil.corpus.texts import Corpus, Origin, fold
from counterfoil.errors import CounterfoilError

NO_LABELS = "none"


def read_table(
    table: Table, origin: Origin, text_column: str | None, label_columns: Sequence[str]
) -> Corpus:
    """One text a row, blank ones included. Columns are given by name or by number from 1."""
    asked = [choice for choice in label_columns if choice.lower() != NO_LABELS]
    if table.names is None:
        wanted = [choice for choice in (text_column, *asked) if choice and not choice.isdecimal()]
        table = take_header(table, wanted, numbered=(text_column or "").isdecimal())
    if not table.rows or not table.names:
        return Corpus([], sources=(origin,))
    columns = _Columns(table.names, table)
    labels = [columns.find(choice, "--label-column") for choice in asked]
    text = columns.find(text_column, "--text-column") if text_column else columns.text(labels)
    if text in labels:
        raise CounterfoilError(f"column {columns.title(text)} cannot be both text and label.")
    notes = [] if any(table.names) else ["no header"]
    if not label_columns:
        labels = [columns.find(name, "") for name in table.usual_labels] or columns.label(text)
        if labels:
            notes.append(f"--label-column {NO_LABELS} leaves the labels out")
    values: dict[str, list[str | None]] = {}
    for index in labels:
        unnamed = "label" if len(labels) == 1 else str(index + 1)
        name = table.names[index].strip().lower() or unnamed
        values[name] = [value or None for value in columns.read(index)]
    described = Origin(
        origin.name,
        origin.format,
        text_column=columns.title(text),
        label_columns=tuple(map(columns.title, labels)),
        skipped=table.skipped,
        notes=tuple(notes),
    )
    return Corpus(columns.read(text), values, (described,))


def _holds_classes(column: Column) -> bool:
    """Whether it is a few repeated values that are not measurements, as fractions would be."""
    fractions = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", value) for value in column.sample)
    return column.holds_categories and not fractions


class _Columns:
    """The columns of a table, numbered from 0."""

    def __init__(self, names: Sequence[str], table: Table) -> None:
        self.names = [name.strip() for name in names]
        self.keys = list(map(fold, names))
        self.columns = [Column(table.rows, index) for index in range(len(names))]

    def title(self, index: int) -> str:
        return self.names[index] or str(index + 1)

    def read(self, index: int) -> list[str]:
        """A column's cells as text. Strings stay as they are, unless blank."""
        cells = self.columns[index].cells
        if set(map(type, cells)) != {str} and any(map(is_nested, cells)):
            raise self._error(f"column {self.title(index)} holds lists or objects. Choose another")
        return [cell if isinstance(cell, str) and cell.strip() else spell(cell) for cell in cells]

    def find(self, choice: str, option: str) -> int:
        """The column of this name, or else of this number."""
        named = [index for index, key in enumerate(self.keys) if key == fold(choice)]
        if len(named) > 1:
            raise self._error(f"several columns are called {choice}. Give {option} a number")
        # Where pandas has numbered the columns from 0, a number still counts from 1.
        if choice.isdecimal() and 1 <= int(choice) <= len(self.keys):
            return int(choice) - 1
        if not named:
            raise self._error(f"there is no column {choice}. Give {option} a name or a number")
        return named[0]

    def text(self, labels: Sequence[int]) -> int:
        """The one column that passes the strongest test of being the text which any passes."""
        keys, columns = self.keys, self.columns
        free = [i for i, key in enumerate(keys) if i not in labels and key not in LABEL_NAMES]
        wordy = [i for i in free if columns[i].sample and not columns[i].holds_numbers]
        varied = [i for i in wordy if not columns[i].holds_categories]
        found = (
            [i for i in free if keys[i] == "text"]
            or [i for i in varied if keys[i] in TEXT_NAMES]
            or [i for i in varied if columns[i].holds_sentences]
            or [i for i in wordy if columns[i].holds_sentences or keys[i] in TEXT_NAMES]
            or varied
            or (free if len(keys) == 1 else [])
        )
        if len(found) != 1:
            raise self._error("cannot tell which column is the text. Name it with --text-column")
        return found[0]

    def label(self, text: int) -> list[int]:
        """The label column, if exactly one column is plainly that."""
        others = [i for i, column in enumerate(self.columns) if i != text and column.sample]
        if any(self.names):
            found = [i for i in others if self.keys[i] in LABEL_NAMES]
        else:
            found = [i for i in others if len(others) == 1 and _holds_classes(self.columns[i])]
        if len(found) != 1 or len(set(map(str, self.columns[found[0]].cells))) > MOST["labels"]:
            return []
        return found

    def _error(self, problem: str) -> CounterfoilError:
        """A problem, followed by the columns with an example of each."""
        lines = [f"{problem}. The columns are:"]
        for index, column in enumerate(self.columns[:50]):
            example = next(iter(column.sample), "")[:50]
            lines.append(f"  {index + 1}  {self.names[index] or '(no name)'}: {example!r}")
        return CounterfoilError("\n".join(lines))
