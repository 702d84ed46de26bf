"""`counterfoil transfer`."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import starmap
from math import isnan
from typing import Annotated

from typer import Argument, Option

from counterfoil.cli import options
from counterfoil.cli.screen import print_json_list, print_lines


def transfer(
    run: Annotated[
        str, Argument(metavar="RUN", help="A folder that `train` made, or pretrained:sentiment.")
    ],
    file: options.TextFile = "-",
    *,
    to: Annotated[str, Option(metavar="LABEL", help="VALUE or COLUMN=VALUE.")],
    strength: Annotated[float, Option(help="Above 1 changes more, and below 1 less.")] = 1.0,
    top: Annotated[
        int, Option(metavar="N", help="Print N lines a text: its best rewrites, then blanks.")
    ] = 1,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    device: options.Device = None,
    threads: options.Threads = None,
    as_json: options.AsJson = False,
) -> None:
    """Rewrite each text so that it has another label."""
    # Rewrites come in ever new shapes, and by default a thousand kernels are kept for them.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "256")

    from counterfoil.corpus.reading import stream_texts
    from counterfoil.runs.run import load

    rewrite = partial(
        load(run, device=device, threads=threads).rewrites, to=to, strength=strength, top=top
    )
    rewrite([])  # Refuse a mistake before waiting for input.
    parts = stream_texts(file, text_column, encoding)
    rows = (row for texts in parts for row in zip(texts, rewrite(texts), strict=True))
    if as_json:
        print_json_list("rewrites", starmap(_described, rows))
        return
    for _, found in rows:
        print_lines([*(each.text for each in found), *[""] * (top - len(found))])


def _described(source: str, found: Sequence[tuple[str, float]]) -> dict[str, object]:
    first, *others = (
        {"text": text, "confidence": None if isnan(confidence) else confidence}
        for text, confidence in found
    )
    return {"source": source, **first, "alternatives": others}
