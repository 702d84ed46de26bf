"""`counterfoil measure`."""

from typing import Annotated, Literal

from typer import Argument, Option

from counterfoil.cli.options import AsJson, Encoding, SplitSentences, TextColumn
from counterfoil.cli.screen import print_json, print_table, say


def measure(
    file: Annotated[
        str,
        Argument(metavar="FILE", help="Generated texts, or - for standard input."),
    ] = "-",
    references: Annotated[
        str | None, Option(metavar="FILE", help="Held-out real text, for BLEU.")
    ] = None,
    train: Annotated[
        str | None, Option(metavar="FILE", help="The training text, for the share of copies.")
    ] = None,
    protocol: Annotated[
        Literal["default", "texygen"],
        Option(help="How to cut text into words. Use texygen to compare with published scores."),
    ] = "default",
    text_column: TextColumn = None,
    split_sentences: SplitSentences = False,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Score generated text from any system: BLEU, Self-BLEU, distinct-n, duplicates and copies."""
    from counterfoil.metrics import measuring

    result = measuring.measure(
        file,
        references=references,
        train=train,
        protocol=protocol,
        text_column=text_column,
        split_sentences=split_sentences,
        encoding=encoding,
    )
    for description in result.read.values():
        say(description)
    if as_json:
        print_json(result.to_dict())
    else:
        print_table(result.rows())
        print(result.signature)
