"""Each system's probabilities on a trial, which the `detection` check and its plots share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from counterfoil.corpus.pieces import words_of
from counterfoil.metrics.detection import Floats
from counterfoil.metrics.label_judge import LabelJudge
from counterfoil.reviewing.evidence import Evidence
from counterfoil.reviewing.trials import Trial
from counterfoil.runs.run import Run

FEWEST = 5


def too_little(trial: Trial) -> str | None:
    """Why nothing can be measured, if it cannot."""
    sides = trial.train, trial.valid, trial.test
    if min(np.bincount(side.genuine, minlength=2).min() for side in sides) < FEWEST:
        return f"This needs {FEWEST} genuine and {FEWEST} other texts on each side of the split."
    return None


def chances_by(_: Evidence, run: Run, trial: Trial) -> Floats:
    """A detector's own probabilities. Any other run's scores are calibrated as a baseline's are."""
    if run.can("detect"):
        return run.score(trial.test.texts)
    return _calibrated(lambda texts: run.score(texts)[:, None], trial)


def baselines(evidence: Evidence, trial: Trial) -> dict[str, Floats]:
    train = trial.train
    if train.forged:  # Then they learn from text that is spaced in this way.
        spaced = [" ".join(words_of(text)) for text in trial.test.texts]
        trial = replace(trial, test=trial.test._replace(texts=spaced))
    found = {
        "Majority": np.full(len(trial.test.texts), train.genuine.mean()),
        "Length alone": _calibrated(_lengths, trial),
    }
    for name, run in evidence.models.of_texts(list(compress(train.texts, train.genuine))).items():
        found[f"{name} SLOR"] = chances_by(evidence, run, trial)
    linear = LabelJudge(train.texts, [str(genuine) for genuine in train.genuine])
    return found | {"Linear TF-IDF": _calibrated(linear.margins, trial)}


def _lengths(texts: Sequence[str]) -> Floats:
    """With its square, so that both the short and the long may be suspect."""
    logs = np.log1p([len(words_of(text)) for text in texts])
    return np.stack([logs, logs**2], 1)


def _calibrated(features: Callable[[Sequence[str]], Floats], trial: Trial) -> Floats:
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(features(trial.valid.texts), trial.valid.genuine)
    return np.asarray(model.predict_proba(features(trial.test.texts))[:, 1], np.float64)
