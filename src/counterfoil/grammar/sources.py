"""The text of a file, and errors that name it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from counterfoil.corpus.files import STANDARD_INPUT, decode, read_bytes
from counterfoil.errors import CounterfoilError


@contextmanager
def lines_of(path: Path, encoding: str | None) -> Iterator[list[str]]:
    """A file's lines. An error within the block gains the file's name."""
    try:
        text = decode(read_bytes(path), encoding)
        yield text.removesuffix("\n").split("\n") if text else []
    except CounterfoilError as error:
        name = "standard input" if path == STANDARD_INPUT else path
        raise CounterfoilError(f"{name}: {error}") from None
