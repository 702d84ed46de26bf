"""Whatever goes wrong, there is one clear message and nothing is destroyed."""

import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest
import torch

import counterfoil
from counterfoil import CounterfoilError
from counterfoil.runs import session

SMALL = {"generator.width": 16}
KILLED = """
import os, random, signal, sys, time, warnings
import counterfoil, torch
from counterfoil.runs import session

torch.set_num_threads(1)
warnings.simplefilter("ignore")
session._SAVE_EVERY = session._TRAINING_TO_SAVING = 0  # It is then saving most of the time.
random.seed(0)
train, out = counterfoil.train, sys.argv[2]
options = {"method": "maligan", "epochs": 40, "settings": {"generator.width": 16}, "resume": True}
phases = set()
for kill in range(50):
    if not (child := os.fork()):
        train(sys.argv[1], out, **options)
        os._exit(1)
    time.sleep(random.uniform(0, 0.25))
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL, "it failed, or had finished"
    if os.path.exists(f"{out}/weights.safetensors"):
        assert len(counterfoil.load(out).sample(2)) == 2
        phases.add(counterfoil.load(out).folder.read_weights()[1].round)
assert len(phases) > 10, phases
session._SAVE_EVERY = 30
train(sys.argv[1], out, **options)
train(sys.argv[1], out + "-unbroken", **options)
"""


@pytest.fixture(scope="module")
def trained(sentences, tmp_path_factory):
    return counterfoil.train(sentences, tmp_path_factory.mktemp("run"), epochs=2, settings=SMALL)


@pytest.fixture
def copied(trained, tmp_path):
    return shutil.copytree(trained.folder.path, tmp_path / "moved")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".lock"}


def test_fifty_kills_leave_the_weights_of_an_unbroken_run(sentences, tmp_path):
    (corpus := tmp_path / "pets.txt").write_text("\n".join(sentences))
    subprocess.run([sys.executable, "-c", KILLED, corpus, tmp_path / "run"], check=True)
    runs = (counterfoil.load(tmp_path / name) for name in ("run", "run-unbroken"))
    torch.testing.assert_close(*(run.model.state_dict() for run in runs), rtol=0, atol=0)


def small_files():
    """Writing past this fails as it does on a full disk."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))


def test_a_full_disk_leaves_the_run_as_it_was(command, copied):
    before = contents(copied)
    arguments = "train", "--out", copied, "--resume", "--epochs", 3
    result = command(*arguments, status=2, preexec_fn=small_files)
    assert "checkpoint.safetensors could not be written" in result.stderr
    assert contents(copied) == before
    assert counterfoil.train(None, copied, resume=True, epochs=3).summary.weights.rounds == 3 * 21


def test_a_run_that_could_not_be_made_is_started_again(command, sentences, tmp_path):
    (corpus := tmp_path / "pets.txt").write_text("\n".join(sentences))
    arguments = "train", corpus, "--out", tmp_path / "run", "--method", "ngram"
    assert "could not be written" in command(*arguments, status=2, preexec_fn=small_files).stderr
    assert counterfoil.train(corpus, tmp_path / "run", method="ngram").summary


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no such device")  # noqa: PTH110
def test_a_full_standard_output_is_one_message(executable):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        arguments = [executable, "corpus", "oracle", "--json"]
        result = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
    assert "No space left" in result.stderr


@pytest.mark.parametrize(
    ("method", "rate"),
    [
        ("mle", "likelihood"),
        ("seqgan", "policy"),
        ("relgan", "discrimination"),
        ("softmax-gan", "generation"),
        ("autoencoder", "reconstruction"),
        ("detector", "detection"),
    ],
)
def test_divergence_is_one_message_and_the_saved_weights_are_numbers(
    sentences, tmp_path, monkeypatch, method, rate
):
    monkeypatch.setattr(session, "_SAVE_EVERY", 0)
    settings = {f"{rate}.rate": 1e30, f"{rate}.weight_decay": 1}
    with pytest.raises(CounterfoilError, match="diverged"):
        counterfoil.train(sentences, tmp_path, method=method, epochs=12, settings=settings)
    weights = counterfoil.load(tmp_path).folder.read_weights()[0]
    assert all(tensor.isfinite().all() for tensor in weights.values())


@pytest.mark.parametrize("name", ["train.tokens", "train.lengths", "checkpoint.safetensors"])
def test_a_damaged_file_of_training_is_named_and_nothing_is_written(copied, name):
    (copied / name).write_bytes((copied / name).read_bytes()[:100])
    before = contents(copied)
    with pytest.raises(CounterfoilError, match=f"{name} is damaged"):
        counterfoil.train(None, copied, resume=True, epochs=5)
    assert contents(copied) == before


def test_a_run_without_its_checkpoint_is_not_trained_over(copied):
    (copied / "checkpoint.safetensors").unlink()
    before = contents(copied)
    assert counterfoil.train(None, copied, resume=True).summary
    with pytest.raises(CounterfoilError, match="lost its checkpoint"):
        counterfoil.train(None, copied, resume=True, epochs=5)
    assert contents(copied) == before


def test_running_out_of_memory_is_one_message(command, tmp_path):
    def cramped():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))

    arguments = "train", "-", "--out", tmp_path, "--set", "generator.width=8192"
    assert "out of memory" in command(*arguments, input="a", status=2, preexec_fn=cramped).stderr


def test_a_pipe_in_a_run_is_not_waited_for(copied):
    (copied / "tokeniser.json").unlink()
    os.mkfifo(copied / "tokeniser.json")
    with pytest.raises(CounterfoilError, match="no ordinary file"):
        counterfoil.load(copied)


def test_a_pickle_for_weights_is_not_run(copied, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(Payload(), copied / "weights.safetensors")
    with pytest.raises(CounterfoilError, match="damaged"):
        counterfoil.load(copied).sample()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", ['{"name": "another tool"}', "[1]", "", '{"format": "1"}'])
def test_a_foreign_folder_is_refused(sentences, tmp_path, content):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(CounterfoilError, match="is not counterfoil's"):
        counterfoil.train(sentences, tmp_path, resume=True)
    assert contents(tmp_path) == {"run.json": content.encode()}


def test_a_run_that_lost_its_record_is_not_trained_over(sentences, copied):
    (copied / "run.json").unlink()
    before = contents(copied)
    with pytest.raises(CounterfoilError, match="not an empty folder"):
        counterfoil.train(sentences, copied, resume=True)
    assert contents(copied) == before
