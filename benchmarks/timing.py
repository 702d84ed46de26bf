"""Clocks, the machine's matrix rate, and tables in Markdown."""

import gc
import math
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from counterfoil.networks.hardware import Hardware

COMMAND = Path(sys.executable).with_name("counterfoil")
_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Owed:
    """The seconds of repeated work that a baseline left out, having timed some of it."""

    seconds = 0.0


def once(work):
    gc.freeze()  # Or a collection among all that this process has loaded would fall on some row.
    Owed.seconds, start = 0, time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start + Owed.seconds


def steady(work):
    """The median of as many calls as fit in about a second, after a warm-up unless that is long."""
    if (first := once(work)) > 2:
        return first
    return median(once(work) for _ in range(min(9, math.ceil(0.8 / first))))


def seconds(work, repeats=3):
    """The median time of `work`, after a call to warm up, and on a GPU one to record graphs."""
    for _ in range(1 + torch.cuda.is_available()):
        work()
    return median(once(work) for _ in range(repeats))


def process(*arguments):
    """The seconds of a whole process."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return once(
        lambda: subprocess.run(list(map(str, arguments)), check=True, env=_usual(), **quiet)
    )


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def cost(*arguments):
    """With its peak memory. A small process starts it, as a child inherits its parent's peak."""
    start, command = time.perf_counter(), [sys.executable, "-c", _PEAK, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=_usual())
    assert not done.returncode, done.stderr
    return Cost(time.perf_counter() - start, int(done.stdout) * 1024 / 1e9)


def _usual():
    """An installed package has its bytecode."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


@cache
def matrix_rate():
    """Operations a second in large products, in the type that counterfoil chooses here."""
    hardware = Hardware.choose()
    size = 2048 if hardware.device.type == "cpu" else 8192
    square = torch.randn(size, size).to(*hardware)
    return 2 * size**3 / seconds(lambda: square @ square, 9)


def share(work, time_taken):
    """Of the matrix rate, that the products in `work` reach."""
    os.environ["COUNTERFOIL_EAGER"] = "1"
    with _Counter() as counter:
        work()
    del os.environ["COUNTERFOIL_EAGER"]
    return counter.operations / time_taken / matrix_rate()


class _Counter(TorchDispatchMode):
    operations = 0

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        result, name = operation(*arguments, **options or {}), operation.name()
        if formula := flop_registry.get(operation.overloadpacket):
            self.operations += formula(*arguments, **options or {}, out_val=result)
        elif "mkldnn_rnn_layer" in name:
            inputs, *weights = arguments[:3]
            forward = 2 * inputs[..., 0].numel() * sum(map(torch.numel, weights))
            self.operations += forward * (2 if "backward" in name else 1)
        return result


def table(*names):
    print(f"\n| {' | '.join(names)} |\n|---|{'---:|' * (len(names) - 1)}")


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def spelled(time_taken):
    if time_taken is None:
        return ""
    return (
        f"{float(f'{1000 * time_taken:.2g}'):g} ms" if time_taken < 0.1 else f"{time_taken:.3g} s"
    )


def ratio(baseline, ours):
    return f"{baseline / ours:,.{1 if baseline < 20 * ours else 0}f}x"
