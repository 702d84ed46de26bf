"""`counterfoil score`."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from typer import Option

from counterfoil.cli import options
from counterfoil.cli.screen import print_json_list, print_lines
from counterfoil.errors import CounterfoilError

if TYPE_CHECKING:
    from counterfoil.runs.scoring import Suspect


def score(
    run: options.RunFolder,
    file: options.TextFile = "-",
    *,
    explain: Annotated[
        bool, Option("--explain", help="Put suspect words in [[brackets]].")
    ] = False,
    keep: Annotated[
        float | None, Option(metavar="THRESHOLD", help="Leave out the texts that score less.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="discriminator|likelihood", help="For a run that has both.")
    ] = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    device: options.Device = None,
    threads: options.Threads = None,
    as_json: options.AsJson = False,
) -> None:
    """Print how genuine each text is, a tab, and the text."""
    from counterfoil.corpus.reading import stream_texts
    from counterfoil.runs.run import load

    scorer = load(run, device=device, threads=threads).scorer(by)
    if keep is not None and scorer.basis != "likelihood" and not 0 <= keep <= 1:
        raise CounterfoilError(f"these scores are from 0 to 1, so --keep cannot be {keep}")

    def scored(texts: list[str]) -> "list[tuple[str, float, list[Suspect]]]":
        found: Sequence[tuple[float, list[Suspect]]] = (
            scorer.explain(texts) if explain else [(s, []) for s in scorer.score(texts).tolist()]
        )
        rows = zip(texts, found, strict=True)
        return [(text, *each) for text, each in rows if keep is None or each[0] >= keep]

    parts = map(scored, stream_texts(file, text_column, encoding))
    if as_json:
        rows = (
            {"text": text, "score": None if math.isnan(score) else score}
            | ({"suspects": [each._asdict() for each in suspects]} if explain else {})
            for text, score, suspects in chain.from_iterable(parts)
        )
        print_json_list("scores", rows, by=scorer.basis)
        return
    for part in parts:
        print_lines(
            "" if math.isnan(score) else f"{score:.4f}\t{_marked(text, suspects)}"
            for text, score, suspects in part
        )


def _marked(text: str, suspects: "list[Suspect]") -> str:
    for word, start, end, _ in reversed(suspects):
        text = f"{text[:start]}[[{word}]]{text[end:]}"
    return text
