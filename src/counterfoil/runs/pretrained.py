"""`pretrained:sentiment`, which rewrites English with no corpus and no training."""

from collections.abc import Sequence

from counterfoil.corpus.labels import LabelSet
from counterfoil.decoding.editing import Rewrite, Search
from counterfoil.methods.pretrained_editor import SEARCH, PretrainedEditor, SentimentModels
from counterfoil.networks.hardware import Hardware
from counterfoil.runs.marking import Span
from counterfoil.runs.rewriting import Rewriter

_SENTENCES_AT_ONCE = 32
"""Each gap of each has a row of the vocabulary's size."""


class Sentiment(Rewriter):
    def __init__(self, hardware: Hardware) -> None:
        self._models = SentimentModels(hardware)
        self.labels = LabelSet({"sentiment": self._models.labels})

    def __repr__(self) -> str:
        return "<pretrained:sentiment>"

    def rewrite_sentences(
        self, sentences: Sequence[str], to: str, strength: float, top: int
    ) -> list[list[Rewrite]]:
        _, label = self.labels.spell(int(self.labels.parse([to])[0]))
        editor = PretrainedEditor(self._models, 1 if label == "positive" else -1)
        search, starts = (
            Search(editor, SEARCH, strength),
            range(0, len(sentences), _SENTENCES_AT_ONCE),
        )
        parts = (search.rewrite(sentences[at : at + _SENTENCES_AT_ONCE], top) for at in starts)
        return [each for part in parts for each in part]

    def token_log_probabilities(
        self, source: str, rewrite: str, to: str
    ) -> list[tuple[Span, float]]:
        language = self._models.language
        (found,) = language.each(
            [language.tokeniser.bos_token + rewrite], language.log_probabilities
        )
        spans = language.tokeniser(rewrite, return_offsets_mapping=True)["offset_mapping"]
        return list(zip(spans, found.tolist(), strict=False))
