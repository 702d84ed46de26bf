"""Almost-well-formed text, made from the real thing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from random import Random
from typing import Literal, NamedTuple, get_args

Corruption = Literal["drop", "double", "swap", "substitute", "ending", "misspell", "splice"]
CORRUPTIONS: tuple[Corruption, ...] = get_args(Corruption)

_STEM, _ENDING = 3, 3
_COMMON_ENDINGS = 40
_TRIES = 8


class Forgery(NamedTuple):
    words: list[str]
    faults: list[int]  # The places of the words at or just after what went wrong.


class Forger:
    """Corrupts texts with the corpus's own words and endings, so that it serves any language."""

    def __init__(self, texts: Sequence[list[str]]) -> None:
        self._texts = texts
        counts = Counter(word.lower() for word in chain.from_iterable(texts))
        self._ranked = [word for word, _ in counts.most_common() if word[0].isalpha()]
        self._ranks = {word: rank for rank, word in enumerate(self._ranked)}
        self._forms = _other_forms(self._ranked)

    def forge(
        self, words: list[str], random: Random, kinds: Sequence[Corruption] = CORRUPTIONS
    ) -> Forgery:
        """The words with one fault, of a random kind that they allow."""
        for _ in range(_TRIES):
            corrupt: Callable[..., Forgery] = getattr(self, f"_{random.choice(kinds)}")
            forgery = corrupt(words, random.randrange(len(words)), random)
            if forgery.words and forgery.words != words:
                return _with_opening_like(words, forgery)
        return self._double(words, 0, random)

    def _drop(self, words: list[str], at: int, random: Random) -> Forgery:
        """A word or a few. A text that is cut out of another most often loses its start."""
        at = 0 if random.random() < 0.3 else at
        size = random.choice([1, 1, 1, 2, 3] if at else [1, 2, 2, 3, 3])
        return Forgery(words[:at] + words[at + size :], [at])

    def _double(self, words: list[str], at: int, random: Random) -> Forgery:
        """The word again, or else any word of the corpus."""
        extra = words[at] if random.random() < 0.3 else random.choice(random.choice(self._texts))
        return Forgery([*words[: at + 1], extra.lower(), *words[at + 1 :]], [at + 1])

    def _swap(self, words: list[str], at: int, random: Random) -> Forgery:
        other, swapped = min(at + random.choice([1, 1, 2]), len(words) - 1), list(words)
        swapped[at], swapped[other] = words[other], words[at]
        return Forgery(swapped, [at, other])

    def _substitute(self, words: list[str], at: int, random: Random) -> Forgery:
        """By a word that is about as common, so that rarity gives nothing away."""
        if (rank := self._ranks.get(words[at].lower())) is None:
            return Forgery(words, [])
        other = random.randrange(rank // 2, min(2 * rank + 20, len(self._ranked)))
        return _replaced(words, at, self._ranked[other])

    def _ending(self, words: list[str], at: int, random: Random) -> Forgery:
        places = [place for place, word in enumerate(words) if word.lower() in self._forms]
        if not places:
            return Forgery(words, [])
        at = random.choice(places)
        return _replaced(words, at, random.choice(self._forms[words[at].lower()]))

    def _misspell(self, words: list[str], at: int, random: Random) -> Forgery:
        """Names are left alone, as nobody knows how they are spelled."""
        word = words[at].lower()
        if len(word) < 3 or not word.isalpha() or (at and word != words[at]):
            return Forgery(words, [])
        cut = random.randrange(1, len(word))
        head, tail, letter = word[:cut], word[cut:], random.choice(random.choice(self._ranked))
        slips = [head + tail[1:], head + letter + tail, head + letter + tail[1:]]
        return _replaced(
            words, at, random.choice([*slips, head[:-1] + tail[0] + head[-1] + tail[1:]])
        )

    def _splice(self, words: list[str], at: int, random: Random) -> Forgery:
        other, at = random.choice(self._texts), max(at, 1)
        cut = min(max(1, at + random.randint(-2, 2)), len(other) - 1)
        return Forgery(words[:at] + other[cut:], [at])


def _replaced(words: list[str], at: int, new: str) -> Forgery:
    new = new.capitalize() if words[at][0].isupper() else new
    return Forgery([*words[:at], new, *words[at + 1 :]], [at])


def _with_opening_like(original: list[str], forgery: Forgery) -> Forgery:
    """A misplaced opening capital would give a forgery away for the wrong reason."""
    words, first = list(forgery.words), original[0]
    if first.istitle() and words[0] != first:
        words = [
            word.lower() if word == first and at < 3 else word for at, word in enumerate(words)
        ]
        words[0] = words[0][0].upper() + words[0][1:]
    return Forgery(words, [min(at, len(words) - 1) for at in forgery.faults])


def _other_forms(words: Sequence[str]) -> dict[str, list[str]]:
    """For each word, those that differ from it by one of the commonest changes of ending."""
    endings = defaultdict(list)
    for word in words:
        for cut in range(max(_STEM, len(word) - _ENDING), len(word) + 1):
            endings[word[:cut]].append(word[cut:])
    changes = [
        (stem, old, new)
        for stem, own in endings.items()
        for old in own[:12]
        for new in own[:12]
        if old[:1] != new[:1]
    ]
    common = dict(Counter(change[1:] for change in changes).most_common(_COMMON_ENDINGS))
    forms = defaultdict(list)
    for stem, old, new in changes:
        if (old, new) in common:
            forms[stem + old].append(stem + new)
    return dict(forms)
