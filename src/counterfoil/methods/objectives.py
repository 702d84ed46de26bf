"""The adversarial objectives, as functions of a critic's scores for real and fake: [rows] each."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from torch import Tensor
from torch.nn.functional import softplus

ObjectiveName = Literal["minimax", "non-saturating", "least-squares", "wgan", "wgan-gp"]


class Objective(NamedTuple):
    """Each side's loss for each text, and how the critic is kept smooth."""

    critic: Callable[[Tensor, Tensor], Tensor]
    generator: Callable[[Tensor], Tensor]
    constraint: Literal["clip", "penalty"] | None = None


def _cross_entropy(real: Tensor, fake: Tensor) -> Tensor:
    return softplus(-real) + softplus(fake)


def _distance(real: Tensor, fake: Tensor) -> Tensor:
    return fake - real


OBJECTIVES: dict[ObjectiveName, Objective] = {
    # Goodfellow et al. 2014, equation 1, and the remedy for its saturation in section 3.
    "minimax": Objective(_cross_entropy, lambda fake: -softplus(fake)),
    "non-saturating": Objective(_cross_entropy, lambda fake: softplus(-fake)),
    # Mao et al. 2017, with the targets 0 and 1.
    "least-squares": Objective(
        lambda real, fake: ((real - 1).square() + fake.square()) / 2,
        lambda fake: (fake - 1).square() / 2,
    ),
    # Arjovsky et al. 2017, and Gulrajani et al. 2017.
    "wgan": Objective(_distance, Tensor.neg, "clip"),
    "wgan-gp": Objective(_distance, Tensor.neg, "penalty"),
}
