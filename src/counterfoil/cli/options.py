"""Options that several commands share."""

from typing import Annotated

from typer import Argument, Option

AsJson = Annotated[bool, Option("--json", help="Print one JSON object instead of a table.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Seed of every random choice.")]

_READING = "Reading files"
Sources = Annotated[
    list[str],
    Argument(
        metavar="CORPUS...",
        help="A file, a folder, - for standard input, LABEL=FILE, or the built-in sotu.",
    ),
]
TextColumn = Annotated[
    str | None,
    Option(help="A table's text column: a name, or a number from 1.", rich_help_panel=_READING),
]
LabelColumns = Annotated[
    list[str] | None,
    Option("--label-column", help="A table's label column. Repeatable.", rich_help_panel=_READING),
]
SplitSentences = Annotated[
    bool,
    Option("--split-sentences", help="Cut prose into sentences.", rich_help_panel=_READING),
]
Encoding = Annotated[
    str | None,
    Option(help="The files' encoding, if not UTF-8: windows-1252, say.", rich_help_panel=_READING),
]
