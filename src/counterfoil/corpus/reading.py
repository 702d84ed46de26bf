"""Sources of any kind in, one corpus out."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from counterfoil.corpus.cells import Table
from counterfoil.corpus.columns import NO_LABELS, read_table
from counterfoil.corpus.files import (
    STANDARD_INPUT,
    blaming,
    files_in,
    name_of,
    read_bytes,
    read_lines,
    suffix_of,
)
from counterfoil.corpus.formats import FORMATS, PLAIN, Content, from_columns, from_items, parse
from counterfoil.corpus.limits import check_length, check_limit
from counterfoil.corpus.prose import sentences
from counterfoil.corpus.sotu import read_sotu
from counterfoil.corpus.spool import Spool, in_parts
from counterfoil.corpus.texts import Corpus, Origin, fold, has_half_characters
from counterfoil.errors import CounterfoilError


class Frame(Protocol):
    """A data frame, of pandas or Polars for instance."""

    @property
    def columns(self) -> Any: ...
    def __getitem__(self, name: Any, /) -> Any: ...


Source: TypeAlias = str | os.PathLike[str] | Iterable[str] | Frame | Corpus


def read_corpus(
    *sources: Source,
    text_column: str | int | None = None,
    label_column: str | int | Sequence[str | int] | None = (),
    label_words: Source | None = None,
    split_sentences: bool = False,
    encoding: str | None = None,
    keep_blank: bool = False,
) -> Corpus:
    """Read files, folders, `-`, `LABEL=FILE`, `sotu`, lists and data frames as one corpus.

    Columns go by name or by number from 1; `label_column="none"` takes no labels. Blank texts are
    skipped and counted, unless `keep_blank`. `label_words` is a labelled corpus of words and
    phrases, which labels the texts that hold them.
    """
    if not sources:
        raise CounterfoilError("no corpus was given. Name a file, a folder or sotu.")
    if len(sources) == 1 and isinstance(sources[0], Corpus) and label_words is None:
        return sources[0]
    chosen = [label_column] if isinstance(label_column, str | int) else label_column or ()
    reader = _Reader(
        text_column=None if text_column is None else str(text_column),
        label_columns=tuple(dict.fromkeys(map(str, chosen))),
        split_sentences=split_sentences,
        encoding=encoding,
        keep_blank=keep_blank,
        spool=Spool(),
    )
    corpus = _join([part for source in sources for part in reader.read(source)], reader.spool)
    if set(map(fold, reader.label_columns)) - {NO_LABELS} and not corpus.labels:
        raise CounterfoilError(
            "--label-column needs a table, and this corpus has no columns. "
            "Leave it out, or label whole files as LABEL=FILE."
        )
    if label_words is not None:
        from counterfoil.corpus.word_lists import label_by_words

        return label_by_words(corpus, read_corpus(label_words, encoding=encoding))
    return corpus


def read_word_lists(sources: Sequence[str], encoding: str | None) -> Corpus:
    """As `read_corpus`, but a source may name its label's column too: `COLUMN=LABEL=FILE`."""
    parts = []
    for source in sources:
        column, _, rest = source.partition("=")
        named = "=" in rest and not os.path.lexists(rest)
        part = read_corpus(rest if named else source, encoding=encoding)
        parts.append(
            replace(part, labels={column.strip(): part.labels["label"]}) if named else part
        )
    return _join(parts, Spool())


def stream_texts(source: str, text_column: str | None, encoding: str | None) -> Iterator[list[str]]:
    """For a command that maps texts: all of them in order, blank ones too, a part at a time."""
    path = Path(source)
    plain = FORMATS.get(suffix_of(path), PLAIN) == PLAIN and text_column is None
    if plain and (path == STANDARD_INPUT or (path.exists() and not path.is_dir())):
        with blaming(path):
            yield from map(_tidied, read_lines(path, encoding, None))
    else:
        options: dict[str, Any] = {"text_column": text_column, "encoding": encoding}
        yield from in_parts(
            read_corpus(source, label_column=NO_LABELS, keep_blank=True, **options).texts
        )


@dataclass(frozen=True)
class _Reader:
    """The reading options, applied to one source at a time."""

    text_column: str | None
    label_columns: tuple[str, ...]
    split_sentences: bool
    encoding: str | None
    keep_blank: bool
    spool: Spool

    def read(self, source: Source) -> list[Corpus]:
        """A corpus for each file of a source."""
        if isinstance(source, Corpus):
            return [source]
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            label, equals, rest = name.partition("=")
            if equals and label.strip() and not os.path.lexists(name):
                return self._labelled(label.strip(), rest)
            parts = self._named(name)
        else:
            name = type(source).__name__
            with blaming(name):
                parts = [self._corpus(_in_memory(source), Origin(name, "in memory"))]
        if not any(parts):
            raise CounterfoilError(f"{name} holds no text. Give it one text a line or row.")
        return parts

    def _labelled(self, label: str, name: str) -> list[Corpus]:
        """`LABEL=FILE`."""
        parts = replace(self, label_columns=self.label_columns or (NO_LABELS,)).read(name)
        if any("label" in part.labels for part in parts):
            raise CounterfoilError(f"{name} gets labels from {label}= and a column. Use one.")
        for part in parts:
            part.labels["label"] = [label] * len(part)
        return [
            _recorded(part, {}, notes=(f"labelled {label}", *part.sources[0].notes))
            for part in parts
        ]

    def _named(self, name: str) -> list[Corpus]:
        path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's raises for unknown users.
        if name == "oracle" and not path.is_file():
            from counterfoil.corpus.oracle import oracle_texts

            return [self._corpus(list(oracle_texts()), Origin(name, "built in"))]
        if name == "sotu" and not path.is_file():
            built_in = replace(self, text_column=None, split_sentences=False)
            with blaming(name):
                return [built_in._corpus(read_sotu(), Origin(name, "built in"))]
        if path != STANDARD_INPUT and not (name and os.path.lexists(path)):
            raise CounterfoilError(
                f"{name[:200]!r} is not a file, a folder or a built-in corpus (sotu, oracle). "
                "Check the name."
            )
        if path == STANDARD_INPUT or not path.is_dir():
            return [self._file(path)]
        with blaming(name):
            files, others = files_in(path, FORMATS)
        first, *rest = map(self._file, files)
        return [_recorded(first, {"other file": others}), *rest]

    def _file(self, path: Path) -> Corpus:
        origin = Origin(name_of(path), FORMATS.get(suffix_of(path), PLAIN))
        with blaming(path):
            if origin.format == PLAIN and not self.split_sentences and not self._columns_asked():
                return self._lines(path, origin)
            data = read_bytes(path)
            content = parse(data, origin.format, self.encoding)
            if origin.format == PLAIN and isinstance(content, list) and self._has_columns(content):
                if suffix_of(path) == ".txt":
                    raise CounterfoilError(
                        "a .txt file is one text a line. To choose columns, name it .csv or .tsv."
                    )
                origin = replace(origin, format="TSV" if "\t" in content[0] else "CSV")
                content = parse(data, origin.format, self.encoding)
            return self._corpus(content, origin)

    def _lines(self, path: Path, origin: Origin) -> Corpus:
        """Plain text, which is never all in memory."""
        count = 0

        def parts() -> Iterator[list[str]]:
            nonlocal count
            for lines in read_lines(path, self.encoding, "bytes of plain text"):
                check_limit(count := count + len(lines), "lines", "the file")
                yield _tidied(lines) if self.keep_blank else list(filter(None, _tidied(lines)))

        corpus = Corpus(self.spool.keep(parts()), sources=(origin,))
        kept = len(corpus)
        return _recorded(corpus, {"blank text": count - kept}, rows=kept, texts=kept)

    def _columns_asked(self) -> set[str]:
        return {fold(c) for c in (self.text_column, *self.label_columns) if c} - {NO_LABELS}

    def _has_columns(self, lines: list[str]) -> bool:
        """Whether lines hold the columns asked for, which may be meant for another source."""
        if not (asked := self._columns_asked()) or not lines:
            return False
        cells = {fold(cell).strip('"') for cell in re.split("[,;\t]", lines[0])}
        tabbed = any(lines) and all("\t" in line for line in lines if line)
        return tabbed or any(not choice.isdecimal() and choice in cells for choice in asked)

    def _corpus(self, content: Content, origin: Origin) -> Corpus:
        """Choose the texts, tidy their ends and accents, and drop or cut as asked."""
        if isinstance(content, Table):
            corpus = read_table(content, origin, self.text_column, self.label_columns)
        else:
            corpus = Corpus(list(map(str.strip, content)), sources=(origin,))
        texts = [unicodedata.normalize("NFC", text) for text in corpus.texts]
        corpus = replace(corpus, texts=texts)
        blank = 0 if self.keep_blank else texts.count("")
        if blank:
            corpus = corpus.select(row for row, text in enumerate(texts) if text)
        rows = len(corpus)
        if self.split_sentences and origin.format == PLAIN:
            corpus, blank = replace(corpus, texts=sentences("\n".join(texts))), 0
        elif self.split_sentences:
            pieces = [sentences(text) or [""] for text in corpus.texts]
            corpus = corpus.select(row for row, cut in enumerate(pieces) for _ in cut)
            corpus = replace(corpus, texts=list(chain.from_iterable(pieces)))
        _check(corpus)
        corpus = replace(corpus, texts=self.spool.keep(in_parts(corpus.texts)))
        return _recorded(corpus, {"blank text": blank}, rows=rows, texts=len(corpus))


def _in_memory(source: Any) -> Content:
    if isinstance(source, Mapping):
        return from_columns(source, source.values())
    if hasattr(source, "columns"):
        if len(set(source.columns)) < len(source.columns):
            raise CounterfoilError("two columns have the same name. Rename one.")
        return from_columns(source.columns, (source[name] for name in source.columns))
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise CounterfoilError("not a corpus. Give a path, a list of strings or a data frame.")
    return from_items(list(source))


def _tidied(lines: list[str]) -> list[str]:
    texts = list(map(partial(unicodedata.normalize, "NFC"), map(str.strip, lines)))
    check_length(max(texts, key=len))
    return texts


def _check(corpus: Corpus) -> None:
    check_length(max(corpus.texts, key=len, default=""))
    for text in chain(corpus.texts, *(set(values) for values in corpus.labels.values())):
        # JSON can spell half of an emoji, which no later step could write out.
        if text and has_half_characters(text):
            raise CounterfoilError(f"{text[:80]!a} holds half of a character. Remove it.")


def _recorded(corpus: Corpus, skipped: dict[str, int], **facts: Any) -> Corpus:
    """Add to the record of a corpus with one source."""
    (origin,) = corpus.sources
    skipped = {kind: count for kind, count in (origin.skipped | skipped).items() if count}
    return replace(corpus, sources=(replace(origin, skipped=skipped, **facts),))


def _join(parts: list[Corpus], spool: Spool) -> Corpus:
    labels = {}
    for name in dict.fromkeys(name for part in parts for name in part.labels):
        columns = (part.labels.get(name, [None] * len(part)) for part in parts)
        labels[name] = _one_spelling(name, list(chain.from_iterable(columns)))
    texts = spool.join([part.texts for part in parts])
    return Corpus(texts, labels, tuple(origin for part in parts for origin in part.sources))


def _one_spelling(name: str, values: list[str | None]) -> list[str | None]:
    """Give labels that differ only in case, spacing or a final `.` or `.0` their commonest form."""
    commonest: dict[str, str] = {}
    spellings: dict[str | None, str] = {}
    for value, _ in Counter(filter(None, values)).most_common():
        key = re.sub(r"\.0*$", "", fold(unicodedata.normalize("NFKC", value)))
        tidy = " ".join(unicodedata.normalize("NFC", value).split())
        spellings[value] = commonest.setdefault(key, tidy)
        check_limit(len(commonest), "labels", f"label column {name}", "Choose another column")
    return list(map(spellings.get, values))
