"""CUDA graphs. On a GPU, networks this small wait for kernel launches and not for arithmetic."""

import gc
import os
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_map_only

_EAGER_DEVICES = ("cpu",)
_MOST_SHAPES = 512
_latest: dict[torch.device, torch.cuda.CUDAGraph] = {}
"""Kept alive, so that each new graph can use the memory of those before it."""


def fixes_shapes(device: torch.device) -> bool:
    """Whether wasted rows cost less here than reading back how many are needed."""
    return device.type not in _EAGER_DEVICES


class _Graph(NamedTuple):
    replay: Callable[[], None]
    inputs: list[Any]
    changed: list[int]  # The inputs that the work writes to.
    outputs: Any


class Replayed:
    """A function of tensors that, on a GPU, is one graph for each shape of its arguments.

    The first call with a shape runs as it is, and the second is recorded. So the function must
    not wait for the device, and whatever varies must be an argument or be changed in place.
    """

    def __init__(
        self, work: Callable[..., Any], device: torch.device, random: torch.Generator | None = None
    ) -> None:
        self._work, self._device, self._random = work, device, random
        self._graphs: dict[Hashable, _Graph | None] = {}
        # A process can record only one graph at a time.
        alone = threading.current_thread() is threading.main_thread()
        self._wanted = fixes_shapes(device) and alone and not os.environ.get("COUNTERFOIL_EAGER")

    def __call__(self, *arguments: Any) -> Any:
        if not self._wanted:
            return self._work(*arguments)
        given, structure = tree_flatten(arguments)
        key = structure, *((g.shape, g.dtype) if isinstance(g, Tensor) else g for g in given)
        if key not in self._graphs:
            if len(self._graphs) < _MOST_SHAPES:
                self._graphs[key] = None
            with _aside(self._device, recording=False):
                return self._work(*arguments)
        if graph := self._graphs[key]:
            for fixed, new in zip(graph.inputs, given, strict=True):
                if isinstance(fixed, Tensor):
                    fixed.data.copy_(new.data)
        else:
            graph = self._graphs[key] = self._record(arguments)
        graph.replay()
        for at in graph.changed:
            given[at].data.copy_(graph.inputs[at].data)
        return tree_map_only(Tensor, Tensor.clone, graph.outputs)

    def _record(self, arguments: tuple[Any, ...]) -> _Graph:
        fixed = tree_map_only(Tensor, Tensor.clone, arguments)
        inputs = tree_flatten(fixed)[0]
        versions = {at: each._version for at, each in enumerate(inputs) if isinstance(each, Tensor)}
        with _aside(self._device, recording=True):
            replay, outputs = _capture(lambda: self._work(*fixed), self._device, self._random)
        changed = [at for at, version in versions.items() if inputs[at]._version != version]
        return _Graph(replay, inputs, changed, outputs)


@cache
def _side_stream(device: torch.device, recording: bool) -> torch.cuda.Stream:
    """Two, as freeing a graph frees its stream's cuBLAS workspace, which must be in the pool."""
    return torch.cuda.Stream(device)


@contextmanager
def _aside(device: torch.device, recording: bool) -> Iterator[None]:
    """Neither a recording nor its warm-up may use the default stream."""
    usual, side = torch.cuda.current_stream(device), _side_stream(device, recording)
    side.wait_stream(usual)
    with torch.cuda.stream(side):
        yield
    usual.wait_stream(side)


def _capture(
    work: Callable[[], Any], device: torch.device, random: torch.Generator | None
) -> tuple[Callable[[], None], Any]:
    """Not by `torch.cuda.graph`, which would empty the allocator's cache for every decoder."""
    graph, collecting = torch.cuda.CUDAGraph(), gc.isenabled()
    if random is not None:
        graph.register_generator_state(random)
    graph.capture_begin(_latest[device].pool() if device in _latest else None)
    gc.disable()  # Freeing an old graph would spoil the recording.
    try:
        outputs = work()
    finally:
        if collecting:
            gc.enable()
        graph.capture_end()
    _latest[device] = graph
    return graph.replay, outputs
