"""Writing a file so that it is whole, or as it was."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from counterfoil.errors import CounterfoilError

LEFTOVERS = ".*.????????.partial"
"""What a process leaves if it is killed while it writes."""


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `path` if the block ends well."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise CounterfoilError(
            f"{path} could not be written ({error.strerror or error}). Whatever was saved before "
            "is untouched. Put that right, and try again"
        ) from error
