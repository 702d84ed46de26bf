"""A run's texts and tokens as bytes, a part at a time so that a large corpus is never whole."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import islice
from json.encoder import encode_basestring
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from counterfoil.corpus.batches import Integers, Sequences
from counterfoil.corpus.splits import Splits
from counterfoil.corpus.spool import Spool, in_parts
from counterfoil.corpus.texts import Corpus
from counterfoil.corpus.tokenisers import Tokeniser

TEXT_FILES = {side: f"{side}.jsonl" for side in ("train", "valid", "test")}
TOKENS, LENGTHS = "train.tokens", "train.lengths"
_LENGTH = np.dtype("<u4")
_ROWS_AT_ONCE = 1 << 15


def serialise(corpus: Corpus) -> Iterator[bytes]:
    """As JSON Lines."""
    rows = zip(*corpus.labels.values(), strict=True)
    for texts in in_parts(corpus.texts):
        labels = list(islice(rows, len(texts))) or [()] * len(texts)
        ends = {
            row: f', "labels": {json.dumps(dict(zip(corpus.labels, row, strict=True)))}}}\n'
            for row in set(labels) - {()}
        }
        spelled = zip(map(encode_basestring, texts), labels, strict=True)
        yield "".join(['{"text": ' + text + ends.get(row, "}\n") for text, row in spelled]).encode()


def parse(path: Path) -> Corpus:
    labels: dict[str, list[str | None]] = {}

    def parts() -> Iterator[list[str]]:
        with path.open("rb") as file:
            while lines := list(islice(file, _ROWS_AT_ONCE)):
                rows = json.loads(b"[%b]" % b",".join(lines))
                for name in rows[0].get("labels", ()):
                    cells = (row["labels"][name] for row in rows)
                    labels.setdefault(name, []).extend(cell and sys.intern(cell) for cell in cells)
                yield [row["text"] for row in rows]

    return Corpus(Spool().keep(parts()), labels)


def digests(splits: Splits) -> dict[str, str]:
    """Those that the files of these texts would have."""
    found = {}
    for side, name in TEXT_FILES.items():
        digest = sha256()
        for part in serialise(getattr(splits, side)):
            digest.update(part)
        found[name] = digest.hexdigest()
    return found


@dataclass
class Tokenising:
    """The training texts' tokens, and what was found on the way through them."""

    corpus: Corpus
    tokeniser: Tokeniser
    limit: int
    cut_texts: int = 0
    texts_with_unknowns: int = 0
    lengths: NDArray[np.uint32] = field(init=False)  # Once `tokens` has been read to its end.

    def tokens(self) -> Iterator[bytes]:
        lengths = []
        for texts in in_parts(self.corpus.texts):
            whole = self.tokeniser.encode(texts)
            self.cut_texts += int(np.count_nonzero(whole.lengths > self.limit))
            highest = np.maximum.reduceat(whole.tokens, whole.starts)
            self.texts_with_unknowns += int(np.count_nonzero(highest >= self.tokeniser.size))
            cut = whole.select(np.arange(len(whole)), self.limit)
            lengths.append(cut.lengths.astype(_LENGTH))
            yield cut.tokens.astype(self.tokeniser.id_type).tobytes()
        self.lengths = np.concatenate(lengths)


def mapped(tokens: Path, lengths: Path, tokeniser: Tokeniser, labels: Integers) -> Sequences:
    found = Sequences(
        np.asarray(np.memmap(tokens, tokeniser.id_type, "r")),
        np.fromfile(lengths, _LENGTH).astype(np.int64),
        labels,
    )
    if found.lengths.sum() != len(found.tokens) or len(found) != len(labels):
        raise ValueError("it does not match the texts")
    return found
