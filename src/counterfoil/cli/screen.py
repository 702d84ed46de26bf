"""Results on standard output and messages on standard error, with users' text kept as text."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import chain

_LINE_BREAKS = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    """Spell out the control characters that a terminal would obey."""
    return _CONTROLS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def print_lines(texts: Iterable[str]) -> None:
    """Print one text a line. A line break within a text becomes a space."""
    lines = "".join(
        f"{text if text.isprintable() else _LINE_BREAKS.sub(' ', text)}\n" for text in texts
    )
    sys.stdout.write(harmless(lines) if sys.stdout.isatty() else lines)
    sys.stdout.flush()


def print_json(result: object) -> None:
    """Print one JSON object."""
    print(json.dumps(result, indent=2, allow_nan=False))


def print_json_list(key: str, items: Iterable[object], **others: object) -> None:
    """Print one JSON object, whose list under `key` is written as it comes."""
    opening = json.dumps({**others, key: []}).removesuffix("]}")
    for item in items:
        sys.stdout.write(f"{opening or ','}\n  {json.dumps(item, allow_nan=False)}")
        opening = ""
    print(f"{opening}\n]}}")


def print_texts(key: str, parts: Iterable[Iterable[str]], as_json: bool) -> None:
    """Print texts as they come: one a line, or as JSON under `key`."""
    if as_json:
        print_json_list(key, chain.from_iterable(parts))
    else:
        for texts in parts:
            print_lines(texts)


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Print aligned columns."""
    from rich.console import Console
    from rich.table import Column, Table

    cells = [[harmless(str(cell)) for cell in row] for row in rows]
    names = header or [""] * len(cells[0])
    columns = (Column(harmless(name), overflow="fold") for name in names)
    table = Table(*columns, box=None, show_header=bool(header), pad_edge=False)
    for row in cells:
        table.add_row(*row)
    width = None if sys.stdout.isatty() else 160
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip(" ") for line in captured.get().splitlines()))


def say(message: str) -> None:
    """Tell the user something that is not the result."""
    print(harmless(message), file=sys.stderr, flush=True)
