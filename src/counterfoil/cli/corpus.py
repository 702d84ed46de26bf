"""`counterfoil corpus`."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

from counterfoil.cli import options
from counterfoil.cli.screen import print_json, print_table, print_texts, say
from counterfoil.errors import CounterfoilError

_LABELS_SHOWN = 12


def corpus(
    sources: options.Sources,
    dump: Annotated[bool, Option("--dump", help="Print the texts, one a line.")] = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumns = None,
    label_words: options.LabelWords = None,
    split_sentences: options.SplitSentences = False,
    encoding: options.Encoding = None,
    as_json: options.AsJson = False,
) -> None:
    """Show how a corpus is read: its texts, labels, lengths, repeats and splits."""
    from counterfoil.corpus.reading import read_corpus, read_word_lists
    from counterfoil.corpus.spool import in_parts
    from counterfoil.corpus.summary import summarise

    if dump and as_json:
        raise CounterfoilError("--dump prints the texts and --json the summary. Choose one.")
    found = read_corpus(
        *sources,
        text_column=text_column,
        label_column=label_column,
        label_words=read_word_lists(label_words, encoding) if label_words else None,
        split_sentences=split_sentences,
        encoding=encoding,
    )
    if dump:
        say(found.describe())
        print_texts("texts", in_parts(found.texts), as_json)
    elif as_json:
        print_json(summarise(found))
    else:
        read = [("Read", origin.describe()) for origin in found.sources]
        print_table([*read, *_rows(summarise(found))])


def _rows(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Texts", "{texts:,} ({distinct:,} distinct, {repeats:,} repeated)".format(**summary)
    for unit in ("words", "characters"):
        spread = "median {median:,g}, from {shortest:,} to {longest:,}"
        yield unit.capitalize(), spread.format(**summary[unit])
    for name, counts in summary["labels"].items():
        parts = [f"{label} ({count:,})" for label, count in counts.items()][:_LABELS_SHOWN]
        if len(counts) > _LABELS_SHOWN:
            parts.append(f"{len(counts) - _LABELS_SHOWN:,} more")
        if missing := summary["unlabelled"][name]:
            parts.append(f"{missing:,} without")
        yield "Labels", f"{name}: {', '.join(parts)}"
    yield "Splits", ", ".join(f"{size:,} {name}" for name, size in summary["splits"].items())
