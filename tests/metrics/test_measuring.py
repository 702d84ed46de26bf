import json
import os

import pytest

from counterfoil.corpus.texts import Corpus
from counterfoil.errors import CounterfoilError
from counterfoil.metrics.measuring import measure
from counterfoil.version import __version__

# BLEU 2 to 5 and Self-BLEU 2 to 5 on COCO, as published with Texygen (Zhu et al. 2018).
PUBLISHED = {
    "mle": [0.731, 0.497, 0.305, 0.189, 0.916, 0.769, 0.583, 0.408],
    "seqgan": [0.745, 0.498, 0.294, 0.180, 0.950, 0.840, 0.670, 0.489],
    "leakgan": [0.746, 0.528, 0.355, 0.230, 0.966, 0.913, 0.848, 0.780],
}


@pytest.mark.parametrize("system", PUBLISHED)
def test_texygens_published_rows(command, data, system):
    samples, references = data / f"gan_samples/{system}.txt", data / "coco/test.txt"
    options = "--references", references, "--protocol", "texygen", "--json"
    result = json.loads(command("measure", samples, *options).stdout)
    scores = [result[metric][order] for metric in ("bleu", "self_bleu") for order in "2345"]
    assert scores == pytest.approx(PUBLISHED[system], abs=0.002)
    assert "protocol:texygen|unit:text|samples:9984|references:10000|" in result["signature"]


def test_a_real_collapse_with_empty_samples(data):
    result = measure(data / "gan_samples/textgan.txt")
    assert (result.samples, result.empty_samples) == (9984, 4)
    assert result.duplicates == pytest.approx(1 - 319 / 9984, abs=0.001)


def test_empty_and_one_word_samples_are_scored_and_counted():
    result = measure(["a b c d e", "", "a", "  "], references=["a b c d e"])
    assert (result.samples, result.empty_samples, result.one_word_samples) == (4, 2, 1)
    assert result.mean_words == 1.5
    assert result.bleu[5] == pytest.approx(1 / 4, abs=0.001)


def test_duplicates_and_copies_ignore_case_and_tokenisation():
    samples = ["It isn't.", "it is n't .", "It is.", "Is it?"]
    result = measure(samples, train=["IT ISN’T.", "It is so."])
    assert (result.duplicates, result.copies) == (0.25, 0.5)


def test_self_bleu_leaves_each_sample_out_and_uses_all_others():
    samples = [f"a{i} b{i}" for i in range(1000)]
    assert measure(samples).self_bleu[2] == 0
    assert measure(samples + samples).self_bleu[2] == 1


def test_what_was_not_run_is_null_with_a_reason(command):
    result = json.loads(command("measure", "--json", input="two words\n").stdout)
    assert [result[name] for name in ("bleu", "self_bleu", "copies")] == [None] * 3
    assert result["distinct"] == {"1": 1, "2": 1, "3": None, "4": None, "5": None}
    assert set(result["skipped"]) == {"bleu", "self_bleu", "distinct", "copies"}
    assert result["signature"].endswith(f"|version:{__version__}")
    table = command("measure", input="two words\n").stdout
    assert all(f"skipped: {reason}" in table for reason in result["skipped"].values())
    assert result["signature"] in table


def test_the_command_reads_tables_and_equals_the_function(command, tmp_path):
    samples, real = tmp_path / "samples.csv", tmp_path / "real.txt"
    samples.write_text("prompt,reply\nfirst one,un café noir\nsecond one,un thé\n", "cp1252")
    real.write_text("un café noir\n\nun thé vert\n", "cp1252")
    options = {"references": real, "train": real, "text_column": "reply", "encoding": "cp1252"}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    result = command("measure", samples, *flags, "--json")
    assert json.loads(result.stdout) == measure(samples, **options).to_dict()
    assert json.loads(result.stdout)["copies"] == 0.5
    assert "skipped 1 blank text" in result.stderr


def test_prose_can_be_measured_by_sentence():
    result = measure(["The dog ran home. The dog ran home.", ""], split_sentences=True)
    assert (result.samples, result.empty_samples) == (3, 1)
    assert "unit:sentence" in result.signature


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        (["missing.txt"], "", "missing.txt"),
        ([], "", "holds no text"),
        (["--references", "-"], "a b\n", "only once"),
        (["--protocol", "moses"], "a b\n", "texygen"),
    ],
)
def test_mistakes_get_one_message(command, tmp_path, arguments, text, message):
    assert message in command("measure", *arguments, input=text, cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("role", ["samples", "references", "train"])
@pytest.mark.parametrize("nothing", [[], Corpus([])])
def test_no_texts_is_an_error_and_never_a_score(role, nothing):
    with pytest.raises(CounterfoilError, match="holds no text"):
        measure(**{"samples": ["a b"], role: nothing})


def test_measuring_imports_nothing_heavy(command):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    log = command("measure", input="a b\nb c\n", env=environment).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "nltk", "sklearn", "scipy", "pandas", "matplotlib"}
