"""Training under torchrun. This file is also the program that the gradient test's processes run."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_map_only

import counterfoil
from counterfoil.corpus.batches import Sequences
from counterfoil.methods import aae
from counterfoil.methods.base import Materials
from counterfoil.methods.registry import METHODS
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape, Store
from counterfoil.training import stepper
from counterfoil.training.phases import Moment, Steps
from counterfoil.training.team import Team

CPU = Hardware.choose("cpu", "float32")
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--monitor-interval", "0.05"]
TWO = [*TORCHRUN, "--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", "2"]
ROWS = 16


def gradients(method, team):
    """Of each kind of step, when the team shares one batch, and one draw of noise, by rows."""
    tokens = np.pad(np.random.default_rng(0).integers(1, 9, (64, 5)), ((0, 0), (0, 1)))
    texts = Sequences(tokens.flatten(), np.full(64, 6), np.zeros((64, 0), int))
    kind, found, noise = METHODS[method], {}, {"rand": torch.rand, "randn": torch.randn}
    settings = kind.settings_type.resolve({"batch_size": ROWS // team.size, "generator.width": 8})
    torch.manual_seed(0)
    model = kind(settings, Shape(9, 0, 8))
    (phase,) = model.phases(Materials(texts, texts, CPU, 0, Store(), None, None))
    joined = kind(settings.model_copy(update={"batch_size": ROWS}), Shape(9, 0, 8))
    (whole,) = joined.phases(Materials(texts, texts, CPU, 0, Store(), None, None))
    whole.begin()
    phase.begin()

    def own(tensor):
        return tensor.chunk(team.size)[team.rank].clone() if tensor.ndim else tensor

    def shared(draw):
        return lambda rows, *sizes, **_: own(draw(rows * team.size, *sizes))

    def note(adam, optimiser):
        found[optimiser.name] = torch.cat(
            [p.grad.flatten() for p in adam.parameters if p.grad is not None]
        )
        model.zero_grad()

    for steps, source in zip(phase.parts, whole.parts, strict=True):
        if isinstance(steps, Steps):
            batch = tree_map_only(torch.Tensor, own, source.source(Moment(0, 0.5)))
            with ExitStack() as patches:
                for name, draw in noise.items():
                    patches.enter_context(patch.object(torch, name, shared(draw)))
                    like = lambda other, draw=draw: shared(draw)(*other.shape)  # noqa: E731
                    patches.enter_context(patch.object(torch, f"{name}_like", like))
                patches.enter_context(patch.object(stepper._Adam, "step", note))
                # This term is of a batch's mean code, so each process has its own.
                patches.enter_context(patch.object(aae, "_DAMPING", 0))
                stepper.Stepper(steps.optimisers, CPU, team).step(steps, batch, 1)
    return found


def test_two_processes_have_the_gradients_of_one_with_the_joined_batch(tmp_path):
    subprocess.run([*TWO, __file__, tmp_path], check=True, timeout=120)
    for method, optimisers in {"mle": 1, "softmax-gan": 2, "arae": 3}.items():
        expected = gradients(method, Team())
        assert len(expected) == optimisers
        assert all(gradient.norm() > 1e-3 for gradient in expected.values())
        for rank in range(2):
            found = torch.load(tmp_path / f"{method}{rank}")
            torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-5)


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the workers in /proc")
def test_a_killed_worker_ends_the_job_and_it_resumes(sentences, tmp_path):
    (corpus := tmp_path / "pets.txt").write_text("\n".join(sentences))
    train = [*TWO, "-m", "counterfoil", "train", corpus, "--out", run := tmp_path / "run", "--json"]
    train += ["--method", "maligan", "--set", "generator.width=32", "--set", "likelihood.rate=0.02"]
    with subprocess.Popen([*train, "--epochs", "9999"], stderr=subprocess.PIPE, text=True) as job:
        while not (run / "weights.safetensors").exists():
            assert job.poll() is None
            time.sleep(0.02)
        for worker in Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split():
            if b"\0RANK=1\0" in Path(f"/proc/{worker}/environ").read_bytes():
                os.kill(int(worker), signal.SIGKILL)
        assert "go on with --resume" in job.communicate(timeout=60)[1]
    assert job.returncode
    assert counterfoil.load(run).summary is None
    resumed = subprocess.run(
        [*train, "--resume", "--epochs", "30"], capture_output=True, text=True, timeout=120
    )
    assert resumed.returncode == 0, resumed.stderr
    summary = json.loads(resumed.stdout)
    assert summary["weights"]["phase"] == "adversarial"
    assert summary["test_nll_per_token"] < 1.2
    # 0.38 of 30 epochs of 20 batches, two at a time.
    rounds = [row["round"] for row in counterfoil.load(run).folder.read_metrics()]
    assert max(rounds) == pytest.approx(0.38 * 30 * 10, rel=0.15)


if __name__ == "__main__":
    team = Team.join(CPU.device)
    for name in ("mle", "softmax-gan", "arae"):
        torch.save(gradients(name, team), Path(sys.argv[1], f"{name}{team.rank}"))
