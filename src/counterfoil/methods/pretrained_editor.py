"""Editing with no training: a masked language model proposes, and two other models choose."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from counterfoil.decoding.editing import HIDDEN, Floats, Gap, Proposal, SearchSettings, Words
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.pretrained import Pretrained

SEARCH = SearchSettings(
    beam=1, suspects=2, shortlist=8, goal=3, label_weight=6, opinion_cost=14, word_cost=7
)
_PROPOSER = "distilbert/distilbert-base-uncased"
_CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_LANGUAGE_MODEL = "distilbert/distilgpt2"
_POLES = {
    "negative": "bad terrible awful horrible disgusting rude hate worst worse poor dirty slow cold",
    "positive": "good great excellent wonderful delicious polite love best better fine clean quick",
}
_NEUTRAL = 1.0
"""Standard deviations along the line between the poles, within which a word leans neither way."""
_COMMONEST = slice(1996, 7000)
"""The proposer's words go by frequency, from "the"."""
_MILD = 0.5
_PROPOSED = 4
_LIKENESS = 8
_LEANING = 2.0
_NEGATIONS = {"not", "no", "never", "nothing", "without"}
_NEGATED_WORDS = 3
_COMMON = {"a", "an", "the", "very", "so", "too", "really", "always", *_NEGATIONS}


class SentimentModels:
    """The three models, loaded once, and how far each word leans to the positive."""

    def __init__(self, hardware: Hardware) -> None:
        self.classifier = Pretrained(_CLASSIFIER, "AutoModelForSequenceClassification", hardware)
        self.proposer = Pretrained(_PROPOSER, "AutoModelForMaskedLM", hardware)
        self.language = Pretrained(_LANGUAGE_MODEL, "AutoModelForCausalLM", hardware)
        self.labels = list(_POLES)
        self.ids: dict[str, int] = self.proposer.tokeniser.get_vocab()
        self.words = sorted(self.ids, key=self.ids.__getitem__)
        whole = [w.isascii() and w.isalpha() and (w == "a" or len(w) > 1) for w in self.words]
        self.barred = torch.tensor(whole, device=hardware.device).float().log()
        vectors = self.proposer.model.get_input_embeddings().weight.float()
        self.meanings = functional.normalize(vectors - vectors.mean(0))
        low, high = (self.meanings[[self.ids[w] for w in pole.split()]] for pole in _POLES.values())
        # Vectors differ most by how common their words are, which is no opinion.
        common = self.meanings[_COMMONEST]
        frequency = functional.normalize(common[:100].mean(0) - self.meanings.mean(0), dim=0)
        line = high.mean(0) - low.mean(0)
        line -= (line @ frequency) * frequency
        along = (self.meanings @ line - (common @ line).median()) / (common @ line).std()
        self.leanings = functional.softshrink(along, _NEUTRAL).clamp(-4, 4)


@dataclass
class PretrainedEditor:
    """Like the trained one, it sets a classifier of the whole beside a sum over the words."""

    models: SentimentModels
    sign: int  # 1 to make a text positive, and -1 to make it negative.
    _known_odds: dict[Words, float] = field(default_factory=dict)

    def may_replace(self, word: str) -> bool:
        """A word that is rare to the models, as names are, only if it holds an opinion."""
        known = word.partition("'")[0] in self.models.ids or word.endswith("n't")
        return known or bool(self._leaning(word))

    def is_common(self, word: str) -> bool:
        return word in _COMMON

    def odds(self, texts: Sequence[Words]) -> Floats:
        classified, found = self._odds(texts), []
        for text in texts:
            evidence = list(self._evidence(text))
            opinions = sum(min(1.0, max(0.0, -each - _MILD)) for each in evidence)
            found.append(((classified(text) + sum(evidence)) / 2, opinions))
        return np.array(found, np.float32)

    def merit(self, texts: Sequence[Words]) -> Floats:
        language = self.models.language
        spelled = [language.tokeniser.bos_token + _prose(text) for text in texts]
        return language.each(spelled, language.log_likelihoods)

    def propose(self, texts: Sequence[Words], gaps: Sequence[list[Gap]]) -> list[list[Proposal]]:
        models, mask = self.models, self.models.proposer.tokeniser.mask_token
        asked = [(row, start, end) for row, each in enumerate(gaps) for start, end in each]
        found: list[list[Proposal]] = [[] for _ in texts]
        if not asked:
            return found
        masked = [_prose((*texts[row][:i], mask, *texts[row][j:])) for row, i, j in asked]
        fits = torch.from_numpy(models.proposer.each(masked, self._at_mask)).to(models.barred)
        olds = models.proposer.tokeniser(
            [" ".join(texts[row][i:j]) for row, i, j in asked], add_special_tokens=False
        )
        old = torch.stack([models.meanings[pieces].sum(0) for pieces in olds["input_ids"]])
        likeness = functional.normalize(old) @ models.meanings.T
        merits = fits + models.barred + _LIKENESS * likeness
        leaning = (merits + _LEANING * self.sign * models.leanings).topk(_PROPOSED).indices
        # The likeliest is tried however it leans, as it may be a "do" for a "don't".
        best = torch.cat([merits.argmax(1, keepdim=True), leaning], 1)
        columns = (
            each.tolist() for each in (best, fits.gather(1, best) / 2, likeness.gather(1, best))
        )
        for (row, start, end), tokens, *figures in zip(asked, *columns, strict=True):
            words = [(models.words[token],) for token in tokens]
            fillers = [((), -3.0, 0.0), *zip(words, *figures, strict=True)]
            found[row] += (Proposal((start, end), *filler) for filler in fillers)
        return found

    def _at_mask(self, inputs: Any) -> Tensor:
        """Each word's log-probability in the gap, without the cost of all other places'."""
        proposer = self.models.proposer
        places = (inputs["input_ids"] == proposer.tokeniser.mask_token_id).int().argmax(1)
        hidden = proposer.model.base_model(**inputs).last_hidden_state
        hidden = proposer.model.vocab_transform(hidden[torch.arange(len(places)), places])
        logits: Tensor = proposer.model.vocab_projector(
            proposer.model.vocab_layer_norm(functional.gelu(hidden))
        )
        return logits.float().log_softmax(1)

    def _evidence(self, text: Words) -> Iterator[float]:
        """Each word's, for the wanted label. A negation turns round the few that follow it."""
        negated = 0
        for word in text:
            if word in _NEGATIONS or word.endswith("n't"):
                negated = _NEGATED_WORDS
                yield -self.sign / 2
            else:
                negated = negated if word.isalpha() else 0
                yield self._leaning(word) * (-0.5 if negated else 1)
                negated = max(0, negated - 1)

    def _leaning(self, word: str) -> float:
        if word in self.models.ids:
            return self.sign * float(self.models.leanings[self.models.ids[word]])
        # A word of several pieces has no vector, so the classifier says if it is a clear opinion.
        odds = self._odds([(word,)])((word,)) if word.isascii() and word.isalpha() else 0.0
        return odds / 3 if abs(odds) > 7 else 0.0

    def _odds(self, texts: Sequence[Words]) -> Callable[[Words], float]:
        """Classify whichever of the texts are new, and give a way to look any of them up."""
        classifier, known = self.models.classifier, self._known_odds

        def work(inputs: Any) -> Tensor:
            logits: Tensor = classifier.model(**inputs).logits.float()
            return self.sign * logits.diff()[:, 0]

        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            spelled = [_prose(text, classifier.tokeniser.mask_token) for text in new]
            known.update(zip(new, classifier.each(spelled, work).tolist(), strict=True))
        return known.__getitem__


def _prose(words: Words, hidden: str = "John") -> str:
    """Folded words as a sentence, with something in the place of each hidden one."""
    spelled = ({HIDDEN: hidden, "i": "I"}.get(word, word) for word in words)
    text = "".join(word if word in ".,;:!?" else f" {word}" for word in spelled).strip()
    return text[:1].upper() + text[1:]
