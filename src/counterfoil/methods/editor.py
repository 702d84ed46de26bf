"""A trained `edit` run's three networks, as the search wants them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from counterfoil.corpus.batches import BOUNDARY, Sequences
from counterfoil.corpus.tokenisers import Tokeniser
from counterfoil.decoding.editing import Floats, Gap, Proposal, Words
from counterfoil.methods.fillers import is_name
from counterfoil.methods.sources import for_each_text
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.settings import Settings

if TYPE_CHECKING:
    from counterfoil.methods.edit import Editing

_COMMON = 100
"""Ids go by frequency, and this many are words such as "the" and "very"."""
_TEXTS_PROPOSED_FOR = 64


class ProposalSettings(Settings):
    count: int = Field(default=8, ge=1, le=100, description="Fillers tried in each gap")
    guidance: float = Field(default=3.5, ge=0, description="Extra weight on what the label changes")
    likeness: float = Field(default=6, ge=0, description="Nats for resembling the old words")
    rarity: float = Field(
        default=0.7, ge=0, le=1, description="Share of a word's rarity that fluency forgives"
    )


class _Lexicon(NamedTuple):
    ids: dict[str, int]
    names: set[str]
    fillers: list[Words]
    meanings: Tensor  # Of each token, and last of the unknown: [vocabulary + 1, width].
    filler_meanings: Tensor  # [fillers, width]


@lru_cache(maxsize=8)
def _lexicon(model: "Editing", tokeniser: Tokeniser) -> _Lexicon:
    ids = {word.lower(): token for token, word in enumerate(tokeniser.words) if token != BOUNDARY}
    vectors = model.language.generator.embedding.tokens.detach()
    meanings = functional.pad(functional.normalize(vectors - vectors.mean(0)), (0, 0, 0, 1))
    meanings[BOUNDARY] = 0
    names = {word.lower() for word in tokeniser.words if is_name(word)}
    fillers = functional.normalize(meanings[model.fillers.tokens].sum(1))
    return _Lexicon(ids, names, model.fillers.spelled(tokeniser.words), meanings, fillers)


class TrainedEditor:
    def __init__(
        self, model: "Editing", tokeniser: Tokeniser, label: int, hardware: Hardware
    ) -> None:
        self.model, self.label, self.device = model, label, hardware.device
        self.settings, self.lexicon = model.settings.proposals, _lexicon(model, tokeniser)

    def may_replace(self, word: str) -> bool:
        return word in self.lexicon.ids and word not in self.lexicon.names

    def is_common(self, word: str) -> bool:
        return self.lexicon.ids[word] <= _COMMON

    def odds(self, texts: Sequence[Words]) -> Floats:
        def work(batch: Batch) -> Tensor:
            found = torch.stack(self.model.classifier.with_clauses(batch), 1)[..., self.label]
            return found - (-found.clamp(max=-1e-6).expm1()).log()

        return self._for_each(work, texts)

    def fluency(self, texts: Sequence[Words]) -> Floats:
        """Under the language model that is told the label. Part of a word's rarity is forgiven."""
        unigram = functional.pad(self.model.unigram[1:], (1, 1))

        def work(batch: Batch) -> Tensor:
            found = self.model.language.log_probabilities(batch)
            return (found - self.settings.rarity * unigram[batch.tokens]).sum(1)

        return self._for_each(work, texts)

    def propose(self, texts: Sequence[Words], gaps: Sequence[list[Gap]]) -> list[list[Proposal]]:
        found: list[list[Proposal]] = [[] for _ in texts]
        order = sorted((row for row in range(len(texts)) if gaps[row]), key=lambda r: len(texts[r]))
        for start in range(0, len(order), _TEXTS_PROPOSED_FOR):
            rows = order[start : start + _TEXTS_PROPOSED_FOR]
            batch = Batch.of(self._encode([texts[row] for row in rows]), self.device)
            places = [(at, *gap) for at, row in enumerate(rows) for gap in gaps[row]]
            best = self._fill(batch, torch.tensor(places, device=self.device))
            for (at, *gap), *columns in zip(places, *(t.tolist() for t in best), strict=True):
                found[rows[at]] += (
                    Proposal((gap[0], gap[1]), self.lexicon.fillers[filler], promise, likeness)
                    for filler, promise, likeness in zip(*columns, strict=True)
                )
        return found

    def _fill(self, batch: Batch, gaps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each gap's best fillers, their log-probabilities and their likeness: [gaps, count]."""
        infiller, settings, lexicon = self.model.infiller, self.settings, self.lexicon
        contexts, labels = infiller.contexts(batch, gaps), batch.labels[gaps[:, 0]]
        told, untold = (infiller.hidden(contexts, each) for each in (labels, 0 * labels))
        sums = functional.pad(lexicon.meanings[batch.tokens].cumsum(1), (0, 0, 1, 0))
        old = functional.normalize(sums[gaps[:, 0], gaps[:, 2]] - sums[gaps[:, 0], gaps[:, 1]])
        likeness = old @ lexicon.filler_meanings.T
        # The rest of the sentence still speaks for its old label (Ho and Salimans 2022).
        merits = infiller.output(untold.lerp(told, 1 + settings.guidance))
        count = min(settings.count, merits.shape[1])
        best = merits.add(likeness, alpha=settings.likeness).topk(count).indices
        # Deleting is always tried.
        best = functional.pad(best, (1, 0))
        promise = infiller.output(told).log_softmax(1).gather(1, best)
        return best, promise, likeness.gather(1, best)

    def _for_each(self, work: Callable[[Batch], Tensor], texts: Sequence[Words]) -> Floats:
        return for_each_text(work, self._encode(texts), self.device)

    def _encode(self, texts: Sequence[Words]) -> Sequences:
        find, unknown = self.lexicon.ids.get, self.model.shape.vocabulary
        tokens = np.array([find(word, unknown) for word in chain.from_iterable(texts)], np.int64)
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        tokens = np.insert(tokens, lengths.cumsum(), BOUNDARY)
        return Sequences(tokens, lengths + 1, np.full((len(texts), 1), self.label))
