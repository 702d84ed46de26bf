import copy
from itertools import count

import numpy as np
import pytest
import torch
from torch import nn

from counterfoil import CounterfoilError
from counterfoil.corpus.batches import Sequences
from counterfoil.methods.base import Materials
from counterfoil.methods.seqgan import SeqGAN, SeqGANSettings
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape, Store
from counterfoil.training import loop as loop_module
from counterfoil.training.loop import Loop
from counterfoil.training.phases import Optimiser, OptimiserSettings, Phase, Steps, Validation
from counterfoil.training.schedule import Budget
from counterfoil.training.team import Team

CPU = Hardware.choose("cpu", "float32")


def climb(network, source=lambda moment: None):
    optimiser = Optimiser("only", network, OptimiserSettings(rate=1))
    return Steps("climb", source, lambda _: -network.weight.sum(), [optimiser])


def rounds_run(budget, patience=None):
    network, calls = nn.Linear(1, 1), []
    stalled = Validation(lambda: {"loss": 1.0}, "loss", every=1, patience=patience)
    phases = [
        Phase("count", [lambda: calls.append("count")]),
        Phase("first", [lambda: calls.append("first")], 70, 0.25, 10, stalled),
        Phase("second", [lambda: calls.append("second")], 9, 0.75, 2),
    ]
    Loop(network, Store(), phases, budget, CPU).run()
    return [calls.count(phase.name) for phase in phases]


def test_epochs_are_shared_among_phases():
    assert rounds_run(Budget(epochs=8), patience=2) == [1, 2 * 10, 6 * 2]


def test_with_no_budget_a_phase_runs_its_rounds_or_winds_down():
    assert rounds_run(Budget()) == [1, 70, 9]
    assert rounds_run(Budget(), patience=2) == [1, 5, 9]


def test_minutes_are_shared_and_what_is_saved_goes_to_later_phases(monkeypatch):
    for patience, expected in ((None, [1, 30, 90]), (2, [1, 5, 115])):
        monkeypatch.setattr(loop_module.time, "monotonic", count(1).__next__)  # A second a tick.
        assert rounds_run(Budget(minutes=121 / 60), patience) == expected


def test_every_phase_runs_however_small_the_budget():
    assert rounds_run(Budget(minutes=1e-9)) == [1, 1, 1]


def test_a_phase_starts_from_the_best_of_the_last_and_keeps_its_own():
    network = nn.Linear(1, 1, bias=False)
    nn.init.zeros_(network.weight)
    near_two = Validation(lambda: {"gap": abs(network.weight.item() - 2)}, "gap", every=1)
    phases = [Phase(name, [climb(network)], 5, 1, validation=near_two) for name in "ab"]
    loop = Loop(network, Store(), phases, Budget(), CPU)
    loop.run()
    assert network.weight.item() == pytest.approx(7, abs=0.01)
    assert loop.weights()["weight"].item() == pytest.approx(3, abs=0.01)


@pytest.mark.parametrize("processes", [1, 2, 8])
def test_progress_is_kept_when_the_number_of_processes_changes(processes):
    phases = [Phase("only", [int, int], rounds=80, share=1)]
    loop = Loop(nn.Linear(1, 1), Store(), phases, Budget(), CPU, Team(0, 2))
    loop.position.tick = 2 * 12
    resumed = Loop(nn.Linear(1, 1), Store(), phases, Budget(), CPU, Team(0, processes))
    resumed.restore(loop.checkpoint())
    assert resumed.schedule.progress() == pytest.approx(0.3)


def test_a_loss_that_is_not_a_number_is_never_saved():
    network = nn.Linear(1, 1)
    network.weight.data.fill_(float("nan"))
    loop = Loop(network, Store(), [Phase("a", [climb(network)], 5)], Budget(), CPU)
    loop.run(lambda: False)
    with pytest.raises(CounterfoilError, match="diverged"):
        loop.checkpoint()


def test_the_loop_carries_a_wasserstein_game_with_a_gradient_penalty():
    shift = nn.Embedding(1, 1, _weight=torch.zeros(1, 1))
    critic = nn.Sequential(nn.Linear(1, 16), nn.Tanh(), nn.Linear(16, 1))

    def critic_loss(noise):
        real, fake = noise + 2, noise + shift.weight
        between = real.lerp(fake, torch.rand_like(real))
        (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
        return (critic(fake) - critic(real) + slope.square()).mean()

    def steps(name, network, loss, repeats):
        optimiser = Optimiser(name, network, OptimiserSettings(rate=0.03, momentum=0, anneal=True))
        return Steps(name, lambda _: torch.randn(64, 1), loss, [optimiser], repeats)

    parts = [
        steps("critic", critic, critic_loss, 3),
        steps("generator", shift, lambda noise: -critic(noise + shift.weight).mean(), 1),
    ]
    Loop(nn.ModuleList([shift, critic]), Store(), [Phase("game", parts, 200)], Budget(), CPU).run()
    assert shift.weight.item() == pytest.approx(2, abs=0.1)


def test_stopping_at_every_tick_changes_nothing():
    tokens = np.append(np.random.default_rng(0).integers(1, 6, (20, 4)), np.zeros((20, 1), int), 1)
    texts = Sequences(tokens.flatten(), np.full(20, 5), np.arange(20)[:, None] % 3)
    small = {"generator.width": 8, "batch_size": 8, "negatives": 8, "discriminator_steps": 3}

    def start(checkpoint=None):
        model, workspace = SeqGAN(SeqGANSettings.resolve(small), Shape(6, 2, 8)), Store()
        phases = model.phases(Materials(texts, texts, CPU, 0, workspace, None, None))
        loop = Loop(model, workspace, phases, Budget(epochs=4), CPU)
        if checkpoint:
            loop.restore(checkpoint)
        return loop

    broken = start()
    first = copy.deepcopy(broken.checkpoint())
    while not broken.position.finished:
        broken.run(lambda: False)
        broken = start(copy.deepcopy(broken.checkpoint()))
    unbroken = start(first)
    unbroken.run()
    assert len({record["phase"] for record in unbroken.position.history}) == 3
    for found, expected in zip(broken.position.history, unbroken.position.history, strict=True):
        assert found | {"seconds": 0} == expected | {"seconds": 0}
    torch.testing.assert_close(broken.weights(), unbroken.weights(), rtol=0, atol=0)


@pytest.mark.parametrize("clip", [0, 0.1])
def test_a_step_is_that_of_pytorchs_own_adamw(clip):
    ours = nn.Linear(5, 3)
    theirs, inputs = copy.deepcopy(ours), torch.randn(9, 4, 5) * torch.arange(1, 10)[:, None, None]
    settings = OptimiserSettings(rate=0.1, momentum=0.5, weight_decay=0.3, clip=clip)
    optimisers = [Optimiser("only", ours, settings)]
    steps = Steps(
        "", lambda moment: inputs[moment.step], lambda x: ours(x).square().sum(), optimisers
    )
    Loop(ours, Store(), [Phase("", [steps], 9)], Budget(), CPU).run()
    groups = [{"params": theirs.weight, "weight_decay": 0.3}, {"params": theirs.bias}]
    adam = torch.optim.AdamW(groups, 0.1, (0.5, 0.999), weight_decay=0)
    for batch in inputs:
        adam.zero_grad()
        theirs(batch).square().sum().backward()
        nn.utils.clip_grad_norm_(theirs.parameters(), clip or 1e9)
        adam.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
