import csv
import json
import os
import signal
import subprocess
import sys
import time

import pytest

import counterfoil
from counterfoil.cli.train import read_settings
from counterfoil.methods.mle import MLESettings

GAN = ["--method", "seqgan", "--epochs", "16", "--seed", "1", "--set", "generator.width=16"]


@pytest.fixture(scope="module")
def table(sentences, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "pets.csv"
    with path.open("w", newline="") as file:
        rows = [(number, text, text.split()[1]) for number, text in enumerate(sentences)]
        csv.writer(file).writerows([("id", "text", "label"), *rows])
    return path


@pytest.fixture(scope="module")
def unbroken(command, table):
    out = table.with_name("unbroken")
    return out, json.loads(command("train", table, "--out", out, *GAN, "--json").stdout)


def test_train_prints_the_promised_keys(unbroken):
    summary = unbroken[1]
    assert summary["sentences"] == 400
    figures = "vocabulary parameters seconds test_nll_per_token test_bits_per_character"
    assert all(summary[key] > 0 for key in figures.split())


def test_a_new_process_gives_the_same_samples(command, unbroken):
    options = ["-n", 7, "--seed", 2, "--label", "cat", "--prefix", "My", "--top-p", 0.9]
    expected = counterfoil.load(unbroken[0]).sample(7, seed=2, label="cat", prefix="My", top_p=0.9)
    assert command("sample", unbroken[0], *options).stdout.splitlines() == expected


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_in_the_adversarial_phase_resumes_to_the_same_weights(
    command, executable, table, unbroken, tmp_path, stop
):
    arguments = [executable, "train", table, "--out", tmp_path, *GAN]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        metrics = tmp_path / "metrics.jsonl"
        while not (metrics.exists() and "discriminator" in metrics.read_text()):
            assert process.poll() is None
            time.sleep(0.01)
        time.sleep(0.05)
        process.send_signal(stop)
        assert "--resume" in process.stderr.read()
    assert process.returncode == 128 + stop
    with pytest.warns(counterfoil.CounterfoilWarning, match="adversarial phase"):
        counterfoil.load(tmp_path).sample()
    command("train", "--out", tmp_path, "--resume")
    weights = [(run / "weights.safetensors").read_bytes() for run in (tmp_path, unbroken[0])]
    assert weights[0] == weights[1]


def test_a_labelled_table_takes_a_plain_test_file(command, table, tmp_path):
    (test := tmp_path / "test.txt").write_text("A dog purrs.\n")
    columns = ["--text-column", "text", "--label-column", "label", "--method", "ngram"]
    result = command("train", table, *columns, "--test", test, "--out", tmp_path / "run", "--json")
    assert json.loads(result.stdout)["splits"]["test"] == 1


def test_a_closed_pipe_ends_sampling_quietly(executable, unbroken):
    arguments = [executable, "sample", unbroken[0], "-n", "1000000000"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_processor_without_bfloat16_trains_and_samples(command, table, unbroken, tmp_path):
    limited = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    command("train", table, "--out", tmp_path, "--method", "seqgan", "--epochs", 2, env=limited)
    assert len(command("sample", unbroken[0], env=limited).stdout.splitlines()) == 10


def test_a_mistake_is_one_message_and_leaves_no_folder(command, table, tmp_path):
    out = tmp_path / "run"
    result = command("train", table, "--out", out, "--set", "generator.widht=8", status=2)
    assert "Did you mean generator.width?" in result.stderr
    assert not out.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gan"}, "ngram, mle, guided"),
        ({"minutes": 1, "epochs": 1}, "not both"),
        ({"minutes": -1}, "above 0"),
        ({"tokens": "bytes"}, "bpe, word, char"),
        ({"preset": "best"}, "paper"),
        ({"device": "abacus"}, "cpu"),
        ({"settings": {"batch_size": "many"}}, "batch_size is not valid"),
        ({"settings": {"generator": {"architecture": "transformer", "width": 30}}}, "heads"),
    ],
)
def test_mistakes_name_their_remedy(sentences, tmp_path, options, message):
    with pytest.raises(counterfoil.CounterfoilError, match=message):
        counterfoil.train(sentences, tmp_path, **options)


def test_a_keyword_may_be_in_any_case():
    assert MLESettings.resolve({"generator.architecture": "GRU"}).generator.architecture == "gru"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_set_overrides_the_settings_file(tmp_path, encoding):
    config = tmp_path / "settings.toml"
    config.write_text("\ufeffbatch_size = 8\r\n[generator]\r\nwidth = 64\r\n", encoding)
    assert read_settings(config, ["batch_size = 4", "patience=none", "windows=[1, 2]"], None) == {
        "batch_size": "4",
        "generator.width": 64,
        "patience": None,
        "windows": ["1", "2"],
    }


def test_methods_lists_settings_with_the_papers_values(command):
    settings = json.loads(command("methods", "seqgan", "--json").stdout)["settings"]
    assert settings["rollouts"]["paper"] == 16
    assert all(row["description"] for row in settings.values())


def test_the_command_line_starts_without_pytorch():
    check = "import sys, counterfoil.cli.app; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
