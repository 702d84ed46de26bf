"""Subword, word and character tokens that keep a text's case and spacing."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count, repeat
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

from counterfoil.corpus.batches import BOUNDARY, Integers, Sequences
from counterfoil.corpus.folding import NORMALISER, SPLITTER, UNSPACED, usual_capitals
from counterfoil.corpus.spool import chosen, in_parts

Kind = Literal["bpe", "word", "char", "folded"]
"""`folded` is words without their case and spacing, so its texts do not come back as they were."""

_WORD = rf"[\p{{L}}\p{{M}}\p{{N}}&&[^{UNSPACED}]]+"
_PUNCTUATION = r"[^\s\p{L}\p{M}\p{N}]+"
_PIECES = {
    "bpe": rf" ?(?:[\p{{L}}\p{{M}}]+|\p{{N}}+|{_PUNCTUATION})|\s",
    "word": rf" ?(?:<\w+>|{_WORD}(?:['’]{_WORD})*|[{UNSPACED}]\p{{M}}*|{_PUNCTUATION})|\s",
    "char": r"\S+|\s",
}
_DEFAULT_SIZES = {"bpe": 4096, "word": 30_000, "char": 0, "folded": 30_000}
_WHOLE_WORDS = ("word", "folded")
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
_UNKNOWN = "unknown word"  # No piece has a space inside, so no text can spell this.
_TEXTS_SPELLED = 20_000
_TEXTS_LEARNED_FROM = 250_000
_FEWEST_TO_SHARE_WORDS = 64


class Tokeniser:
    """Texts to ids and back.

    Ids below `size` are `BOUNDARY` and the tokens that were learned: a model predicts and samples
    only these. Ids from `size` up stand for whatever else a text holds: the bytes of an unseen
    character or, with word tokens, an unknown word. They share the probability `unseen_share`.
    """

    def __init__(
        self,
        kind: Kind,
        backend: Tokenizer,
        unseen_share: float,
        capitals: dict[str, str],
        counts: list[int],
    ) -> None:
        self.kind = kind
        self.unseen_share = unseen_share
        self.counts = np.array(
            counts, np.int64
        )  # Of each id below `size`, in what it learned from.
        self._backend, self._capitals = backend, capitals
        self._fallbacks = 1 if kind in _WHOLE_WORDS else len(_BYTES)
        self.size: int = 1 + backend.get_vocab_size() - self._fallbacks
        self.id_type = np.dtype("<u2" if self.size + len(_BYTES) <= 2**16 else "<u4")

    @classmethod
    def learn(cls, texts: Sequence[str], kind: Kind, size: int | None = None) -> Self:
        """Learn at most `size` tokens, though always every character unless tokens are words."""
        size = size if size and kind != "char" else _DEFAULT_SIZES[kind]
        backend = Tokenizer(models.WordLevel() if kind in _WHOLE_WORDS else models.BPE())
        alphabet = set[str]()
        if len(texts) > _TEXTS_LEARNED_FROM:
            for part in in_parts(texts) if kind not in _WHOLE_WORDS else ():
                alphabet.update(_characters(part))
            rows = np.random.default_rng(0).choice(len(texts), _TEXTS_LEARNED_FROM, replace=False)
            texts = list(chosen(texts, np.sort(rows)))
        if kind == "folded":
            backend.normalizer, backend.pre_tokenizer = NORMALISER, SPLITTER
        else:
            backend.pre_tokenizer = pre_tokenizers.Split(Regex(_PIECES[kind]), "isolated")
        trainer = (
            trainers.WordLevelTrainer(vocab_size=size, show_progress=False)
            if kind in _WHOLE_WORDS
            else trainers.BpeTrainer(
                vocab_size=size,
                min_frequency=3,
                max_token_length=32,
                initial_alphabet=sorted(alphabet),
                show_progress=False,
            )
        )
        backend.train_from_iterator((_lead(kind) + text for text in texts), trainer)

        description = json.loads(backend.to_str())
        model = description["model"]
        for token in [_UNKNOWN] if kind in _WHOLE_WORDS else _BYTES:
            model["vocab"][token] = len(model["vocab"])
        model.update({"unk_token": _UNKNOWN} if kind in _WHOLE_WORDS else {"byte_fallback": True})
        capitals = usual_capitals(texts) if kind == "folded" else {}
        capitals = {word: usual for word, usual in capitals.items() if word in model["vocab"]}
        unranked = cls(kind, Tokenizer.from_str(json.dumps(description)), 0.0, capitals, [])
        counts = unranked.encode(texts).counts(unranked.size + 1)
        # The commonest tokens get the first ids, which a softmax in tiers relies on for its speed.
        order = np.argsort(-counts[1:-1], kind="stable")
        learned = sorted(model["vocab"], key=model["vocab"].__getitem__)
        model["vocab"] |= {learned[old]: new for new, old in enumerate(order.tolist())}
        backend = Tokenizer.from_str(json.dumps(description))
        share = _unseen_share(counts if kind in _WHOLE_WORDS else _character_counts(texts))
        return cls(kind, backend, share, capitals, counts[[0, *order + 1]].tolist())

    def to_json(self) -> str:
        saved = {"kind": self.kind, "unseen_share": self.unseen_share, "capitals": self._capitals}
        model = json.loads(self._backend.to_str())
        return json.dumps({**saved, "counts": self.counts.tolist(), "model": model})

    @classmethod
    def from_json(cls, text: str) -> Self:
        saved = json.loads(text)
        backend = Tokenizer.from_str(json.dumps(saved["model"]))
        return cls(
            saved["kind"], backend, saved["unseen_share"], saved["capitals"], saved["counts"]
        )

    def encode(
        self, texts: Sequence[str], labels: Integers | None = None, *, continuations: bool = False
    ) -> Sequences:
        lead = "" if continuations else _lead(self.kind)
        # Folding joins words across a space, so only there does a word depend on its neighbours.
        sharing = lead and self.kind != "folded" and len(texts) >= _FEWEST_TO_SHARE_WORDS
        parts = [
            self._by_word(part) if sharing else self._whole([lead + text for text in part])
            for part in in_parts(texts)
        ]
        bare = Sequences.join(parts or [self._whole([])])
        tokens = np.insert(bare.tokens, bare.lengths.cumsum(), BOUNDARY)
        return Sequences(tokens, bare.lengths + 1, bare.labels if labels is None else labels)

    def _whole(self, texts: list[str]) -> Sequences:
        """Without their ends."""
        ids = [found.ids for found in self._backend.encode_batch_fast(texts)]
        tokens, lengths = (np.fromiter(each, np.int64) for each in (chain(*ids), map(len, ids)))
        return Sequences(tokens + 1, lengths, np.zeros((len(texts), 0), np.int64))

    def _by_word(self, texts: list[str]) -> Sequences:
        """As `_whole` with a space before each, but each different word is tokenised once."""
        words, numbers = " ".join(texts).split(" "), defaultdict[str, int](count().__next__)
        rows = np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))
        spelled = self._whole([" " + word for word in numbers]).select(rows)
        sizes = np.fromiter(map(str.count, texts, repeat(" ")), np.int64, len(texts)) + 1
        lengths = np.add.reduceat(spelled.lengths, sizes.cumsum() - sizes)
        return Sequences(spelled.tokens, lengths, spelled.labels[: len(texts)])

    def decode(self, sequences: Sequences, *, continuations: bool = False) -> list[str]:
        """The texts. Continuations keep the space that parts them from what came before."""
        pieces = self._spellings[sequences.tokens].tolist()
        lead = "" if continuations else _lead(self.kind)
        return [
            b"".join(pieces[start : start + length]).decode(errors="replace").removeprefix(lead)
            for start, length in zip(
                sequences.starts.tolist(), sequences.lengths.tolist(), strict=True
            )
        ]

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the text has each of its tokens."""
        lead = _lead(self.kind)
        offsets = self._backend.encode(lead + text).offsets
        return [(max(0, start - len(lead)), end - len(lead)) for start, end in offsets]

    def pieces(self, text: str) -> list[str]:
        """A text's tokens, spelled out."""
        spellings = self._spellings[self.encode([text]).tokens[:-1]]
        return [spelling.decode(errors="replace") for spelling in spellings]

    def log_shares(self, tokens: Integers) -> NDArray[np.float64]:
        """What each token adds to a model's log-probability, to leave room for unseen ones."""
        shares = np.array([1 - self.unseen_share, self.unseen_share / self._fallbacks])
        return np.asarray(np.log(shares).take(tokens >= self.size))

    def unspelled_bytes(self, texts: Sequence[str], sequences: Sequences) -> int:
        """How many bytes of the texts their tokens leave out, by standing for unknown words."""
        known = self._spellings[sequences.tokens[sequences.tokens != self.size]]
        total = sum(len((_lead(self.kind) + text).encode()) for text in texts)
        return total - sum(map(len, known)) if self.kind in _WHOLE_WORDS else 0

    @cached_property
    def words(self) -> list[str]:
        """Each id below `size`, spelled. A folded word has the capitals that it usually has."""
        ids = self._backend.get_vocab()
        learned = sorted(ids, key=ids.__getitem__)[: self.size - 1]
        return ["", *(self._capitals.get(token, token) for token in learned)]

    @cached_property
    def _spellings(self) -> NDArray[np.object_]:
        space = " " if self.kind == "folded" else ""
        learned = [(space + token).encode() for token in self.words[1:]]
        others = (
            [" \ufffd".encode()] if self.kind in _WHOLE_WORDS else [bytes([b]) for b in range(256)]
        )
        return np.array([b"", *learned, *others], dtype=object)


def _lead(kind: Kind) -> str:
    """A space before the text makes its first word the same token as anywhere else."""
    return "" if kind == "char" else " "


def _characters(texts: list[str]) -> set[str]:
    points = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")
    return set(map(chr, np.flatnonzero(np.bincount(points)).tolist()))


def _character_counts(texts: Sequence[str]) -> Integers:
    return np.array([*Counter("".join(texts[:_TEXTS_SPELLED])).values(), 0])


def _unseen_share(counts: Integers) -> float:
    """Good-Turing: new things turn up about as often as things were seen just once.

    The last count is of the unknown ones.
    """
    unseen = 1 + np.count_nonzero(counts[:-1] == 1) + counts[-1]
    return min(0.2, float(unseen / counts.sum()))
