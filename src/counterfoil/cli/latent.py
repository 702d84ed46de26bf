"""`counterfoil latent`."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from counterfoil.cli.options import (
    AsJson,
    Device,
    Encoding,
    RunFolder,
    Seed,
    TextColumn,
    TextFile,
    Threads,
)
from counterfoil.cli.screen import print_json, print_lines, print_texts, say
from counterfoil.errors import CounterfoilError

if TYPE_CHECKING:
    from counterfoil.runs.codes import Space

app = Typer(no_args_is_help=True, help="Work with the codes of a latent-variable run.")


@app.command()
def encode(
    run: RunFolder,
    file: TextFile = "-",
    *,
    out: Annotated[Path, Option(metavar="FILE.npy", help="Where the codes go.")],
    text_column: TextColumn = None,
    encoding: Encoding = None,
    device: Device = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Write each text's code as a row of a NumPy array."""
    import numpy as np

    from counterfoil.corpus.texts import counted
    from counterfoil.corpus.writing import replacing

    if out.exists():
        raise CounterfoilError(f"{out} exists. Remove it, or choose another --out.")
    parts = chain([[]], _read(file, text_column, encoding))
    codes = np.concatenate(list(map(_space(run, device, threads).encode, parts)))
    with replacing(out) as target:
        np.save(target, codes)
    if as_json:
        print_json({"texts": len(codes), "dimensions": codes.shape[1], "file": str(out)})
    else:
        say(f"Wrote {counted(len(codes), 'code')} of {counted(codes.shape[1], 'number')} to {out}")


@app.command()
def reconstruct(
    run: RunFolder,
    file: TextFile = "-",
    text_column: TextColumn = None,
    encoding: Encoding = None,
    device: Device = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Encode each text, and decode it again."""
    space = _space(run, device, threads, "decode")
    print_texts("texts", map(space.reconstruct, _read(file, text_column, encoding)), as_json)


@app.command()
def interpolate(
    run: RunFolder,
    first: Annotated[str, Argument(metavar="TEXT", help="Where to start.")],
    last: Annotated[str, Argument(metavar="TEXT", help="Where to end.")],
    steps: Annotated[int, Option(help="Points on the way, with both ends.")] = 7,
    device: Device = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Decode the codes between two texts'."""
    texts = _space(run, device, threads, "decode").interpolate(first, last, steps)
    print_texts("texts", [texts], as_json)


@app.command()
def offset(
    run: RunFolder,
    file: TextFile = "-",
    *,
    source: Annotated[str, Option("--from", help="A label, or a word, to move away from.")],
    to: Annotated[str, Option(help="A label, or a word, to move towards.")],
    strength: Annotated[float, Option(help="Times the difference of their mean codes.")] = 1.5,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    device: Device = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Move each text's code from one kind of training text towards another, and decode it."""
    space = _space(run, device, threads, "decode")
    move = partial(space.offset, source=source, to=to, strength=strength)
    move([])  # Refuse a mistake before waiting for input.
    print_texts("texts", map(move, _read(file, text_column, encoding)), as_json)


@app.command()
def cluster(
    run: RunFolder,
    file: TextFile = "-",
    count: Annotated[int, Option("-k", "--count", min=1, help="How many clusters.")] = 8,
    seed: Seed = 0,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    device: Device = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """For each text print its cluster, numbered from 0 for the largest, a tab, and the text."""
    space = _space(run, device, threads)
    texts = list(chain.from_iterable(_read(file, text_column, encoding)))
    found = iter(space.cluster([text for text in texts if text], count, seed).tolist())
    clusters = [next(found) if text else None for text in texts]
    if as_json:
        print_json({"clusters": clusters})
    else:
        print_lines(text and f"{n}\t{text}" for n, text in zip(clusters, texts, strict=True))


@app.command()
def topics(
    run: RunFolder,
    words: Annotated[int, Option(min=1, help="Words shown for a topic.")] = 10,
    device: Device = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Print the words of each of an nvdm run's topics."""
    found = _space(run, device, threads, "topics").topics(words)
    if as_json:
        print_json({"topics": found})
    else:
        print_lines(map(" ".join, found))


def _space(path: Path, device: str | None, threads: int | None, needs: str = "encode") -> "Space":
    from counterfoil.runs.run import load

    run = load(path, device=device, threads=threads)
    run.require(needs)
    return run.latent


def _read(file: str, text_column: str | None, encoding: str | None) -> Iterator[list[str]]:
    from counterfoil.corpus.reading import stream_texts

    return stream_texts(file, text_column, encoding)
