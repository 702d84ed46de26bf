"""Networks that say whether a text is genuine, and which of its words are at fault."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.networks.adopted import WIDTH, Adopted, Pieces, widened
from counterfoil.networks.batch import Batch
from counterfoil.networks.layers import Store, drop, highest, mean_over_time, packed, unpacked
from counterfoil.networks.reader import Reader
from counterfoil.networks.spelling import character_ngrams
from counterfoil.settings import Settings

_COUNTED_WORDS = 100_000
_OWN_VECTORS = 6000
_FEWEST_FOR_A_VECTOR = 5
_BITS = 14
_BANDS = 8
_SHAPES = 5


class ProofreaderSettings(Settings):
    embedding: int = Field(default=64, ge=1, le=8192, description="Size of a word's vector")
    width: int = Field(default=96, ge=1, le=8192, description="Hidden size in each direction")
    dropout: float = Field(default=0.15, ge=0, lt=1, description="Of the words' vectors")


class Reading(NamedTuple):
    genuine: Tensor  # [rows], in log-odds.
    faults: Tensor  # [rows, most words + 1], in log-odds.
    surprise: Tensor | None = None  # The same shape: nats for each word, given those around it.


class Spelled(NamedTuple):
    """Texts whose tokens number the batch's different words, and what is known of those."""

    texts: Batch
    ids: Tensor  # [words]
    kinds: Tensor  # [words, 2]: each one's band of frequency, and its shape.
    grams: Tensor  # All their character n-grams.
    offsets: Tensor  # [words]


class Proofreader(nn.Module):
    """Two LSTMs over words, each known by its spelling, its capitals and how common it is.

    Guessing each word from the others (Rei 2017) teaches it more than one verdict a text can.
    """

    def __init__(self, settings: ProofreaderSettings) -> None:
        super().__init__()
        self.settings, size, width = settings, settings.embedding, settings.width
        self.reader = Reader(_OWN_VECTORS, size, width)
        self.grams = nn.Parameter(torch.randn(2**_BITS, size) * 0.1)
        self.kinds = nn.Parameter(torch.randn(_BANDS + _SHAPES, size) * 0.05)
        self.expect = nn.Linear(2 * width, size)
        self.mix = nn.Linear(2 * width + size, width)
        self.fault, self.verdict = nn.Linear(width, 1), nn.Linear(width, 1)
        self.lexicon = Store()
        self._counts: dict[str, tuple[int, int]] = {}

    def count(self, texts: Sequence[list[str]]) -> None:
        counts = Counter(word.lower() for word in chain.from_iterable(texts))
        self.lexicon["words"] = packed(counts.most_common(_COUNTED_WORDS))
        self._counts = {}

    def prepare(self, texts: Sequence[list[str]], training: bool) -> Spelled:
        if not self._counts:
            listed = enumerate(unpacked(self.lexicon["words"]), start=1)
            self._counts = {"": (0, 1 << 30)} | {word: (at, count) for at, (word, count) in listed}
        flat = list(chain.from_iterable(texts))
        numbers = {word: number for number, word in enumerate(dict.fromkeys(["", *flat]))}
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        tokens = np.zeros((len(texts), lengths.max() + 1), np.int64)
        tokens[np.arange(tokens.shape[1]) < lengths[:, None]] = list(map(numbers.__getitem__, flat))
        folded = list(map(str.lower, numbers))
        ids, counts = np.array([self._counts.get(word, (0, 0)) for word in folded]).T
        own = (counts >= _FEWEST_FOR_A_VECTOR) & (ids < _OWN_VECTORS)
        # A training text has counted its own words, which a new text has not.
        bands = np.log2(1 + (counts - training).clip(0, 2 ** (_BANDS - 1) - 1)).astype(np.int64)
        kinds = np.stack([bands, _BANDS + np.array(list(map(_shape, numbers)))], 1)
        grams, offsets = character_ngrams(folded, 4, _BITS)
        arrays = tokens, lengths + 1, tokens[:, :0], np.where(own, ids, _OWN_VECTORS), kinds
        tensors = [
            torch.from_numpy(a).to(self.grams.device) for a in (*arrays, grams, offsets[:-1])
        ]
        return Spelled(Batch(*tensors[:3]), *tensors[3:])

    def forward(self, given: Spelled, training: bool) -> Reading:
        texts, rate = given.texts, self.settings.dropout * training
        own = functional.embedding(given.ids, self.reader.embedding)
        own = own * (torch.rand_like(own[:, :1]) >= rate) if training else own
        spellings = functional.embedding_bag(given.grams, self.grams, given.offsets)
        words = 3 * (own + 2 * spellings + functional.embedding(given.kinds, self.kinds).sum(1))
        vectors = functional.embedding(texts.tokens, words)
        before, onwards = self.reader(drop(vectors, rate), texts)
        after = functional.pad((onwards * texts.present[..., None])[:, 1:], (0, 0, 0, 1))
        expected = self.expect(torch.cat([before, after], 2))
        fit = expected * vectors.to(expected.dtype)
        hidden = self.mix(torch.cat([before, onwards, fit], 2)).relu()
        surprise = None
        if training:  # Among the batch's own words, which costs little.
            logits = (expected @ words.T).flatten(0, 1)
            surprise = functional.cross_entropy(logits, texts.tokens.flatten(), reduction="none")
            surprise = surprise.view_as(texts.tokens)
        genuine = self.verdict(highest(hidden, texts.present))[:, 0]
        return Reading(genuine.float(), self.fault(hidden)[..., 0].float(), surprise)


class PretrainedProofreader(nn.Module):
    """The same two verdicts, from the last layer of a Hugging Face encoder or language model."""

    def __init__(self) -> None:
        super().__init__()
        self.adopted = Adopted("AutoModel")
        self.fault, self.verdict = nn.Linear(WIDTH, 1), nn.Linear(WIDTH, 1)

    def prepare(self, texts: Sequence[list[str]], training: bool) -> Pieces:
        return self.adopted.pieces(texts)

    def forward(self, given: Pieces, training: bool) -> Reading:
        hidden = self.adopted.hidden(given)
        hidden = widened(functional.layer_norm(hidden, hidden.shape[2:]))
        faults = self.fault(hidden)[..., 0].gather(1, functional.pad(given.lasts, (0, 1)))
        return Reading(
            self.verdict(mean_over_time(hidden, given.present))[:, 0].float(), faults.float()
        )


def _shape(word: str) -> int:
    return (
        0
        if word.islower()
        else 1
        if word.istitle()
        else 2
        if word.isupper()
        else 3 + word.isdigit()
    )
