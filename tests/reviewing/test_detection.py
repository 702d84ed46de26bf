import numpy as np
import pytest
from sklearn import metrics

import counterfoil
from counterfoil import CounterfoilError
from counterfoil.corpus.texts import Corpus
from counterfoil.metrics.calibration import calibrate
from counterfoil.metrics.detection import detection_scores


def backwards(text):
    return " ".join(reversed(text[:-1].lower().split())).capitalize() + "."


def test_the_scores_are_those_of_scikit_learn():
    random = np.random.default_rng(0)
    chances, weights = random.integers(0, 21, 4000) / 20, random.random(4000)
    genuine = random.random(4000) < chances
    found, flags = detection_scores(chances, genuine, weights), (~genuine, chances < 0.5)
    assert found.pop("Calibration error") < 0.03
    assert found == pytest.approx(
        {
            "ROC AUC": metrics.roc_auc_score(genuine, chances, sample_weight=weights),
            "MCC": metrics.matthews_corrcoef(*flags, sample_weight=weights),
            "F1": metrics.f1_score(*flags, sample_weight=weights),
            "Accuracy": metrics.accuracy_score(*flags, sample_weight=weights),
        }
    )
    assert detection_scores(chances**3, genuine, weights)["Calibration error"] > 0.15


def test_calibration_finds_the_true_scale():
    random = np.random.default_rng(0)
    scores = np.stack([random.normal(0, 4, 20_000), np.ones(20_000)], 1)
    genuine = random.logistic(size=20_000) < scores @ [0.4, -1]
    scales, _ = calibrate(scores, genuine, np.ones(20_000), [1, 0])
    assert scales == pytest.approx([0.4, -1], abs=0.05)


@pytest.mark.parametrize(("positive", "passes"), [("fine", True), ("odd", False)])
def test_a_detector_stands_beside_the_baselines(detector_run, tmp_path, positive, passes):
    real = detector_run.splits.test.texts
    test = Corpus(
        [*real, *map(backwards, real)], {"kind": ["fine"] * len(real) + ["odd"] * len(real)}
    )
    result = counterfoil.review(
        detector_run, test=test, positive=positive, quick=True, out=tmp_path
    )
    finding = result.subjects[0]["detection"]
    figures = {figure.name: figure.value.value for figure, _ in finding.figures}
    assert (finding.verdict != "fail", figures["ROC AUC"] > 0.9) == (passes, passes)
    assert figures["Majority: ROC AUC"] == figures["Length alone: ROC AUC"] == 0.5
    assert {"n-gram SLOR: MCC", "Linear TF-IDF: F1"} < set(figures)
    assert passes or finding.examples
    assert "Catches against false alarms" in (tmp_path / "index.html").read_text()


def test_without_labels_it_is_tried_on_forgeries_and_says_so(detector_run):
    finding = counterfoil.review(detector_run, quick=True).subjects[0]["detection"]
    assert "our own forgeries" in finding.summary
    with pytest.raises(CounterfoilError, match="needs labels"):
        counterfoil.review(detector_run, positive="fine", quick=True)
    with pytest.raises(CounterfoilError, match="Name the genuine ones"):
        counterfoil.review(detector_run, test=Corpus(["a", "b"], {"kind": ["x", "y"]}), quick=True)


def test_wellformed_fails_scrambled_samples_and_passes_real_ones(detector_run, sentences):
    real = detector_run.splits.valid.texts
    result = counterfoil.review(
        real, list(map(backwards, real)), train=sentences, detector=detector_run, quick=True
    )
    assert [subject["wellformed"].verdict for subject in result.subjects] == ["pass", "fail"]
