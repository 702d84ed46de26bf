"""Editing with no training: a masked language model proposes, and two other models choose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from counterfoil.decoding.editing import HIDDEN, Floats, Gap, Proposal, SearchSettings, Words
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.pretrained import Pretrained

SEARCH = SearchSettings(beam=1, suspects=2, shortlist=8, goal=1.5, clause_goal=-1, word_cost=6)
_PROPOSER = "distilbert/distilbert-base-uncased"
_CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_LANGUAGE_MODEL = "distilbert/distilgpt2"
_CONSIDERED = 60
_PROPOSED = 4
_LIKENESS = 12
_TRUST = 0.6
"""In the classifier's log-odds, which are extreme even for a neutral text."""
_OPINION = 2
_JOINTS = {",", ";", "and", "but", "yet"}
_COMMON = {"a", "an", "the", "not", "no", "never", "very", "so", "too", "really", "always"}


class SentimentModels:
    """The three models, loaded once."""

    def __init__(self, hardware: Hardware) -> None:
        self.classifier = Pretrained(_CLASSIFIER, "AutoModelForSequenceClassification", hardware)
        self.proposer = Pretrained(_PROPOSER, "AutoModelForMaskedLM", hardware)
        self.language = Pretrained(_LANGUAGE_MODEL, "AutoModelForCausalLM", hardware)
        self.labels = [name.lower() for name in self.classifier.model.config.id2label.values()]
        self.ids: dict[str, int] = self.proposer.tokeniser.get_vocab()
        self.words = sorted(self.ids, key=self.ids.__getitem__)
        whole = [
            word.isascii() and word.isalpha() and (word == "a" or word[1:]) for word in self.words
        ]
        self.barred = torch.tensor(
            [0.0 if w else -torch.inf for w in whole], device=hardware.device
        )
        vectors = self.proposer.model.get_input_embeddings().weight.float()
        self.meanings = functional.normalize(vectors - vectors.mean(0))


@dataclass
class PretrainedEditor:
    models: SentimentModels
    label: int
    _known_odds: dict[Words, float] = field(default_factory=dict)

    def may_replace(self, word: str) -> bool:
        """A word that is rare to the models, as names are, only if it holds an opinion."""
        if word.partition("'")[0] in self.models.ids or word.endswith("n't"):
            return True
        return word.isascii() and abs(self._odds([(word,)])((word,))) > _OPINION

    def is_common(self, word: str) -> bool:
        return word in _COMMON

    def odds(self, texts: Sequence[Words]) -> Floats:
        clauses = [
            [tuple(words) for joint, words in groupby(text, _JOINTS.__contains__) if not joint]
            for text in texts
        ]
        known = self._odds([*texts, *(clause for each in clauses for clause in each)])
        least = [min(map(known, each or [text])) for text, each in zip(texts, clauses, strict=True)]
        return np.array([list(map(known, texts)), least], np.float32).T

    def fluency(self, texts: Sequence[Words]) -> Floats:
        language = self.models.language
        spelled = [language.tokeniser.bos_token + _prose(text) for text in texts]
        return 0.7 * language.each(spelled, language.log_likelihoods)

    def propose(self, texts: Sequence[Words], gaps: Sequence[list[Gap]]) -> list[list[Proposal]]:
        models, mask = self.models, self.models.proposer.tokeniser.mask_token
        asked = [(row, start, end) for row, each in enumerate(gaps) for start, end in each]
        found: list[list[Proposal]] = [[] for _ in texts]
        if not asked:
            return found
        masked = [_prose((*texts[row][:i], mask, *texts[row][j:])) for row, i, j in asked]
        hidden = torch.from_numpy(models.proposer.each(masked, self._at_mask))
        for (row, start, end), state in zip(asked, hidden.to(models.barred.device), strict=True):
            found[row] += self._fillers(state, texts[row][start:end], (start, end))
        return found

    def _at_mask(self, inputs: Any) -> Tensor:
        proposer = self.models.proposer
        places = (inputs["input_ids"] == proposer.tokeniser.mask_token_id).int().argmax(1)
        hidden = proposer.model.base_model(**inputs).last_hidden_state
        hidden = proposer.model.vocab_transform(hidden[torch.arange(len(places)), places])
        logits: Tensor = proposer.model.vocab_projector(
            proposer.model.vocab_layer_norm(functional.gelu(hidden))
        )
        return logits.float().log_softmax(1)

    def _fillers(self, fits: Tensor, old: Words, gap: Gap) -> list[Proposal]:
        """Of the words that fit the gap, those that best show the label by themselves."""
        models = self.models
        replaced = models.proposer.tokeniser.encode(" ".join(old), add_special_tokens=False)
        likeness = models.meanings @ functional.normalize(models.meanings[replaced].sum(0), dim=0)
        merits, best = (fits + models.barred + _LIKENESS * likeness).topk(_CONSIDERED)
        words = [(models.words[token],) for token in best.tolist()]
        shown = merits.new_tensor(list(map(self._odds(words), words))).clamp(max=4)
        # The likeliest is tried whatever it shows, as it may be a "do" for a "don't".
        chosen = best[[0, *(merits + shown).topk(_PROPOSED).indices.tolist()]].tolist()
        return [
            Proposal(gap, (), -3.0, 0.0),
            *(
                Proposal(gap, (models.words[t],), float(fits[t]), float(likeness[t]))
                for t in chosen
            ),
        ]

    def _odds(self, texts: Sequence[Words]) -> Callable[[Words], float]:
        """Judge whichever of the texts are new, and give a way to look any of them up."""
        classifier, known = self.models.classifier, self._known_odds

        def work(inputs: Any) -> Tensor:
            logits: Tensor = classifier.model(**inputs).logits.float()
            return _TRUST * (logits[:, self.label] - logits[:, 1 - self.label])

        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            spelled = [_prose(text, classifier.tokeniser.mask_token) for text in new]
            known.update(zip(new, classifier.each(spelled, work).tolist(), strict=True))
        return known.__getitem__


def _prose(words: Words, hidden: str = "John") -> str:
    """Folded words as a sentence, with something in the place of each hidden one."""
    spelled = ({HIDDEN: hidden, "i": "I"}.get(word, word) for word in words)
    text = "".join(word if word in ".,;:!?" else f" {word}" for word in spelled).strip()
    return text[:1].upper() + text[1:]
