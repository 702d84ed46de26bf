"""Sources of any kind in, one corpus out."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from counterfoil.corpus.texts import Corpus

Source: TypeAlias = str | os.PathLike[str] | Sequence[str] | Corpus


def read_corpus(
    *sources: Source,
    text_column: str | int | None = None,
    label_column: str | int | Sequence[str | int] | None = (),
    split_sentences: bool = False,
    encoding: str | None = None,
    keep_blank: bool = False,
) -> Corpus:
    """Read text files and lists of strings as one corpus."""
    texts: list[str] = []
    for source in sources:
        if isinstance(source, Corpus):
            if len(sources) == 1:
                return source
            source = source.texts
        if isinstance(source, str | os.PathLike):
            source = Path(source).read_text(encoding or "utf-8-sig").removesuffix("\n").split("\n")
        texts += [text.strip() for text in source if keep_blank or text.strip()]
    return Corpus(texts)
