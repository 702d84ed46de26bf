"""The methods, by name."""

from counterfoil.errors import CounterfoilError
from counterfoil.methods.base import Method
from counterfoil.methods.mle import MLE
from counterfoil.methods.ngram import NGram
from counterfoil.methods.seqgan import SeqGAN

METHODS: dict[str, type[Method]] = {
    "ngram": NGram,
    "mle": MLE,
    "seqgan": SeqGAN,
}


def find_method(name: str) -> type[Method]:
    if name not in METHODS:
        raise CounterfoilError(f"there is no method {name!r}. Use: {', '.join(METHODS)}")
    return METHODS[name]
