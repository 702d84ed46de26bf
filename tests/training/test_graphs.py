"""Steps and decoding as graphs, against eager mode.

Without a GPU a stand-in records the operations, and runs them again on the same memory. As in a
CUDA graph no Python runs again, numbers are fixed, and nothing may wait for the device.
"""

from contextlib import nullcontext

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

import counterfoil
from counterfoil.methods.registry import METHODS
from counterfoil.networks import graphs
from counterfoil.runs import session
from counterfoil.training.phases import Moment, Steps
from counterfoil.training.team import Team

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
GRAPHED = [name for name in METHODS if name not in ("ngram", "detector")]


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations, self.done = [], True  # Recording has run them once.

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        tensors = [each for each in tree_leaves(arguments) if isinstance(each, torch.Tensor)]
        if "index" in operation.name():
            assert all(each.dtype != torch.bool for each in tensors[1:]), "it waits for a mask"
        else:
            waiting = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}
            assert not waiting & set(operation.tags), f"{operation} waits for the device"
        assert "lift_fresh" not in operation.name() or not tensors[0].ndim, "a copy from the host"
        result = operation(*arguments, **options or {})
        if not operation.is_view and torch.Tag.inplace_view not in operation.tags:
            fixed = tree_map_only(torch.Tensor, torch.detach, (arguments, options or {}, result))
            self.operations.append((operation, *fixed))
        return result

    def replay(self):
        for operation, arguments, options, result in () if self.done else self.operations:
            new = operation(*arguments, **options)
            for old, value in zip(tree_leaves(result), tree_leaves(new), strict=True):
                if isinstance(old, torch.Tensor) and old.data_ptr() != value.data_ptr():
                    old.copy_(value)
        self.done = False


def record(work, device, random):
    with Recorder() as recorder:
        outputs = work()
    return recorder.replay, outputs


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def device(request, monkeypatch):
    if request.param == "cpu":
        monkeypatch.setattr(graphs, "_EAGER_DEVICES", ())
        monkeypatch.setattr(graphs, "_aside", lambda *_, **__: nullcontext())
        monkeypatch.setattr(graphs, "_capture", record)
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    return request.param


@pytest.fixture
def replays(device, monkeypatch):
    """A list that grows with each replay."""
    capture, calls = graphs._capture, []

    def counting(*arguments):
        replay, outputs = capture(*arguments)
        return lambda: (calls.append(None), replay()), outputs

    monkeypatch.setattr(graphs, "_capture", counting)
    return calls


def train(opinions, folder, method, device, **changes):
    """On texts of one length, so that shapes repeat."""
    corpus = opinions.select(n for n, t in enumerate(opinions.texts[:400]) if t.count(" ") == 5)
    settings = {"batch_size": 16, "precision": "float32", **changes}
    settings |= {} if method in ("nvdm", "detector") else {"generator.width": 16}
    if hasattr(METHODS[method], "rewind"):
        settings |= {"negatives": 32, "discriminator_steps": 3}
    options = {"method": method, "tokens": "word", "settings": settings, "device": device}
    corpus = corpus.texts if method == "detector" else corpus
    return counterfoil.train(corpus, folder, epochs=3, **options)


def test_a_graph_returns_copies_and_writes_to_its_arguments(device, replays):
    work = graphs.Replayed(lambda total, step: total.add_(step) * 2, torch.device(device))
    totals = torch.zeros(2, device=device), torch.ones(2, device=device)
    found = [work(totals[n % 2], torch.tensor(n, device=device)) for n in range(5)]
    assert [each[0].item() for each in (*found, *totals)] == [0, 4, 4, 10, 12, 6, 5]
    assert len(replays) == 4


@pytest.mark.parametrize("method", GRAPHED)
def test_training_as_graphs_agrees_with_eager_mode(
    opinions, tmp_path, monkeypatch, device, replays, method
):
    graphed = train(opinions, tmp_path / "graphed", method, device).model.state_dict()
    assert len(replays) > 10
    replays.clear()
    monkeypatch.setenv("COUNTERFOIL_EAGER", "1")
    eager = train(opinions, tmp_path / "eager", method, device).model.state_dict()
    assert not replays
    tolerance = 0 if device == "cpu" else 0.02  # A GPU adds in no fixed order.
    torch.testing.assert_close(graphed, eager, rtol=0, atol=tolerance)


@pytest.mark.parametrize("architecture", ["lstm", "gru", "dilated", "relational"])
def test_decoding_as_graphs_agrees_with_eager_mode(
    opinions, tmp_path, monkeypatch, device, replays, architecture
):
    changes = {"generator.architecture": architecture, "generator.tiers_above": 8}
    run = train(opinions, tmp_path, "mle", device, **changes)
    requests = [{}, {"temperature": 0.7, "top_k": 5}, {"label": "sad", "prefix": "the tea"}]
    replays.clear()
    graphed = [run.sample(50, seed=1, **request) for request in requests]
    assert len(replays) > 10
    monkeypatch.setenv("COUNTERFOIL_EAGER", "1")
    assert graphed == [run.sample(50, seed=1, **request) for request in requests]
    if device == "cpu":
        monkeypatch.setattr(graphs, "_EAGER_DEVICES", ("cpu",))
        lengths = [sum(map(len, texts)) for texts in (graphed[0], run.sample(50, seed=1))]
        assert lengths[0] == pytest.approx(lengths[1], rel=0.4)


@pytest.mark.parametrize("method", GRAPHED)
def test_every_loss_stays_on_its_device(opinions, tmp_path, monkeypatch, method):
    """A tensor on the meta device has no values, and mixes with no other device's."""
    loop = session._loop(train(opinions, tmp_path, method, "cpu"), Team())
    parts = [part for phase in loop.schedule.phases for part in phase.parts]
    batches = {part: part.source(Moment(0, 0.5)) for part in parts if isinstance(part, Steps)}
    loop.model.to("meta")
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    for steps, batch in batches.items():
        loss = steps.loss(tree_map_only(torch.Tensor, lambda each: each.to("meta"), batch))
        loss.backward()
        assert loss.is_meta


@needs_gpu
@pytest.mark.parametrize("method", METHODS)
def test_a_run_from_a_gpu_resumes_and_opens_on_a_cpu(opinions, tmp_path, method):
    corpus = opinions.texts if method == "detector" else opinions
    first = counterfoil.train(corpus, tmp_path, method=method, epochs=2, device="cuda")
    ticks = first.folder.read_checkpoint().position.tick
    resumed = counterfoil.train(None, tmp_path, resume=True, epochs=20, device="cuda")
    assert resumed.folder.read_checkpoint().position.tick > ticks or method == "ngram"
    on_cpu = counterfoil.load(tmp_path, device="cpu")
    weights = on_cpu.model.state_dict(), resumed.model.state_dict()
    torch.testing.assert_close(*weights, check_device=False)
    for run in (on_cpu, resumed):
        if run.can("sample"):
            assert len(run.sample(5)) == 5
        if run.can("transfer"):
            assert len(run.transfer(opinions.texts[:5], "sad")) == 5
        if run.can("encode"):
            assert len(run.encode(opinions.texts[:5])) == 5
        if run.can("likelihood") or run.can("detect") or run.can("discriminate"):
            assert len(run.score(opinions.texts[:5])) == 5
