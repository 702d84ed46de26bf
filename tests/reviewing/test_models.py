"""The parts of a review that need trained models, and `compare`."""

import json
import random
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

import counterfoil
from counterfoil import CounterfoilError
from counterfoil.cli.app import app
from counterfoil.metrics.words import to_words
from counterfoil.reviewing import curves, models
from counterfoil.reviewing.reverse import ReverseScore
from counterfoil.reviewing.subjects import Subject


def named(finding, name):
    return next((figure, verdict) for figure, verdict in finding.figures if name in figure.name)


@pytest.fixture(scope="module")
def corpus(write):
    return write(1500, "corpus")


@pytest.fixture(scope="module")
def mle(corpus, write, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "mle"
    return counterfoil.train(corpus, folder, test=write(500, "test"))


@pytest.fixture(scope="module")
def full(mle, write):
    def shuffled(text):
        return " ".join(random.Random(text).sample(text.split(), len(text.split())))

    subjects = {
        "cooled": mle.sample(1200, temperature=0.82, seed=99),
        "shuffled": [shuffled(text) for text in write(1200, "fresh")],
        "one topic": write(1200, "fresh", ["sea"]),
        "real": write(1200, "fresh"),
    }
    result = counterfoil.review(mle, *(Subject(*pair) for pair in subjects.items()))
    return {subject.name: subject for subject in result.subjects}, result


def test_the_baseline_at_another_temperature_ties_with_itself(full):
    subjects, _ = full
    assert subjects["mle"]["baseline"].summary == "This run is the baseline."
    assert subjects["mle"]["baseline"].verdict == "skipped"
    assert "a tie" in subjects["cooled"]["baseline"].summary
    assert "playing safe" in subjects["cooled"]["fluency"].summary


def test_shuffled_words_lose_to_the_baseline(full):
    subject = full[0]["shuffled"]
    assert subject["baseline"].verdict == subject["fluency"].verdict == "fail"


def test_a_missing_topic_shows_in_the_features(full):
    subjects, _ = full
    for name in ("MAUVE", "Fréchet"):
        assert named(subjects["one topic"]["coverage"], name)[1] == "fail"
        assert named(subjects["real"]["coverage"], name)[1] == "pass"
    assert subjects["real"].verdict == "pass"


def test_both_planes_are_plotted_beside_ngram_and_real_text(full):
    for plot in full[1].plots[:2]:
        points = {series.name: len(series.x) for series in plot.series}
        assert points["mle"] == points["ngram baseline"] == len(curves.TEMPERATURES)
        assert points["Real text"] == points["cooled"] == 1


def test_models_are_trained_once_and_kept_without_text(full, mle, write, cache, monkeypatch):
    train = models.train

    def only_counting(*arguments, **options):
        assert options["method"] == "ngram"
        return train(*arguments, **options)

    monkeypatch.setattr(models, "train", only_counting)
    counterfoil.review(mle, write(200, "other"), seed=5)
    assert list(cache.glob("judge-*/weights.safetensors"))
    assert not list(cache.glob("*/train.*"))


def test_a_lead_counts_only_over_a_fair_baseline_and_without_copies(corpus, write, tmp_path):
    brief = counterfoil.train(
        corpus, tmp_path, test=write(500, "test"), minutes=1e-6, tokens="word"
    )

    def summaries():
        subjects = write(1000, "fresh"), brief.splits.train.texts, brief.splits.test.texts
        result = counterfoil.review(brief, *subjects, quick=True)
        return [subject["baseline"].summary for subject in result.subjects[1:]]

    brief.summary.converged = True
    fresh, *copied = summaries()
    assert fresh.startswith("Above")
    assert all("copies of real text explain" in summary for summary in copied)
    brief.record.asked = ["generator.width"]
    assert summaries()[0].startswith("Not shown to beat")
    brief.record.asked = []
    brief.summary.converged = False
    assert summaries()[0].startswith("Not shown to beat")


def test_a_gap_is_read_off_the_best_of_the_curve():
    def point(x, y):
        return {
            "LM score": np.full(curves.BLOCKS, x),
            "Reverse-LM score": np.full(curves.BLOCKS, y),
        }

    def gap(x, y):
        found = curves.gaps(point(x, y), sweep, curves.LANGUAGE_MODELS)
        return None if found is None else round(found.mean(), 6)

    sweep = [point(2.0, 6.0), point(3.0, 5.0), point(4.0, 4.0), point(5.0, 4.5)]
    assert gap(2.5, 5.4) == 0.1
    assert gap(5.0, 4.2) == -0.2  # The hottest point is not the one to beat.
    assert (gap(1.0, 5.5), gap(1.0, 7.0)) == (0.5, None)
    assert (gap(6.0, 4.5), gap(6.0, 3.0)) == (-0.5, None)


def test_the_reverse_score_punishes_both_collapse_and_noise(write):
    fresh = write(500, "fresh")
    noise = [" ".join(reversed(text.split())) for text in fresh]
    real, *sides = to_words(write(500, "test"), fresh, fresh[:10] * 50, noise)
    good, *bad = map(ReverseScore(real), sides)
    assert min(bad) > good + 0.5


def test_setup_counts_what_a_run_never_saw(corpus, tmp_path):
    settings = {"max_tokens": 8, "vocabulary": 100}
    run = counterfoil.train(
        [*corpus, ""], tmp_path, method="ngram", tokens="word", settings=settings
    )
    setup = counterfoil.review(run, quick=True).subjects[0]["setup"]
    assert named(setup, "were cut")[1] == named(setup, "with an unknown word")[1] == "fail"
    assert named(setup, "dropped")[0].value.value == 1 / 1501
    (example,) = (each for each in setup.examples if each.beside_label == "As the model saw it")
    assert example.beside.count("|") == 7


def test_a_run_that_learned_one_line_is_called_copying(tmp_path):
    counterfoil.train(["The same line, again and again."] * 80, tmp_path)
    assert counterfoil.review(tmp_path).subjects[0]["copying"].verdict == "fail"


def test_runs_on_different_text_are_not_mixed(mle, write, tmp_path):
    other = counterfoil.train(write(50, "other"), tmp_path, method="ngram")
    with pytest.raises(CounterfoilError, match="differ in their train text"):
        counterfoil.review(mle, other, quick=True)


def test_a_runs_own_corpus_can_be_given_again_but_no_other(corpus, write, tmp_path):
    run = counterfoil.train(corpus, tmp_path, method="ngram")
    assert not counterfoil.review(run, train=corpus, quick=True).cautions
    with pytest.raises(CounterfoilError, match="--train lacks"):
        counterfoil.review(run, train=write(500, "other"), quick=True)


def test_a_named_encoder_gives_the_features(write, tmp_path):
    transformers = pytest.importorskip("transformers")
    train = write(1000, "train")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(" ".join(train).split()))]
    transformers.BertTokenizer({word: n for n, word in enumerate(words)}).save_pretrained(tmp_path)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(words), intermediate_size=32, **sizes)
    transformers.BertModel(config).save_pretrained(tmp_path)
    subjects = write(500, "fresh"), write(5, "few") * 100
    result = counterfoil.review(*subjects, train=train, quick=True, encoder=str(tmp_path))
    assert [named(s["coverage"], "MAUVE")[1] for s in result.subjects] == ["pass", "fail"]


def test_compare_shows_the_spread_and_resumes(command, write, tmp_path):
    corpus, out = tmp_path / "corpus.txt", tmp_path / "out"
    corpus.write_text("\n".join(write(400, "corpus")))
    arguments = ["compare", corpus, "--out", out, "--methods", "seqgan", "--seeds", 2, "--quick"]
    arguments += ["--set", "generator.width=16", "--set", "rollouts=1", "--epochs"]

    def printed(*more):
        return (
            CliRunner()
            .invoke(app, list(map(str, [*arguments, *more])), catch_exceptions=False)
            .stdout
        )

    assert "Random samples" in printed(2)
    first = json.loads((out / "review.json").read_text())
    seeds = {entry["name"]: entry["seeds"] for entry in first["league"]}
    assert seeds == {"seqgan": [0, 1], "mle": [0, 1], "ngram": [0]}
    bits = first["league"][0]["figures"]["Test bits a character"]
    assert bits["low"] < bits["mean"] < bits["high"]

    shutil.rmtree(out / "runs/mle-seed1")
    second = json.loads(printed(2, "--json"))
    assert second["league"][0] == first["league"][0]  # Even the seconds: it was not trained again.
    assert second["subjects"][3] == first["subjects"][3]
    assert "another budget" in command(*arguments, 3, status=2).stderr


def test_compare_does_not_mix_old_settings_with_new(write, tmp_path):
    options = {"methods": ["mle"], "seeds": 1, "epochs": 1, "quick": True}
    counterfoil.compare(write(30, 0), tmp_path, settings={"generator.width": 4}, **options)
    with pytest.raises(CounterfoilError, match="unfair"):
        counterfoil.compare(write(30, 0), tmp_path, **options)


def test_compare_refuses_a_wrong_setting_before_it_trains(write, tmp_path):
    with pytest.raises(CounterfoilError, match="no setting 'rolouts'"):
        counterfoil.compare(write(9, 0), tmp_path, methods=["seqgan"], settings={"rolouts": 1})
    assert not list(tmp_path.iterdir())


def test_the_grammar_check_needs_both_accuracy_and_variety():
    words = " | ".join(f"'w{number}'" for number in range(30))
    grammar = counterfoil.Grammar.from_text(f"S -> W 'and' W W\nW -> {words}")
    good = grammar.sample(500, seed=1)
    subjects = good, good[:5] * 100, [text.replace(" and", "") for text in good[:200]] + good[200:]
    train = grammar.sample(600, seed=0)
    result = counterfoil.review(*subjects, train=train, grammar=grammar, quick=True)
    findings = [subject["grammar"] for subject in result.subjects]
    assert [named(finding, "that parse")[1] for finding in findings] == ["pass", "pass", "fail"]
    assert [named(finding, "Distinct")[1] for finding in findings] == ["pass", "fail", "pass"]
    assert named(findings[0], "ngram baseline: parse")[0].value.value > 0.3
