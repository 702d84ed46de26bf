"""What can be done with the codes of a latent-variable run."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray

from counterfoil.corpus.folding import words_in
from counterfoil.corpus.labels import LabelSet
from counterfoil.corpus.passages import is_word
from counterfoil.corpus.texts import Corpus, listed_texts
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.sampler import warn_of_cuts
from counterfoil.errors import CounterfoilError
from counterfoil.methods.sources import for_each_text

if TYPE_CHECKING:
    from counterfoil.runs.run import Run

Codes = NDArray[np.float32]

_DECODED_AT_ONCE = 4096
_TEXTS_IN_A_MEAN = 2000
_MOST_STEPS = 1000


class Space:
    """A run's latent space. Decoding is greedy, and a blank text stays blank."""

    def __init__(self, run: "Run") -> None:
        self._run, self._model = run, run.require("encode")
        self._mean_code = lru_cache(maxsize=16)(self._mean_code_of)

    def encode(self, texts: Sequence[str]) -> Codes:
        """[texts, code]."""
        run = self._run
        with run.hardware.autocast():
            sequences = run.encode_tokens(listed_texts(texts) or [""])
            return for_each_text(self._model.codes, sequences, run.hardware.device)[: len(texts)]

    def decode(self, codes: Codes, like: Sequence[str] | None = None) -> list[str]:
        """The text of each code. A decoder that reads labels gets those of the texts `like`."""
        run, model, size = self._run, self._run.require("decode"), self._run.record.settings["code"]
        codes = np.asarray(codes, np.float32)
        if codes.shape[1:] != (size,) or not np.isfinite(codes).all():
            raise CounterfoilError(f"codes must be rows of {size} finite numbers")
        labels = np.zeros((len(codes), len(run.labels.columns)), np.int64)
        if like and labels.size:
            labels[:] = for_each_text(model.labels_of, run.encode_tokens(like), run.hardware.device)
        greedy, texts = Draw(0, random=torch.Generator(run.hardware.device).manual_seed(0)), []
        for start in range(0, len(codes), _DECODED_AT_ONCE):
            part = (
                torch.tensor(each[start : start + _DECODED_AT_ONCE]) for each in (codes, labels)
            )
            batch = model.decode(
                *(each.to(run.hardware.device) for each in part), greedy, run.hardware
            )
            sequences = batch.sequences()
            warn_of_cuts(int(sequences.unfinished().sum()), run.record.longest)
            texts += run.tokeniser.decode(sequences)
        return texts

    def reconstruct(self, texts: Sequence[str]) -> list[str]:
        return self._moved(texts, 0.0)

    def interpolate(self, first: str, last: str, steps: int = 7) -> list[str]:
        """The texts at `steps` even points from one text's code to the other's, both included."""
        if not 2 <= steps <= _MOST_STEPS:
            raise CounterfoilError(f"steps must be from 2 to {_MOST_STEPS:,}, not {steps}")
        ends = self.encode([first, last])
        codes = np.linspace(ends[0], ends[1], steps)
        # A straight line between two codes runs nearer the origin than any real code lies.
        lengths = np.linspace(np.linalg.norm(ends[0]), np.linalg.norm(ends[1]), steps)
        codes *= (lengths / np.linalg.norm(codes, axis=1).clip(min=1e-9))[:, None]
        return self.decode(codes, [first if 2 * at < steps else last for at in range(steps)])

    def offset(
        self, texts: Sequence[str], source: str, to: str, *, strength: float = 1.5
    ) -> list[str]:
        """Add the mean code of training texts that are `to`, less that of those that are `source`.

        Each is a label, or else a word that the texts hold (Zhao et al. 2018, section 7).
        """
        if not abs(strength) <= 10:
            raise CounterfoilError(f"the strength must be from -10 to 10, not {strength}")
        if self._run.can("transfer") and self._run.labels.matching(to):
            raise CounterfoilError(f"this run's codes hold no labels. Use transfer --to {to}")
        before, after = map(self._mean_code, (source, to))
        return self._moved(texts, strength * (after - before))

    def cluster(self, texts: Sequence[str], count: int = 8, seed: int = 0) -> NDArray[np.int64]:
        """Each text's cluster by k-means, numbered from 0 for the largest."""
        from sklearn.cluster import KMeans

        codes = self.encode(texts)
        if not 1 <= count <= (different := len(np.unique(codes, axis=0))):
            raise CounterfoilError(
                f"{count:,} clusters cannot be made of {different:,} different texts. Ask for fewer"
            )
        found = KMeans(count, n_init=3, random_state=seed).fit_predict(codes)
        return np.asarray(np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found])

    def topics(self, words: int = 10) -> list[list[str]]:
        """Each topic's words, the strongest topic first. A dimension has a topic at either end."""
        weights, spellings = self._run.require("topics").topics().cpu(), self._run.tokeniser.words
        counts = self._run.tokeniser.counts
        # A rare word's weight is mostly noise.
        trust = counts * np.array(list(map(is_word, spellings)))
        centred = weights.numpy() - (weights.numpy() @ counts / counts.sum())[:, None]
        merits = centred * (trust / (trust + 30))
        merits = np.where(trust > 0, np.concatenate([merits, -merits]), -np.inf)
        best = np.argsort(-merits, 1)[:, : min(words, np.count_nonzero(trust))]
        strongest = np.argsort(-np.take_along_axis(merits, best, 1).sum(1))[: len(weights)]
        return [[spellings[word] for word in best[topic]] for topic in strongest]

    def _mean_code_of(self, mark: str) -> Codes:
        return np.asarray(self.encode(_texts_with(self._run.splits.train, mark)).mean(0))

    def _moved(self, texts: Sequence[str], offset: Codes | float) -> list[str]:
        written = self.decode(self.encode(texts) + offset, texts)
        return [new if old.strip() else old for old, new in zip(texts, written, strict=True)]


def _texts_with(corpus: Corpus, mark: str) -> list[str]:
    """Some of the texts that have this label or, if it is none, this word."""
    labels, texts = LabelSet.of(corpus), []
    if labels.matching(mark):
        name, value = labels.spell(int(labels.parse([mark]).max()))
        texts = [
            t for t, cell in zip(corpus.texts, corpus.labels[name], strict=True) if cell == value
        ]
    if not texts and (words := words_in(mark)):
        likely = (text for text in corpus.texts if words[0].partition("'")[0][:-1] in text.lower())
        texts = [text for text in likely if set(words) <= set(words_in(text))]
    if not texts:
        raise CounterfoilError(f"no training text has the label or the word {mark!r}")
    return texts[:: 1 + len(texts) // _TEXTS_IN_A_MEAN]
