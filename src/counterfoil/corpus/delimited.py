"""CSV and TSV text to rows."""

import csv
import io
import re
from collections import Counter

from counterfoil.corpus.cells import TEXT_NAMES
from counterfoil.corpus.limits import MOST, check_limit
from counterfoil.corpus.texts import fold
from counterfoil.errors import CounterfoilError

_QUOTED_CELL = re.compile(r'"(?<![^\t\n]")((?:[^"]++|"")*+)"(?![^\t\n])')


def read_delimited(text: str, usual_separator: str) -> list[tuple[str, ...]]:
    """The rows of a table. A quote that does not close is an error in CSV and text in TSV."""
    csv.field_size_limit(MOST["bytes"])  # A cell may be a whole document, to be cut later.
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _separator(text, usual_separator)
    check_limit(text.count(separator), "cells", "the table")
    lines = text.removesuffix("\n").split("\n") if separator == "\t" else []
    if lines and not _is_quoted(text, lines):
        return [tuple(line.split("\t")) for line in lines]
    spaced = separator != "\t"  # People type a space after a comma.
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=spaced, strict=True
    )
    rows: list[tuple[str, ...]] = []
    try:
        rows.extend(map(tuple, reader))  # The garbage collector revisits lists, but not tuples.
    except csv.Error as error:
        line = 1 + len(rows) + sum(cell.count("\n") for row in rows for cell in row)
        raise CounterfoilError(
            f"a quotation mark on line {line} does not enclose a whole cell ({error}). Put the "
            "cell in quotes and double the marks inside it, or name the file .txt if it is one "
            "text a line."
        ) from None
    return rows


def _separator(text: str, usual: str) -> str:
    """The suffix's own separator, unless another makes a clearly more regular table."""
    lines = [line + "\n" for line in text[:200_000].split("\n")[:1000] if line.strip()]

    def regularity(separator: str) -> tuple[float, float]:
        """The share of rows with the usual width, from the first such row on and overall."""
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = [len(row) for row in rows]
        width, count = max(Counter(widths).items(), key=lambda item: item[::-1], default=(1, 0))
        if width == 1:
            return 0, 0
        return count / (len(widths) - widths.index(width)), count / len(widths)

    if usual == "\t" and ("\t" in text or not re.search(r"[,;]\S", text)):
        return usual
    best = max("\t;,", key=regularity)  # Of equals, the one least likely to be part of a text.
    if regularity(best)[0] >= 0.8:
        return best
    # Under a lone heading, commas belong to the text.
    return "\t" if any(fold(line).strip('"') in TEXT_NAMES for line in lines[:2]) else usual


def _is_quoted(text: str, lines: list[str]) -> bool:
    """Whether a TSV's quotation marks are a CSV writer's, and so no part of the text."""
    cells = _QUOTED_CELL.findall(text)
    inside = "".join(cells)
    if not cells or text.count('"') != 2 * len(cells) + inside.count('"'):
        return False  # A writer leaves no mark outside a quoted cell.
    breaks = inside.count("\n")
    filled = [line for line in lines if line.strip()]
    if breaks and "\t" in text and len({line.count("\t") for line in filled}) == 1:
        return False  # Every line is a whole row, so two stray marks have paired up.
    # A writer quotes every row, or only the cells that need it. Excel adds all that hold a comma,
    # and a lone column may have been written with semicolons for separators.
    marks = [m for m in ("," if "\t" in text else ",;") if text.count(m) == inside.count(m)]
    special = re.compile('["\t\n' + "".join(marks) + "]")
    needed = all(not cell or special.search(cell) for cell in cells)
    return needed or len(cells) >= len(filled) - breaks - 1
