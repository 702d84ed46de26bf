"""Yelp's sentiment transfer benchmark (Li et al. 2018), and its judges."""

import re
from functools import cache, cached_property

import numpy as np

import counterfoil
from counterfoil.metrics.label_judge import LabelJudge
from counterfoil.metrics.paired import paired_bleu
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.pretrained import Pretrained

LABELS = ("negative", "positive")
"""The files that end in .0, and in .1."""


class Yelp:
    def __init__(self, data):
        self.folder = data / "yelp"

    def sides(self, name):
        """A pair of files' lines: those that were negative, and those that were positive."""
        return [(self.folder / f"{name}.{side}").read_text("utf-8").splitlines() for side in "01"]

    @cached_property
    def train(self):
        return counterfoil.read_corpus(
            *(f"{label}={self.folder}/train.{side}" for side, label in enumerate(LABELS))
        )

    @cached_property
    def judge(self):
        return LabelJudge(self.train.texts, self.train.labels["label"])

    def rewritten(self, rewriter, sources, **options):
        return [
            rewriter.transfer(s, to, **options) for s, to in zip(sources, LABELS[::-1], strict=True)
        ]

    def scores(self, outputs, sources, references=()):
        """Accuracy by two judges, BLEU to the source and the references, G, and perplexity."""
        wanted = np.repeat(LABELS[::-1], list(map(len, outputs)))
        texts, sources, *references = (
            first + second for first, second in (outputs, sources, *references)
        )
        accuracy = 100 * np.mean(self.judge(texts) == wanted)
        bleu = 100 * paired_bleu(texts, *references) if references else np.nan
        nats, tokens = surprise(texts).sum(0)
        return (
            accuracy,
            100 * np.mean((positivity(texts) > 0) == (wanted == "positive")),
            100 * paired_bleu(texts, sources),
            bleu,
            np.sqrt(accuracy * bleu),
            np.exp(nats / tokens),
        )


@cache
def pretrained(name, kind):
    return Pretrained(f"distilbert/{name}", kind, Hardware.choose())


def positivity(texts):
    """The log-odds of a classifier that was trained on film reviews."""
    judge = pretrained(
        "distilbert-base-uncased-finetuned-sst-2-english", "AutoModelForSequenceClassification"
    )
    return judge.each(texts, lambda inputs: judge.model(**inputs).logits.float().diff()[:, 0])


def surprise(texts):
    """distilgpt2's nats, and its tokens, for each text with its spaces and capital restored."""
    language = pretrained("distilgpt2", "AutoModelForCausalLM")
    joined = [re.sub(r" (?=[.,!?;:)%]|n't|'[a-z])", "", text) for text in texts]
    spelled = [
        language.tokeniser.bos_token + re.sub(r"^\w|\bi\b", lambda m: m[0].upper(), t)
        for t in joined
    ]
    tokens = [len(ids) - 1 for ids in language.tokeniser(spelled)["input_ids"]]
    return np.stack([-language.each(spelled, language.log_likelihoods), tokens], 1)
