"""Quality, diversity and copying figures for a set of generated texts."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from counterfoil import notebook
from counterfoil.corpus.reading import Source, read_corpus
from counterfoil.errors import CounterfoilError
from counterfoil.metrics.bleu import ORDERS, SMOOTHING, Floats, bleu, self_bleu
from counterfoil.metrics.ngrams import distinct_shares
from counterfoil.metrics.words import Words, to_words
from counterfoil.version import __version__


@dataclass(frozen=True)
class Measurement:
    """What `measure` found. A figure that was not computed is None, and `skipped` says why."""

    samples: int
    empty_samples: int
    one_word_samples: int
    mean_words: float
    bleu: dict[int, float] | None
    self_bleu: dict[int, float] | None
    distinct: dict[int, float | None]
    duplicates: float  # The share of samples that repeat an earlier one.
    copies: float | None  # The share of samples that are a training text.
    skipped: dict[str, str]
    read: dict[str, str]  # For the samples, references and training texts, what was read.
    signature: str

    def rows(self) -> list[tuple[str, str]]:
        """For a person."""

        def skipped(name: str) -> str:
            return f"skipped: {self.skipped[name]}"

        def by_order(name: str) -> str:
            scores = getattr(self, name) or {}
            cells = [
                f"{order}: {score:.3f}" for order, score in scores.items() if score is not None
            ]
            if name in self.skipped:
                cells.append(f"the rest {skipped(name)}" if cells else skipped(name))
            return "   ".join(cells)

        sizes = (
            f"{self.samples:,}, of {self.mean_words:.1f} words on average; "
            f"{self.empty_samples:,} empty, {self.one_word_samples:,} of one word"
        )
        return [
            ("Samples", sizes),
            ("BLEU", by_order("bleu")),
            ("Self-BLEU", by_order("self_bleu")),
            ("Distinct", by_order("distinct")),
            ("Duplicates", f"{self.duplicates:.2%}"),
            ("Copies", skipped("copies") if self.copies is None else f"{self.copies:.2%}"),
        ]

    def _repr_html_(self) -> str:
        return notebook.table([*self.rows(), ("Signature", self.signature)])

    def to_dict(self) -> dict[str, Any]:
        """The object that `counterfoil measure --json` prints."""
        return {
            name: {str(key): value[key] for key in value} if isinstance(value, dict) else value
            for name, value in asdict(self).items()
        }


def measure(
    samples: Source,
    *,
    references: Source | None = None,
    train: Source | None = None,
    protocol: str = "default",
    text_column: str | int | None = None,
    split_sentences: bool = False,
    encoding: str | None = None,
) -> Measurement:
    """Score every sample: BLEU needs `references`, and the share of copies needs `train`."""
    sources = {"samples": samples, "references": references, "train": train}
    if sum(isinstance(source, str) and source == "-" for source in sources.values()) > 1:
        raise CounterfoilError("Standard input can be read only once. Name a file for the others.")
    read = partial(
        read_corpus, text_column=text_column, split_sentences=split_sentences, encoding=encoding
    )
    corpora = {
        role: read(source, keep_blank=role == "samples")
        for role, source in sources.items()
        if source is not None
    }
    for role, corpus in corpora.items():
        if not len(corpus):
            raise CounterfoilError(f"`{role}` holds no text. Give it at least one.")
    groups = to_words(*(corpus.texts for corpus in corpora.values()), protocol=protocol)
    words = dict(zip(corpora, groups, strict=True))
    settings = {
        "protocol": protocol,
        "unit": "sentence" if split_sentences else "text",
        **{role: len(corpora[role]) if role in corpora else "none" for role in sources},
        "smoothing": SMOOTHING,
        "self-bleu": "leave-one-out",
        "version": __version__,
    }
    return _measurement(
        **words,
        read={role: corpus.describe() for role, corpus in corpora.items()},
        signature="|".join(f"{name}:{value}" for name, value in settings.items()),
    )


def _measurement(
    samples: Words,
    references: Words | None = None,
    train: Words | None = None,
    *,
    read: dict[str, str],
    signature: str,
) -> Measurement:
    keys = samples.sentence_keys()
    distinct = distinct_shares(samples, max(ORDERS))
    skipped = {}
    if references is None:
        skipped["bleu"] = "needs real text to compare with (--references FILE)"
    if len(samples) < 2:
        skipped["self_bleu"] = "needs at least two samples"
    if None in distinct.values():
        skipped["distinct"] = f"no sample has {samples.lengths.max() + 1} or more words"
    if train is None:
        skipped["copies"] = "needs the training text (--train FILE)"
    return Measurement(
        samples=len(samples),
        empty_samples=int(np.sum(samples.lengths == 0)),
        one_word_samples=int(np.sum(samples.lengths == 1)),
        mean_words=float(samples.lengths.mean()),
        bleu=None if references is None else _means(bleu(samples, references)),
        self_bleu=None if "self_bleu" in skipped else _means(self_bleu(samples)),
        distinct=distinct,
        duplicates=(len(keys) - len(np.unique(keys))) / len(keys),
        copies=None if train is None else float(np.isin(keys, train.sentence_keys()).mean()),
        skipped=skipped,
        read=read,
        signature=signature,
    )


def _means(scores: dict[int, Floats]) -> dict[int, float]:
    return {order: float(values.mean()) for order, values in scores.items()}
