"""The words and phrases that an edit may put into a sentence."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.corpus.batches import BOUNDARY, Integers
from counterfoil.corpus.passages import is_word
from counterfoil.methods.base import Materials
from counterfoil.networks.batch import Batch

_LONGEST = 3
_SHARE_OF_PHRASES = 0.35
_CHANCES = (0.15, 1.0, 1.0, 1.0)
"""How readily a gap of each size is practised. An empty one is on offer everywhere."""
_TOKENS_COUNTED = 3_000_000


class Fillers(nn.Module):
    """Nothing, the commonest words, and the phrases that say most about a label.

    A filler's key is its tokens as the digits of one number. Unused rows are empty, and come last.
    """

    tokens: Tensor  # [fillers, _LONGEST], padded with `BOUNDARY`.
    keys: Tensor  # [fillers], ascending.

    def __init__(self, count: int, vocabulary: int) -> None:
        super().__init__()
        self.base = vocabulary + 1
        self.register_buffer("tokens", torch.zeros(count, _LONGEST, dtype=torch.int64))
        self.register_buffer("keys", torch.full((count,), self.base**_LONGEST))

    def choose(self, materials: Materials) -> Tensor:
        """Choose the fillers, and give each one's log-frequency."""
        train, room = materials.train.spread(_TOKENS_COUNTED), len(self.keys) - 1
        tokens = np.minimum(train.tokens, self.base - 1)
        labels = np.repeat(train.labels, train.lengths, 0)
        usable = np.array([*map(_is_proposable, materials.tokeniser.words), False])[tokens]
        keys, fitting, found = np.zeros_like(tokens), usable, []
        for size in range(_LONGEST):
            keys = keys + np.roll(tokens, -size) * self.base**size
            fitting = fitting & np.roll(usable, -size)
            found.append((keys[fitting], labels[fitting]))
        words, counts = np.unique(found[0][0], return_counts=True)
        phrases, uses, merits = _telling(*map(np.concatenate, zip(*found[1:], strict=True)))
        best = np.argsort(-merits, kind="stable")[: int(_SHARE_OF_PHRASES * room)]
        common = np.argsort(-counts, kind="stable")[: room - len(best)]
        chosen = np.concatenate([[0], words[common], phrases[best]])
        frequencies = np.concatenate([[_CHANCES[0] * len(tokens)], counts[common], uses[best]])
        order = np.argsort(chosen)
        self.keys[: len(order)] = torch.from_numpy(chosen[order])
        self.tokens.copy_(self.keys[:, None] // self._digits() % self.base)
        logs = torch.from_numpy(np.log(frequencies[order] / frequencies.mean()))
        return functional.pad(logs, (0, len(self.keys) - len(order)), value=-30)

    def draw(self, texts: Batch) -> tuple[Tensor, Tensor]:
        """A gap at each token, [rows * time, 3], and its filler or else -1, [rows * time]."""
        (rows, time), device = texts.tokens.shape, texts.tokens.device
        tokens = texts.tokens.clamp(max=self.base - 1)
        windows = functional.pad(tokens, (0, _LONGEST - 1)).unfold(1, _LONGEST, 1)
        keys = functional.pad((windows * self._digits()).cumsum(2), (1, 0))
        fillers = torch.searchsorted(self.keys, keys).clamp(max=len(self.keys) - 1)
        starts = torch.arange(time, device=device).expand(rows, -1)
        ends = starts[..., None] + torch.arange(_LONGEST + 1, device=device)
        fitting = (self.keys[fillers] == keys) & (ends < texts.lengths[:, None, None])
        races = torch.rand(keys.shape, device=device).log() / keys.new_tensor(
            _CHANCES, dtype=torch.float32
        )
        sizes = races.where(fitting, -torch.inf).argmax(2, keepdim=True)
        owners = torch.arange(rows, device=device)[:, None].expand(-1, time)
        gaps = torch.stack([owners, starts, starts + sizes[..., 0]], 2)
        return gaps.flatten(0, 1), fillers.where(fitting, -1).gather(2, sizes).flatten()

    def spelled(self, words: list[str]) -> list[tuple[str, ...]]:
        """Each filler, as folded words."""
        rows = self.tokens.tolist()
        return [tuple(words[token].lower() for token in row if token != BOUNDARY) for row in rows]

    def _digits(self) -> Tensor:
        return self.base ** torch.arange(_LONGEST, device=self.keys.device)


def is_name(word: str) -> bool:
    """Whether a token, as it is usually spelled, has a capital for any reason but being "I"."""
    return word != word.lower() and word.partition("'")[0] != "I"


def _is_proposable(word: str) -> bool:
    return is_word(word) and not is_name(word)


def _telling(keys: Integers, labels: Integers) -> tuple[Integers, Integers, np.ndarray]:
    """The different keys, their counts, and Pearson's chi-squared of each against the labels."""
    distinct, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    merits = np.zeros(len(distinct))
    for column in labels.T:
        given = np.bincount(inverse[column > 0], minlength=len(distinct))
        for label in np.unique(column[column > 0]):
            expected = given * np.mean(column[column > 0] == label)
            seen = np.bincount(inverse[column == label], minlength=len(distinct))
            merits += (seen - expected) ** 2 / (expected + 1)
    return distinct, counts, merits
