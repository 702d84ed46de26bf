"""BLEU and Self-BLEU 2 to 5 beside fast-bleu (C++), 10,000 sentences against 10,000.

Both sides start from the same lines of text, tokenised and in memory, and end with a score for
each sentence and order. fast-bleu's time covers `str.split`; ours covers the whole of `to_words`.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
from fast_bleu import BLEU, SelfBLEU  # type: ignore[import-untyped]

from counterfoil.metrics.bleu import ORDERS, Floats, bleu, self_bleu
from counterfoil.metrics.words import to_words

Scorer = Callable[[list[str], list[str]], Floats]

CORPORA = {"COCO": "coco", "news": "emnlp_news"}
REPEATS = 5  # Of our side, which is too brief to time once.


def rows(data: Path) -> Iterator[tuple[str, float, float]]:
    """The name of each piece of work, fast-bleu's seconds and ours."""
    for name, folder in CORPORA.items():
        texts = [_tokenised(data / folder / file) for file in ("train.txt", "test.txt")]
        peer_seconds, peer_scores = _timed(peer, *texts)
        seconds, scores = zip(*(_timed(_ours, *texts) for _ in range(REPEATS)), strict=True)
        np.testing.assert_allclose(scores[0], peer_scores, atol=1e-6)
        yield f"BLEU and Self-BLEU 2 to 5, {name}", peer_seconds, median(seconds)


def _tokenised(path: Path) -> list[str]:
    (words,) = to_words(path.read_text(encoding="utf-8").splitlines())
    texts = np.split(words.ids, words.offsets[1:-1])
    return [" ".join(words.vocabulary[word] for word in text) for text in texts]


def _timed(scorer: Scorer, samples: list[str], references: list[str]) -> tuple[float, Floats]:
    start = perf_counter()
    scores = scorer(samples, references)
    return perf_counter() - start, scores


def peer(samples: list[str], references: list[str]) -> Floats:
    weights = {order: (1 / order,) * order for order in ORDERS}
    hypotheses = [text.split() for text in samples]
    quality = BLEU([text.split() for text in references], weights).get_score(hypotheses)
    sameness = SelfBLEU(hypotheses, weights).get_score()
    return np.array([scores[order] for scores in (quality, sameness) for order in ORDERS])


def _ours(samples: list[str], references: list[str]) -> Floats:
    sample_words, reference_words = to_words(samples, references)
    both = bleu(sample_words, reference_words), self_bleu(sample_words)
    return np.array([scores[order] for scores in both for order in ORDERS])
