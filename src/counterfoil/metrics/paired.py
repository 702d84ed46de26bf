"""BLEU of rewrites, each against texts of its own."""

from collections.abc import Sequence

from sacrebleu.metrics.bleu import BLEU


def paired_bleu(texts: Sequence[str], *references: Sequence[str]) -> float:
    """Corpus BLEU from 0 to 1, lower-cased, of texts that have spaces between their words."""
    metric = BLEU(lowercase=True, tokenize="none", force=True, effective_order=True)
    return float(metric.corpus_score(texts, references).score) / 100
