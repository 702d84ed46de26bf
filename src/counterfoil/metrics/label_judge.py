"""A linear classifier of labels. It judges models, and takes no part in training any."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from counterfoil.metrics.protocols import splitter


class LabelJudge:
    """Balanced logistic regression on the TF-IDF of words and word pairs seen twice or more."""

    def __init__(self, texts: Sequence[str], labels: Sequence[str]) -> None:
        terms = TfidfVectorizer(
            tokenizer=splitter(), token_pattern=None, lowercase=False, ngram_range=(1, 2), min_df=2
        )
        model = LogisticRegression(C=10, class_weight="balanced", solver="newton-cg", tol=1e-6)
        self._pipeline = make_pipeline(terms, model).fit(texts, labels)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.str_]:
        """Each text's likeliest label."""
        return np.asarray(self._pipeline.predict(texts))

    def margins(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """Its log-odds: [texts, labels], or [texts, 1] for the second of two."""
        return np.asarray(self._pipeline.decision_function(texts)).reshape(len(texts), -1)
