"""A beam search over small edits: one model proposes them, and discriminators choose."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from counterfoil.corpus.passages import Edit, Passage, is_word
from counterfoil.settings import Settings

Words = tuple[str, ...]
Gap = tuple[int, int]
Floats = NDArray[np.float32]

HIDDEN = ""
"""Stands for a word that a discriminator is not shown."""
_LONGEST_GAP = 3
_ODDS_OF_AN_OPINION = 4


class Rewrite(NamedTuple):
    """A text, and the probability of the wanted label by its writer's own classifier."""

    text: str
    confidence: float


class Proposal(NamedTuple):
    gap: Gap
    words: Words
    promise: float  # In nats: how well the words fit there.
    likeness: float  # To the words that they replace, at most 1.


class Editor(Protocol):
    """The models behind a search, set to one wanted label."""

    def may_replace(self, word: str) -> bool: ...

    def is_common(self, word: str) -> bool:
        """Whether it says so little that an edit of a neighbour may take it along."""

    def odds(self, texts: Sequence[Words]) -> Floats:
        """The label's log-odds in each text, and how many words speak against it: [texts, 2]."""

    def propose(
        self, texts: Sequence[Words], gaps: Sequence[list[Gap]]
    ) -> list[list[Proposal]]: ...

    def merit(self, texts: Sequence[Words]) -> Floats:
        """Fluency, and all else that is too slow to ask of every draft, in nats: [texts]."""


class SearchSettings(Settings):
    beam: int = Field(default=2, ge=1, le=64, description="Drafts kept after each edit")
    suspects: int = Field(default=3, ge=1, le=64, description="Words of a draft to edit around")
    shortlist: int = Field(default=10, ge=1, le=1000, description="Drafts judged for fluency")
    edits: int = Field(default=8, ge=1, le=64, description="The most in a sentence")
    goal: float = Field(default=3, description="Log-odds beyond which the label gains little")
    label_weight: float = Field(default=5, ge=0, description="Of the label's log-odds")
    opinion_cost: float = Field(default=15, ge=0, description="Nats for each word against it")
    likeness_weight: float = Field(default=3, ge=0, description="Of new words' likeness to old")
    edit_cost: float = Field(default=1, ge=0, description="Nats for each place that is edited")
    word_cost: float = Field(default=10, ge=0, description="Nats for each word taken or added")


class _Draft(NamedTuple):
    words: Words
    edits: tuple[Edit, ...]  # At places of the original sentence.
    cost: float
    promise: float = 0.0
    odds: float = 0.0
    reward: float = 0.0  # At most 0.
    score: float = 0.0


@dataclass
class _Task:
    passage: Passage
    free: list[bool]  # Which words may be replaced.
    beam: list[_Draft] = field(default_factory=list)
    finished: list[_Draft] = field(default_factory=list)
    seen: set[Words] = field(default_factory=set)


@dataclass(frozen=True)
class Search:
    """Maximises the label's reward, plus fluency, less the cost of the edits.

    `strength` multiplies the reward, and the log-odds up to which it grows.
    """

    editor: Editor
    settings: SearchSettings
    strength: float

    def rewrite(self, sentences: Sequence[str], top: int) -> list[list[Rewrite]]:
        tasks, originals = [], []
        for passage in map(Passage, sentences):
            pairs = zip(passage.words, passage.fixed, strict=True)
            free = [not fixed and self.editor.may_replace(word) for word, fixed in pairs]
            # A name cannot be changed, so what it says of the label must not be made up for.
            pairs = zip(passage.words, passage.fixed, strict=True)
            shown = tuple(HIDDEN if fixed and is_word(word) else word for word, fixed in pairs)
            tasks.append(_Task(passage, free, seen={shown}))
            originals.append([_Draft(shown, (), 0.0)])
        for task, drafts in zip(tasks, self._scored(self._rewarded(originals)), strict=True):
            task.beam, task.finished = drafts, list(drafts)
        for _ in range(self.settings.edits):
            for task in tasks:
                task.beam = [draft for draft in task.beam if -draft.reward > self._least_gain]
            if not (active := [task for task in tasks if task.beam]):
                break
            self._advance(active, max(self.settings.shortlist, 2 * top))
        return [_best(task, top) for task in tasks]

    @property
    def _least_gain(self) -> float:
        """In reward, for an edit to be worth judging. Fluency alone is no reason to edit."""
        return (self.settings.edit_cost + self.settings.word_cost) / 4

    def _advance(self, tasks: list[_Task], shortlist: int) -> None:
        """Edit each task's drafts once more."""
        owned = [(task, draft) for task in tasks for draft in task.beam]
        gaps = [
            self._gaps(*pair, blame) for pair, blame in zip(owned, self._blame(owned), strict=True)
        ]
        proposals = iter(self.editor.propose([d.words for _, d in owned], [list(g) for g in gaps]))
        places = iter(gaps)
        groups = [
            [
                new
                for draft in task.beam
                for new in self._edited(task, draft, next(proposals), next(places))
            ]
            for task in tasks
        ]
        hopeful = []
        for task, group in zip(tasks, self._rewarded(groups), strict=True):
            least = min(draft.reward for draft in task.beam) + self._least_gain
            gaining = [draft for draft in group if draft.reward > least]
            gaining.sort(key=lambda draft: draft.cost - draft.reward - draft.promise)
            hopeful.append(gaining[:shortlist])
        for task, group in zip(tasks, self._scored(hopeful), strict=True):
            task.finished += group
            task.beam = sorted(group, key=lambda draft: -draft.score)[: self.settings.beam]

    def _blame(self, owned: list[tuple[_Task, _Draft]]) -> list[dict[int, float]]:
        """How much the label gains when a word is hidden, for each that may still be replaced."""
        texts, suspects = [], []
        for task, draft in owned:
            places = {at: to for at, to in _places(task, draft).items() if task.free[at]}
            suspects.append(list(places))
            texts += [(*draft.words[:to], HIDDEN, *draft.words[to + 1 :]) for to in places.values()]
        odds = iter((self.editor.odds(texts) @ [1, -_ODDS_OF_AN_OPINION]).tolist() if texts else [])
        return [{at: next(odds) for at in each} for each in suspects]

    def _gaps(self, task: _Task, draft: _Draft, blame: dict[int, float]) -> dict[Gap, int]:
        """The gaps to fill in a draft, each with where it starts in the original sentence."""
        places, words = _places(task, draft), task.passage.words
        suspects = sorted(blame, key=lambda at: -blame[at])[: self.settings.suspects]
        common = self.editor.is_common
        loose = {at for at in blame if at in suspects or common(words[at])}
        gaps = {}
        for suspect in suspects:
            for start in range(suspect - _LONGEST_GAP + 1, suspect + 1):
                # An insertion takes the capital from an opening word, so that must be no name.
                plain = start == suspects[0] or (start in loose and common(words[start]))
                fitting = plain or not task.passage.opens_with_capital(start)
                if start in places and fitting and task.passage.admits(start):
                    gaps[places[start], places[start]] = start
                for end in range(suspect + 1, start + _LONGEST_GAP + 1):
                    whole = loose.issuperset(range(start, end))
                    if whole and places[end - 1] - places[start] == end - 1 - start:
                        gaps[places[start], places[end - 1] + 1] = start
        return gaps

    def _edited(
        self, task: _Task, draft: _Draft, proposals: list[Proposal], origins: dict[Gap, int]
    ) -> Iterator[_Draft]:
        settings = self.settings
        for (start, end), new, promise, likeness in proposals:
            words = draft.words[:start] + new + draft.words[end:]
            if words in task.seen or len(words) < min(2, len(draft.words)):
                continue
            task.seen.add(words)
            origin, old = origins[start, end], draft.words[start:end]
            while old and new and old[0] == new[0]:
                origin, old, new = origin + 1, old[1:], new[1:]
            while old and new and old[-1] == new[-1]:
                old, new = old[:-1], new[:-1]
            cost = settings.edit_cost + settings.word_cost * max(len(old), len(new))
            cost -= settings.likeness_weight * likeness
            edit = Edit(origin, origin + len(old), new)
            # Of two insertions in one place, one that extends the word before it comes first.
            edits = (edit, *draft.edits) if origin > origins[start, end] else (*draft.edits, edit)
            yield _Draft(words, edits, draft.cost + cost, promise)

    def _rewarded(self, groups: list[list[_Draft]]) -> list[list[_Draft]]:
        settings, texts = self.settings, [draft.words for group in groups for draft in group]
        odds = self.editor.odds(texts) if texts else np.zeros((0, 2))
        shortfall = np.logaddexp(0, self.strength * settings.goal - odds[:, 0])
        rewards = -self.strength * (
            settings.label_weight * shortfall + settings.opinion_cost * odds[:, 1]
        )
        found = zip(odds[:, 0].tolist(), rewards.tolist(), strict=True)
        return [[_Draft(*draft[:4], *next(found)) for draft in group] for group in groups]

    def _scored(self, groups: list[list[_Draft]]) -> list[list[_Draft]]:
        texts = [draft.words for group in groups for draft in group]
        found = iter(self.editor.merit(texts).tolist() if texts else [])
        return [
            [draft._replace(score=draft.reward + next(found) - draft.cost) for draft in group]
            for group in groups
        ]


def _places(task: _Task, draft: _Draft) -> dict[int, int]:
    """Where the draft has each of the original words that it keeps."""
    places, at, shift = dict[int, int](), 0, 0
    end_of_text = len(task.passage.words)
    for start, end, words in (*_in_order(draft.edits), Edit(end_of_text, end_of_text, ())):
        places |= {kept: kept + shift for kept in range(at, start)}
        at, shift = end, shift + len(words) - (end - start)
    return places


def _in_order(edits: Sequence[Edit]) -> list[Edit]:
    """From first to last, with those that touch made one."""
    merged: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        if merged and merged[-1].end == edit.start:
            last = merged.pop()
            edit = Edit(last.start, edit.end, last.words + edit.words)
        merged.append(edit)
    return merged


def _best(task: _Task, top: int) -> list[Rewrite]:
    return [
        Rewrite(
            task.passage.apply(_in_order(draft.edits)), float(np.exp(-np.logaddexp(0, -draft.odds)))
        )
        for draft in sorted(task.finished, key=lambda draft: -draft.score)[:top]
    ]
