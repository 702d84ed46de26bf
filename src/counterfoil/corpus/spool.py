"""Texts kept in a temporary file, once there are too many to hold as Python strings."""

import mmap
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from tempfile import TemporaryFile, gettempdir
from typing import IO, overload

import numpy as np
from numpy.typing import NDArray

from counterfoil.errors import CounterfoilError

_BYTES_IN_MEMORY = 2**27
_BYTES_OF_AN_OBJECT = 60
_TEXTS_AT_ONCE = 1 << 15


class Spool:
    """Takes texts a part at a time. Those that come after the first 128 MB go to its file."""

    def __init__(self) -> None:
        self._held = 0

    def keep(self, parts: Iterable[list[str]]) -> Sequence[str]:
        """All the parts' texts: a list, if there is room."""
        texts, parts = list[str](), iter(parts)
        for part in parts:
            texts += part
            self._held += sum(map(len, part)) + _BYTES_OF_AN_OBJECT * len(part)
            if self._held > _BYTES_IN_MEMORY:
                return self._write(chain([texts], parts))
        return texts

    def join(self, sides: Sequence[Sequence[str]]) -> Sequence[str]:
        """One after another."""
        if len(sides) == 1:
            return sides[0]
        if not any(isinstance(side, Spooled) for side in sides):
            return list(chain.from_iterable(sides))
        own = [
            side
            if isinstance(side, Spooled) and side.spool is self
            else self._write(in_parts(side))
            for side in sides
        ]
        return Spooled(self, np.concatenate([side.spans for side in own]))

    def read(self, spans: NDArray[np.int64]) -> list[str]:
        # Mapped anew each time, so that the pages do not add up in this process's memory.
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return [data[start:end].decode() for start, end in zip(*spans.T.tolist(), strict=True)]

    @cached_property
    def _file(self) -> IO[bytes]:
        file = TemporaryFile()  # noqa: SIM115 - It lives as long as the texts do.
        file.write(b"\n")  # An empty file cannot be mapped.
        weakref.finalize(self, file.close)
        return file

    def _write(self, parts: Iterable[list[str]]) -> "Spooled":
        sizes, start = [np.zeros(1, np.int32)], self._file.tell()
        for part in parts:
            encoded = list(map(str.encode, part))
            sizes.append(np.fromiter(map(len, encoded), np.int32, len(encoded)))
            try:
                self._file.write(b"".join(encoded))
                self._file.flush()
            except OSError as error:
                raise CounterfoilError(
                    f"a corpus this large is kept in {gettempdir()}, which could not be written "
                    f"({error.strerror}). Name a folder with room for it in TMPDIR"
                ) from None
        edges = start + np.concatenate(sizes).cumsum(dtype=np.int64)
        # A view, as each text starts where the last one ends.
        return Spooled(self, np.lib.stride_tricks.sliding_window_view(np.append(edges, 0), 2)[:-1])


@dataclass(frozen=True, eq=False, repr=False)
class Spooled(Sequence[str]):
    """Some of a spool's texts. It reads like a list."""

    spool: Spool
    spans: NDArray[np.int64]  # [texts, 2]: where each starts and ends in the file.

    def __len__(self) -> int:
        return len(self.spans)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return self.spool.read(self.spans[index])
        return self.spool.read(self.spans[index][None])[0]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(in_parts(self))


def in_parts(texts: Sequence[str]) -> Iterator[list[str]]:
    """A bounded number at a time."""
    return (list(texts[at : at + _TEXTS_AT_ONCE]) for at in range(0, len(texts), _TEXTS_AT_ONCE))


def chosen(texts: Sequence[str], rows: NDArray[np.intp]) -> Sequence[str]:
    """The texts at these positions, held as they were."""
    if isinstance(texts, Spooled):
        few = len(rows) <= _TEXTS_AT_ONCE
        return (
            texts.spool.read(texts.spans[rows]) if few else Spooled(texts.spool, texts.spans[rows])
        )
    return [texts[row] for row in rows.tolist()]
