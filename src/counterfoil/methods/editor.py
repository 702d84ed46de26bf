"""A trained `edit` run's networks, as the search wants them."""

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
from counterfoil.decoding.editing import HIDDEN, Floats, Gap, Proposal, Words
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
_DOUBT = 0.3
"""A word counts as a whole opinion once its log-odds are this far above the threshold."""
_ADVISERS_GOAL = 3


class ProposalSettings(Settings):
    count: int = Field(default=8, ge=1, le=100, description="Fillers tried in each gap")
    guidance: float = Field(default=3.5, ge=0, description="Extra weight on what the label changes")
    likeness: float = Field(default=6, ge=0, description="Nats for resembling the old words")
    opinion: float = Field(
        default=1.7, ge=0, description="Log-odds from which a word is an opinion"
    )
    advice: float = Field(default=4, ge=0, description="Weight of a pretrained model's verdict")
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
        self.column = model.shape.column_of(label)

    def may_replace(self, word: str) -> bool:
        return word in self.lexicon.ids and word not in self.lexicon.names

    def is_common(self, word: str) -> bool:
        return self.lexicon.ids[word] <= _COMMON

    def odds(self, texts: Sequence[Words]) -> Floats:
        def work(batch: Batch) -> Tensor:
            against = self.model.leanings.against(batch, self.label, self.column)
            opinions = ((against - self.settings.opinion) / _DOUBT).clamp(0, 1).sum(1)
            return torch.stack([self._odds(self.model.classifier(batch)), opinions], 1)

        return self._for_each(work, texts)

    def merit(self, texts: Sequence[Words]) -> Floats:
        """Under the language model that is told the label. Part of a word's rarity is forgiven."""
        unigram = functional.pad(self.model.unigram[1:], (1, 1))

        def work(batch: Batch) -> Tensor:
            found = self.model.language.log_probabilities(batch)
            return (found - self.settings.rarity * unigram[batch.tokens]).sum(1)

        merits = self._for_each(work, texts)
        if adviser := self.model.adviser:
            shortfalls = functional.softplus(_ADVISERS_GOAL - self._odds(adviser.judge(texts)))
            merits -= self.settings.advice * shortfalls.cpu().numpy()
        return merits

    def _odds(self, log_probabilities: Tensor) -> Tensor:
        """[rows, 1 + labels] -> the wanted label's log-odds, [rows]."""
        found = log_probabilities[:, self.label]
        return found - (-found.clamp(max=-1e-6).expm1()).log()

    def propose(self, texts: Sequence[Words], gaps: Sequence[list[Gap]]) -> list[list[Proposal]]:
        found: list[list[Proposal]] = [[] for _ in texts]
        order = sorted((row for row in range(len(texts)) if gaps[row]), key=lambda r: len(texts[r]))
        for start in range(0, len(order), _TEXTS_PROPOSED_FOR):
            rows = order[start : start + _TEXTS_PROPOSED_FOR]
            batch = Batch.of(self._encode([texts[row] for row in rows]), self.device)
            places = [(at, *gap) for at, row in enumerate(rows) for gap in gaps[row]]
            best = self._fill(
                batch,
                torch.tensor(places, device=self.device),
                self._advice([texts[row] for row in rows], places),
            )
            for (at, *gap), *columns in zip(places, *(t.tolist() for t in best), strict=True):
                found[rows[at]] += (
                    Proposal((gap[0], gap[1]), self.lexicon.fillers[filler], promise, likeness)
                    for filler, promise, likeness in zip(*columns, strict=True)
                )
        return found

    def _fill(self, batch: Batch, gaps: Tensor, advice: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each gap's best fillers, their log-probabilities and their likeness: [gaps, count]."""
        infiller, settings, lexicon = self.model.infiller, self.settings, self.lexicon
        contexts, labels = infiller.contexts(batch, gaps), batch.labels[gaps[:, 0]]
        told, untold = (infiller.hidden(contexts, each) for each in (labels, 0 * labels))
        sums = functional.pad(lexicon.meanings[batch.tokens].cumsum(1), (0, 0, 1, 0))
        old = functional.normalize(sums[gaps[:, 0], gaps[:, 2]] - sums[gaps[:, 0], gaps[:, 1]])
        likeness = old @ lexicon.filler_meanings.T
        # The rest of the sentence still speaks for its old label (Ho and Salimans 2022).
        merits = infiller.output(untold.lerp(told, 1 + settings.guidance))
        if advice.ndim:  # Half of how well a word fits, whatever the label, is then the adviser's.
            merits = merits + (advice - infiller.output(untold).log_softmax(1)).nan_to_num(0) / 2
        count = min(settings.count, merits.shape[1])
        best = merits.add(likeness, alpha=settings.likeness).topk(count).indices
        # Deleting is always tried.
        best = functional.pad(best, (1, 0))
        promise = infiller.output(told).log_softmax(1).gather(1, best)
        return best, promise, likeness.gather(1, best)

    def _advice(self, texts: Sequence[Words], gaps: Sequence[tuple[int, int, int]]) -> Tensor:
        """Each filler's log-probability in each gap of one word, and else NaN: [gaps, fillers]."""
        asked = {at: (row, start) for at, (row, start, end) in enumerate(gaps) if end == start + 1}
        if not self.model.adviser or not asked:
            return torch.tensor(torch.nan)
        masked = [(*texts[row][:at], HIDDEN, *texts[row][at + 1 :]) for row, at in asked.values()]
        fits = self.model.adviser.fits(
            masked, [at for _, at in asked.values()], self.lexicon.fillers
        )
        advice = fits.new_full((len(gaps), fits.shape[1]), torch.nan)
        advice[list(asked)] = fits
        return advice

    def _for_each(self, work: Callable[[Batch], Tensor], texts: Sequence[Words]) -> Floats:
        return for_each_text(work, self._encode(texts), self.device)

    def _encode(self, texts: Sequence[Words]) -> Sequences:
        find, unknown = self.lexicon.ids.get, self.model.shape.vocabulary
        tokens = np.array([find(word, unknown) for word in chain.from_iterable(texts)], np.int64)
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        tokens = np.insert(tokens, lengths.cumsum(), BOUNDARY)
        return Sequences(tokens, lengths + 1, np.full((len(texts), 1), self.label))
