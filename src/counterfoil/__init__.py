"""Train adversarial text models on your own sentences, and find out whether they are any good."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from counterfoil.errors import CounterfoilError, CounterfoilWarning
from counterfoil.version import __version__

if TYPE_CHECKING:
    from counterfoil.corpus.reading import read_corpus
    from counterfoil.grammar.grammars import Grammar
    from counterfoil.metrics.measuring import measure
    from counterfoil.reviewing.comparing import compare
    from counterfoil.reviewing.reviews import review
    from counterfoil.runs.run import Run, load
    from counterfoil.runs.training import train

# By default PyTorch's threads spin for so long that one busy neighbour stalls them all. They read
# this once, when that library is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "500")

# Imported on first use, so that reading and measuring text never wait for PyTorch.
_HOMES = {
    "Grammar": "grammar.grammars",
    "Run": "runs.run",
    "compare": "reviewing.comparing",
    "load": "runs.run",
    "measure": "metrics.measuring",
    "read_corpus": "corpus.reading",
    "review": "reviewing.reviews",
    "train": "runs.training",
}

__all__ = [
    "CounterfoilError",
    "CounterfoilWarning",
    "Grammar",
    "Run",
    "__version__",
    "compare",
    "load",
    "measure",
    "read_corpus",
    "review",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'counterfoil' has no attribute {name!r}")
    return getattr(import_module(f"counterfoil.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
