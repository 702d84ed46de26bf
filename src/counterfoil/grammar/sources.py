"""The text of a file, and errors that name it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from counterfoil.corpus.files import blaming, decode, read_bytes


@contextmanager
def lines_of(path: Path, encoding: str | None, limit: str = "bytes") -> Iterator[list[str]]:
    """A file's lines. An error within the block gains the file's name."""
    with blaming(path):
        text = decode(read_bytes(path, limit), encoding)
        yield text.removesuffix("\n").split("\n") if text else []
