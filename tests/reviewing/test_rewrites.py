import json
import re

import pytest

import counterfoil
from counterfoil import CounterfoilError
from counterfoil.metrics.paired import paired_bleu


@pytest.fixture(scope="module")
def sad(opinions):
    return [text for text in opinions.texts if re.search("bad|awful|poor", text)][:200]


def figures(finding):
    return {figure.name: figure.value.value for figure, _ in finding.figures}


def test_good_rewrites_pass_and_each_cheat_fails(opinions, sad, tmp_path):
    good = [re.sub("bad|awful|poor", "good", text) for text in sad]
    garbled = [
        " ".join(text.split()[:-3][::-1] + text.split()[-3:] + ["good"] * 2) for text in good
    ]
    subjects = good, sad, ["a lovely one"] * len(sad), garbled
    result = counterfoil.review(
        *subjects,
        train=opinions,
        source=sad,
        to="HAPPY",
        references=[good],
        quick=True,
        out=tmp_path,
    )
    findings = [subject["transfer"] for subject in result.subjects]
    assert [finding.verdict for finding in findings] == ["pass", "fail", "fail", "fail"]
    assert [len(subject.findings) for subject in result.subjects] == [1] * 4
    found = figures(findings[0])
    assert found["BLEU to the references"] == pytest.approx(1)
    assert found["BLEU to the source"] == pytest.approx(paired_bleu(good, sad))
    assert found["Copying the input: wanted label"] == 0
    (plot,) = json.loads((tmp_path / "review.json").read_text())["plots"]
    assert plot["series"][0]["name"] == "Copy the input"


def test_a_run_is_asked_to_rewrite_its_own_test_texts(edit_run, tmp_path):
    result = counterfoil.review(edit_run, quick=True, out=tmp_path)
    assert result.subjects[0]["transfer"].verdict == "pass"
    assert len(result.plots[0].series[1].x) == 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"to": None}, "both --source and --to"),
        ({"source": ["one"]}, "200 lines and --source has 1"),
        ({"references": [["one"]]}, "--references has 1"),
        ({"train": ["no", "labels"]}, "needs labelled text"),
        ({"keep_clean": "unwritten.txt"}, "is for new text"),
        ({"source": None}, "--to is for rewrites"),
    ],
)
def test_a_mismatch_is_refused(opinions, sad, changes, message):
    with pytest.raises(CounterfoilError, match=message):
        counterfoil.review(sad, **{"train": opinions, "source": sad, "to": "happy", **changes})


@pytest.mark.parametrize(
    ("settings", "verdict"), [({}, "pass"), ({"annealing": 0, "free_bits": 0, "skip": 0}, "fail")]
)
def test_the_latent_check_catches_a_collapsed_posterior(train_latent, settings, verdict):
    finding = counterfoil.review(train_latent("vae", **settings), quick=True).subjects[0]["latent"]
    assert finding.verdict == verdict
    assert (figures(finding)["KL from the prior (nats)"] < 1) == (verdict == "fail")
