"""`counterfoil measure`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from counterfoil.cli.options import AsJson, Encoding, SplitSentences, TextColumn
from counterfoil.cli.screen import print_json, print_table, say

if TYPE_CHECKING:
    from counterfoil.metrics.measuring import Measurement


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
        print_table(_rows(result))
        print(result.signature)


def _rows(result: "Measurement") -> list[tuple[str, str]]:
    def skipped(name: str) -> str:
        return f"skipped: {result.skipped[name]}"

    def by_order(name: str) -> str:
        scores = getattr(result, name) or {}
        cells = [f"{order}: {score:.3f}" for order, score in scores.items() if score is not None]
        if name in result.skipped:
            cells.append(f"the rest {skipped(name)}" if cells else skipped(name))
        return "   ".join(cells)

    sizes = (
        f"{result.samples:,}, of {result.mean_words:.1f} words on average; "
        f"{result.empty_samples:,} empty, {result.one_word_samples:,} of one word"
    )
    return [
        ("Samples", sizes),
        ("BLEU", by_order("bleu")),
        ("Self-BLEU", by_order("self_bleu")),
        ("Distinct", by_order("distinct")),
        ("Duplicates", f"{result.duplicates:.2%}"),
        ("Copies", skipped("copies") if result.copies is None else f"{result.copies:.2%}"),
    ]
