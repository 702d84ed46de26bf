"""The methods, by name."""

from counterfoil.errors import CounterfoilError
from counterfoil.methods.base import Method
from counterfoil.methods.mle import MLE
from counterfoil.methods.ngram import NGram
from counterfoil.methods.question_gan import QuestionGAN
from counterfoil.methods.seqgan import SeqGAN
from counterfoil.methods.softmax_gan import SoftmaxGAN

METHODS: dict[str, type[Method]] = {
    "ngram": NGram,
    "mle": MLE,
    "seqgan": SeqGAN,
    "softmax-gan": SoftmaxGAN,
    "question-gan": QuestionGAN,
}


def find_method(name: str) -> type[Method]:
    if name not in METHODS:
        raise CounterfoilError(f"there is no method {name!r}. Use: {', '.join(METHODS)}")
    return METHODS[name]
