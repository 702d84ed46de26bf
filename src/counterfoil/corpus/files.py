"""Files and folders to bytes, and bytes to text."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import cast

import webencodings

from counterfoil.corpus.limits import MOST, check_length, check_limit
from counterfoil.errors import CounterfoilError

STANDARD_INPUT = Path("-")
_STREAMED_BYTES = 1 << 18
_ABOUT_THE_DATA = {"readme", "license", "licence"}


@contextmanager
def blaming(source: Path | str) -> Iterator[None]:
    """Put a source's name before the errors of reading it."""
    try:
        yield
    except CounterfoilError as error:
        raise CounterfoilError(f"{name_of(source)}: {error}") from None


def name_of(source: Path | str) -> str:
    return "standard input" if source == STANDARD_INPUT else str(source)


def suffix_of(path: Path) -> str:
    """The suffix that names a file's format: `.csv` for `Reviews.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def files_in(folder: Path, suffixes: Collection[str]) -> tuple[list[Path], int]:
    """The data files under a folder in order of name, and how many visible files are not data."""
    visible = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        # `~$` starts the lock file of a workbook that is open in Excel.
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    files = [
        path
        for path in visible
        if suffix_of(path) in suffixes and path.stem.lower() not in _ABOUT_THE_DATA
    ]
    if not files:
        raise CounterfoilError(
            f"the folder holds no {', '.join(suffixes)} file. "
            f"To read other files as plain text, name them: {folder / '*'}"
        )
    return files, len(visible) - len(files)


def read_bytes(path: Path, limit: str = "bytes") -> bytes:
    """The contents of a file or of standard input, decompressed if they are gzip."""
    data = io.BytesIO()
    data.writelines(_blocks(path, limit))
    return data.getvalue()


def read_lines(path: Path, encoding: str | None, limit: str | None) -> Iterator[list[str]]:
    """A file's lines, as many at a time as have arrived, in memory that does not grow."""
    rest = ""
    for text in _decoded(_blocks(path, limit), encoding):
        *lines, rest = (rest + text).split("\n")
        check_length(rest)
        if lines:
            yield lines
    if rest:
        yield [rest]


def decode(data: bytes, encoding: str | None) -> str:
    """Text by its byte-order mark, else by `encoding`, else as UTF-8. Lines end in `\\n`."""
    text = "".join(_decoded([data], encoding))
    check_limit(text.count("\n"), "lines", "the file")
    return text


def _blocks(path: Path, limit: str | None) -> Iterator[bytes]:
    """A file's bytes as they arrive, if they are within the limit of this name."""
    with _opened(path) as file:
        if limit and path.is_file():
            check_limit(path.stat().st_size, limit, "the file")
            if isinstance(file, gzip.GzipFile):  # Seeking measures it without holding it.
                check_limit(file.seek(MOST[limit] + 1), limit, "the decompressed file")
                file.seek(0)
        size = 0  # A pipe's is not known beforehand.
        while block := file.read1(_STREAMED_BYTES):
            if limit:
                check_limit(size := size + len(block), limit, "the file")
            yield block


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedIOBase]:
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
            buffered = cast(io.BufferedReader, file)
            yield gzip.GzipFile(fileobj=file) if buffered.peek(2)[:2] == b"\x1f\x8b" else buffered
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CounterfoilError(f"the gzip file is damaged ({error}). Fetch it again.") from None
    except OSError as error:
        raise CounterfoilError(f"{error.strerror}. Check the file's name and access.") from None


def _decoded(blocks: Iterable[bytes], encoding: str | None) -> Iterator[str]:
    decoder = webencodings.IncrementalDecoder(_web_encoding(encoding or "utf-8"), errors="strict")
    newlines, line = io.IncrementalNewlineDecoder(None, translate=True), 1
    for block in chain(blocks, [b""]):
        try:
            text = newlines.decode(decoder.decode(block, final=not block), final=not block)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise CounterfoilError(
                f"line {line} is not {encoding or 'UTF-8'} text. Save the file as UTF-8 text, or "
                "name its encoding: Excel's is often --encoding windows-1252."
            ) from None
        if (position := text.find("\0")) >= 0:
            line += text.count("\n", 0, position)
            raise CounterfoilError(
                f"line {line} holds a NUL character, which text does not. Remove it, or if the "
                "file is UTF-16 without a byte-order mark, pass --encoding utf-16le."
            )
        line += text.count("\n")
        # Files that were joined end to end keep their byte-order marks.
        yield text.replace("\ufeff", "")


def _web_encoding(name: str) -> object:
    """An encoding by the web's name for it, or by Python's (`latin-1`)."""
    with suppress(LookupError):
        if found := webencodings.lookup(name) or webencodings.lookup(codecs.lookup(name).name):
            return found
    raise CounterfoilError(
        f"--encoding {name} is not known. Use a name such as utf-8, utf-16le, windows-1252, "
        "latin1, gbk or shift_jis."
    )
