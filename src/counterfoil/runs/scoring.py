"""How genuine a run finds each text, and which words it suspects."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterfoil.corpus.pieces import MOST_WORDS, Piece, pieces_of
from counterfoil.corpus.texts import listed_texts
from counterfoil.errors import CounterfoilError
from counterfoil.methods.sources import for_each_text, log_likelihoods, log_unigram

if TYPE_CHECKING:
    from counterfoil.runs.run import Run

Basis = Literal["detector", "discriminator", "likelihood"]
Floats = NDArray[np.float64]

_CAPABILITIES: dict[Basis, str] = {
    "detector": "detect",
    "discriminator": "discriminate",
    "likelihood": "likelihood",
}
_CHARACTERS_AT_ONCE = 500_000
_TOKENS_A_WORD = {"word": 1, "bpe": 2, "char": 8}
_NATS_OF_A_FAULT = 4
_SUSPECT = 0.5
_WORST_OF_A_BAD_PIECE = 0.1


class Suspect(NamedTuple):
    """A word, where the text has it, and how far it is suspected, from 0 to 1."""

    word: str
    start: int
    end: int
    suspicion: float


class Explanation(NamedTuple):
    score: float
    suspects: list[Suspect]


def bases_of(run: "Run") -> list[Basis]:
    """What the run can score by, the default first."""
    return [basis for basis, capability in _CAPABILITIES.items() if run.can(capability)]


class Scorer:
    """Higher is more genuine. A text's score is the mean of its pieces', and NaN if it is blank.

    A detector gives a calibrated probability, a discriminator the sigmoid of its output, and a
    likelihood SLOR (Pauls and Klein 2012): the nats a token by which it beats a unigram model.
    """

    def __init__(self, run: "Run", by: str | None = None) -> None:
        able = bases_of(run)
        if not able:
            run.require("detect")
        if by not in (None, *able):
            raise CounterfoilError(f"{run.record.method} scores by {' or '.join(able)}, not {by!r}")
        self.basis = next(basis for basis in able if by in (None, basis))
        self._run, self._model = run, run.require(_CAPABILITIES[self.basis])
        self._by_sentence = self.basis == "detector" and bool(self._model.by_sentence)
        self._most_words, self.scale = MOST_WORDS, (0.0, 1.0)
        if self.basis == "discriminator" and run.can("soft rows"):
            # Such a critic reads texts of a limited length, and its zero and its unit mean nothing.
            room = run.record.longest // _TOKENS_A_WORD[run.tokeniser.kind]
            self._most_words = min(MOST_WORDS, max(1, room))
            self.scale = (run.summary and run.summary.critic_scale) or self._scale_on_real_text()

    def score(self, texts: Sequence[str]) -> Floats:
        parts = (self._scored(part)[0] for part in _parts(listed_texts(texts)))
        return np.concatenate([np.zeros(0), *parts])

    def explain(self, texts: Sequence[str]) -> list[Explanation]:
        found: list[Explanation] = []
        for part in _parts(listed_texts(texts)):
            scores, owned, totals, faults = self._scored(part)
            suspects: list[list[Suspect]] = [[] for _ in part]
            for at, (row, piece) in enumerate(owned):
                text, spans = part[row], piece.spans(part[row])
                own = self._blame(text, piece, totals[at]) if faults is None else faults[at]
                own = own[: len(spans)]
                least = (
                    _SUSPECT
                    if totals[at] > 0
                    else np.clip(own.max(), _WORST_OF_A_BAD_PIECE, _SUSPECT)
                )
                suspects[row] += (
                    Suspect(text[start:end], start, end, suspicion)
                    for (start, end), suspicion in zip(spans, own.tolist(), strict=False)
                    if suspicion >= least
                )
            found += map(Explanation, scores.tolist(), suspects)
        return found

    def _scale_on_real_text(self) -> tuple[float, float]:
        splits = self._run.splits
        real = self._totals([], (splits.valid or splits.train).texts[:1000])[0]
        return float(np.quantile(real, 0.1)), float(real.std()) or 1.0

    def _scored(
        self, texts: list[str]
    ) -> tuple[Floats, list[tuple[int, Piece]], Floats, Floats | None]:
        """The texts' scores, and their pieces with the totals and the words' faults of those."""
        owned = [
            (row, p)
            for row, text in enumerate(texts)
            for p in pieces_of(text, self._by_sentence, self._most_words)
        ]
        if not owned:
            return np.full(len(texts), np.nan), [], np.zeros(0), None
        rows, words = [row for row, _ in owned], [piece.words for _, piece in owned]
        spelled = (texts[row][piece.start : piece.end] for row, piece in owned)
        totals, tokens, faults = self._totals(words, spelled)
        scores = (
            totals / tokens if self.basis == "likelihood" else np.exp(-np.logaddexp(0, -totals))
        )
        sizes = np.fromiter(map(len, words), np.int64, len(words))
        sums, counts = (np.bincount(rows, each, len(texts)) for each in (scores * sizes, sizes))
        return sums / np.where(counts, counts, np.nan), owned, totals, faults

    def _totals(
        self, words: Sequence[list[str]], spelled: Iterable[str]
    ) -> tuple[Floats, NDArray[np.int64] | int, Floats | None]:
        """Each piece's log-odds, the tokens that they rest on, and its words' faults if known."""
        run, device = self._run, self._run.hardware.device
        if self.basis == "detector":
            odds, faults = self._model.detect(words, run.hardware)
            return odds, 1, faults
        texts = run.encode_tokens(list(spelled))
        with run.hardware.autocast():
            if self.basis == "discriminator":
                found = for_each_text(self._model.realness, texts, device).astype(float)
                return (found - self.scale[0]) / self.scale[1], 1, None
            likelihoods = log_likelihoods(self._model, texts, device)
        plain = np.add.reduceat(self._unigram.take(texts.tokens, mode="clip"), texts.starts)
        return likelihoods - plain, texts.lengths, None

    def _blame(self, text: str, piece: Piece, total: float) -> Floats:
        """The doubt about the piece, shared out by how much it gains without each word."""
        if len(piece.words) == 1 or (total > 0 and self.basis != "likelihood"):
            return np.full(len(piece.words), float(total < 0))
        words = [piece.words[:at] + piece.words[at + 1 :] for at in range(len(piece.words))]
        spelled = (
            (text[piece.start : start].rstrip() + text[end : piece.end]).strip()
            for start, end in piece.spans(text)
        )
        gains = (self._totals(words, spelled)[0] - total).clip(min=0)
        if self.basis == "likelihood":  # Nearly any text beats a unigram model, so it has no doubt.
            return np.asarray(-np.expm1(-gains / _NATS_OF_A_FAULT))
        return np.asarray(gains / max(gains.max(), 1) * np.exp(-np.logaddexp(0, total)))

    @cached_property
    def _unigram(self) -> Floats:
        """And last 0 for unknown tokens, which the model leaves out too."""
        return np.append(log_unigram(self._run.tokeniser.counts).double().numpy(), 0)


def _parts(texts: list[str]) -> Iterator[list[str]]:
    """So that memory is bounded however long the texts are."""
    sizes = np.cumsum([len(text) + 50 for text in texts], dtype=np.int64) // _CHARACTERS_AT_ONCE
    cuts = [0, *np.flatnonzero(np.diff(sizes)) + 1, len(texts)]
    return (texts[start:end] for start, end in pairwise(cuts) if end > start)
