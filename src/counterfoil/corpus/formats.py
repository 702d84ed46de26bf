"""Each format's bytes, and Python's own collections, to a table or a plain list of texts."""

import io
import json
import re
import zipfile
from collections.abc import Iterable, Mapping
from itertools import accumulate, chain
from typing import Any

from counterfoil.corpus.cells import TEXT_NAMES, Table, is_nested, spell
from counterfoil.corpus.delimited import read_delimited
from counterfoil.corpus.files import decode
from counterfoil.corpus.limits import check_limit
from counterfoil.corpus.texts import fold
from counterfoil.errors import CounterfoilError

Content = Table | list[str]

PLAIN = "plain text"
FORMATS = {
    ".txt": PLAIN,
    ".csv": "CSV",
    ".tsv": "TSV",
    ".json": "JSON",
    ".jsonl": "JSON Lines",
    ".ndjson": "JSON Lines",
    ".parquet": "Parquet",
    ".xlsx": "workbook",
}
_FENCED = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)
_NEXT_VALUE = re.compile(r"\S")


def parse(data: bytes, format: str, encoding: str | None) -> Content:
    """The contents of a file in one of `FORMATS`."""
    if format == "Parquet":
        return _parquet(data)
    if format == "workbook":
        return _workbook(data)
    text = decode(data, encoding)
    if format == PLAIN:
        return text.removesuffix("\n").split("\n") if text else []
    if fenced := _FENCED.fullmatch(text):  # As copied from a chat or a README.
        text = fenced[1]
    if format in {"CSV", "TSV"}:
        return Table(read_delimited(text, "," if format == "CSV" else "\t"))
    return _json(text, lines=format == "JSON Lines")


def from_items(items: list[Any]) -> Content:
    """A list of texts, of records or of rows."""
    if not any(map(is_nested, items)):
        return list(map(spell, items))
    if all(isinstance(item, list | tuple) for item in items):
        return Table(items)
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise CounterfoilError(
                f"item {number} is unlike the others. Make them all texts, or all objects."
            )
    keys = list(dict.fromkeys(chain.from_iterable(items)))
    check_limit(len(keys) * len(items), "cells", "the table")
    return Table([tuple(map(item.get, keys)) for item in items], list(map(str, keys)))


def from_columns(names: Iterable[object], columns: Iterable[Iterable[object]]) -> Table:
    """A table from its named columns."""
    try:
        return Table(list(zip(*columns, strict=True)), list(map(str, names)))
    except ValueError:
        raise CounterfoilError("the columns differ in length. Give each a value a row.") from None


def _json(text: str, lines: bool) -> Content:
    """JSON and JSON Lines, which are often saved under each other's suffix."""
    values, position, decoder = [], 0, json.JSONDecoder()
    try:
        while start := _NEXT_VALUE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise CounterfoilError(f"not valid JSON ({error}). Correct it there.") from None
    if len(values) == 1 and isinstance(values[0], dict) and not lines:
        return _json_object(values[0])
    return from_items(values[0] if len(values) == 1 and isinstance(values[0], list) else values)


def _json_object(document: dict[str, Any]) -> Content:
    """One record, SQuAD's questions, a wrapped list of records, or columns."""
    if any(fold(key) in TEXT_NAMES and isinstance(value, str) for key, value in document.items()):
        return from_items([document])
    try:
        paragraphs = [part for article in document["data"] for part in article["paragraphs"]]
        return from_items([{"question": qa["question"]} for p in paragraphs for qa in p["qas"]])
    except (KeyError, TypeError):
        pass  # Not SQuAD.
    lists = [value for value in document.values() if isinstance(value, list)]
    if len(lists) == 1:
        return from_items(lists[0])
    if len(lists) == len(document) and not any(map(is_nested, chain.from_iterable(lists))):
        return from_columns(document, lists)
    if all(isinstance(value, Mapping) for value in document.values()):
        keys = list(chain.from_iterable(document.values()))
        if all(map(str.isdigit, keys)):  # As pandas writes: column -> row number -> cell.
            rows = list(dict.fromkeys(keys))
            return from_columns(document, (map(cells.get, rows) for cells in document.values()))
        return from_items(list(document.values()))
    raise CounterfoilError(
        f"no one list of texts among the keys {', '.join(list(document)[:20])}. "
        "Save a list of texts, or of objects that each hold a text."
    )


def _parquet(data: bytes) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        about = file.metadata
        size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_limit(size, "bytes", "the decompressed file")
        check_limit(about.num_rows, "lines", "the table")
        check_limit(about.num_rows * about.num_columns, "cells", "the table")
        # A value that repeats is stored once, so the stated size can be far too small.
        for size in accumulate(batch.nbytes for batch in file.iter_batches(1024)):
            check_limit(size, "bytes", "the decompressed file")
        table = file.read()
        columns = [
            [()] * len(column) if pyarrow.types.is_nested(column.type) else column.to_pylist()
            for column in table.columns
        ]
    except (pyarrow.ArrowException, OSError, OverflowError, ValueError) as error:
        raise CounterfoilError(f"not a readable Parquet file ({error}). Save it again.") from None
    return from_columns(table.column_names, columns)


def _workbook(data: bytes) -> Table:
    """The fullest sheet."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_limit(size, "bytes", "the decompressed file")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        ]
    except (zipfile.BadZipFile, NotImplementedError, CalamineError) as error:
        raise CounterfoilError(f"not a readable workbook ({error}). Save it again.") from None
    for last_row, last_column in filter(None, (sheet.end for sheet in sheets)):
        remedy = "Clear the cells that lie far from the rest"
        check_limit((last_row + 1) * (last_column + 1), "cells", "a sheet", remedy)
    filled = [sheet.to_python(skip_empty_area=False) for sheet in sheets if sheet.height]
    rows = max(filled, key=lambda rows: sum(len(row) - row.count("") for row in rows), default=[])
    return Table(rows, skipped={"smaller sheet": max(len(filled) - 1, 0)})
