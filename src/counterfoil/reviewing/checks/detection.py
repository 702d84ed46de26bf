"""Does a run tell genuine texts from the others better than plain baselines do?"""

from dataclasses import replace

import numpy as np

from counterfoil.corpus.texts import counted
from counterfoil.metrics.detection import Floats, detection_scores
from counterfoil.reviewing import detections
from counterfoil.reviewing.estimates import Estimate, exactly
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation
from counterfoil.reviewing.trials import Cases, Trial

_RESAMPLES = 100
_SHOWN = 4
_CALIBRATED = 0.1


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    run, trial = samples.subject.run, samples.subject.trial
    if run is None or trial is None:
        return "This is for a run that scores text, with --positive."
    if reason := detections.too_little(trial):
        return reason
    chances, test = evidence.whole.once(detections.chances_by, run, trial), trial.test
    own, rivals = _estimates(chances, test), evidence.whole.once(_baselines, trial)
    best = max(rivals, key=lambda name: rivals[name]["ROC AUC"].value)
    area, theirs = own["ROC AUC"], rivals[best]["ROC AUC"]
    caveat = (
        " The bad texts are our own forgeries: for real faults, give a labelled --test."
        * test.forged
    )
    figures = {name: Figure(name, value, unit="score") for name, value in own.items()}
    figures["ROC AUC"] = replace(
        figures["ROC AUC"],
        meaning=f"Its ROC AUC is {{value}}, and a plain baseline's {theirs.value:.3f} ({best}): "
        f"train a detector for longer, with labels, or from a pretrained model.{caveat}",
        worse="lower",
        fails_at=0.05,
        expected=theirs,
    )
    if run.can("detect"):
        figures["Calibration error"] = replace(
            figures["Calibration error"],
            meaning="Its probabilities are off by {value} on these texts, which are unlike those "
            "it learned from: choose --keep by trying it, or train with labels.",
            fails_at=2 * _CALIBRATED,
            expected=exactly(_CALIBRATED),
        )
    others = [
        Figure(f"{name}: {score}", found[score], unit="score")
        for name, found in rivals.items()
        for score in ("ROC AUC", "MCC", "F1")
    ]
    order = np.argsort(chances, kind="stable")
    wronged = order[test.genuine[order] & (chances[order] < 0.5)][:_SHOWN]
    missed = order[~test.genuine[order] & (chances[order] >= 0.5)][::-1][:_SHOWN]
    examples = [
        Example(f"{kind}, but scored {chances[row]:.2f}", test.texts[row])
        for kind, rows in (("Genuine", wronged), ("Not genuine", missed))
        for row in rows
    ]
    method = (
        f"{counted(len(test.texts), 'test text')}, {test.genuine.mean():.0%} of them genuine, "
        f"scored by the run's {run.scorer().basis}. F1 is that of the others. The baselines learn "
        f"from the run's training text{' and forgeries of it' * trial.train.forged}, and all but "
        "a detector are calibrated on its validation text."
    )
    if trial.overlap:
        method += f" Left out as training texts too: {counted(trial.overlap, 'test text')}."
    clear = f"Its ROC AUC is {area.value:.3f}, and the best baseline's {theirs.value:.3f} ({best})."
    clear += caveat
    return Observation([*figures.values(), *others], clear, method, examples)


def _baselines(evidence: Evidence, trial: Trial) -> dict[str, dict[str, Estimate]]:
    found = evidence.once(detections.baselines, trial)
    return {name: _estimates(chances, trial.test) for name, chances in found.items()}


def _estimates(chances: Floats, test: Cases) -> dict[str, Estimate]:
    """With the errors of a Bayesian bootstrap (Rubin 1981), which never loses a rare class."""
    size = len(chances)
    weights = np.random.default_rng(0).exponential(size=(_RESAMPLES, size))
    draws = [list(detection_scores(chances, test.genuine, each).values()) for each in weights]
    whole = detection_scores(chances, test.genuine, np.ones(size))
    ends, errors = np.quantile(draws, [0.025, 0.975], 0).T.tolist(), np.std(draws, 0).tolist()
    return {
        name: Estimate(float(value), low, high, error, size)
        for (name, value), (low, high), error in zip(whole.items(), ends, errors, strict=True)
    }


CHECK = Check(
    "detection",
    "Does it tell genuine text from the rest?",
    "lose to a plain baseline, or mislead",
    observe,
    applies=lambda samples, _: samples.subject.trial is not None,
)
