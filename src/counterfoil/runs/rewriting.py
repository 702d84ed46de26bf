"""Rewriting whole texts, a sentence at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice

from counterfoil.corpus.labels import LabelSet
from counterfoil.corpus.prose import sentence_spans
from counterfoil.corpus.texts import listed_texts
from counterfoil.decoding.editing import Rewrite
from counterfoil.errors import CounterfoilError
from counterfoil.runs.marking import Span, Word, marked_words

_TEXTS_AT_ONCE = 256
_MOST = {"strength": 10, "top": 100}


class Rewriter(ABC):
    """What a run that can transfer, and a pretrained editor, have in common."""

    labels: LabelSet

    @abstractmethod
    def token_log_probabilities(
        self, source: str, rewrite: str, to: str
    ) -> list[tuple[Span, float]]:
        """For one sentence's rewrite: where each token that the model knows is, and its figure."""

    @abstractmethod
    def rewrite_sentences(
        self, sentences: Sequence[str], to: str, strength: float, top: int
    ) -> list[list[Rewrite]]:
        """Each sentence's alternatives, the best first."""

    def transfer(self, texts: Sequence[str], to: str, *, strength: float = 1.0) -> list[str]:
        """Each text, rewritten to have the label `to`."""
        return [first.text for first, *_ in self.rewrites(texts, to, strength=strength)]

    def rewrites(
        self, texts: Sequence[str], to: str, *, strength: float = 1.0, top: int = 1
    ) -> Iterator[list[Rewrite]]:
        """For each text in turn, up to `top` different rewrites, the best first.

        A paragraph's confidence is the mean of its sentences', and a blank text's is NaN.
        """
        if not 0 <= strength <= _MOST["strength"] or not 1 <= top <= _MOST["top"]:
            raise CounterfoilError(
                f"the strength must be from 0 to {_MOST['strength']} and top from 1 to "
                f"{_MOST['top']}, not {strength} and {top}"
            )
        self.rewrite_sentences([], to, strength, top)  # Refuse a wrong label now.
        return self._stream(iter(listed_texts(texts)), to, strength, top)

    def marked(self, source: str, rewrite: str, to: str) -> list[Word]:
        """A rewrite's words: where each is, whether it is new, and its probability."""
        olds, news = sentence_spans(source), sentence_spans(rewrite)
        tokens = []
        for at, (start, end) in enumerate(news):
            old = source[slice(*olds[at])] if len(olds) == len(news) else source
            found = self.token_log_probabilities(old, rewrite[start:end], to)
            tokens += [((start + first, start + last), nats) for (first, last), nats in found]
        return marked_words(source, rewrite, tokens)

    def _stream(
        self, texts: Iterator[str], to: str, strength: float, top: int
    ) -> Iterator[list[Rewrite]]:
        while part := list(islice(texts, _TEXTS_AT_ONCE)):
            spans = list(map(sentence_spans, part))
            sentences = [
                t[start:end] for t, own in zip(part, spans, strict=True) for start, end in own
            ]
            found = (
                each
                for at in range(0, len(sentences), _TEXTS_AT_ONCE)
                for each in self.rewrite_sentences(
                    sentences[at : at + _TEXTS_AT_ONCE], to, strength, top
                )
            )
            for text, own in zip(part, spans, strict=True):
                yield _joined(text, own, list(islice(found, len(own))))


def _joined(
    text: str, spans: list[tuple[int, int]], alternatives: list[list[Rewrite]]
) -> list[Rewrite]:
    """The nth rewrite of a text takes each sentence's nth, or its last."""
    if not spans:
        return [Rewrite(text, math.nan)]
    found: dict[str, float] = {}
    for rank in range(max(map(len, alternatives))):
        chosen = [each[min(rank, len(each) - 1)] for each in alternatives]
        pieces, done = list[str](), 0
        for (start, end), sentence in zip(spans, chosen, strict=True):
            pieces += text[done:start], sentence.text
            done = end
        confidence = sum(sentence.confidence for sentence in chosen) / len(chosen)
        found.setdefault("".join(pieces) + text[done:], confidence)
    return [Rewrite(*pair) for pair in found.items()]
