"""Stevens's question GAN, as a preset of the softmax-fed GAN."""

from collections.abc import Mapping
from typing import Any, ClassVar

from counterfoil.methods.softmax_gan import ADAM, SoftmaxGAN, SoftmaxGANSettings
from counterfoil.networks.soft_generators import SoftGeneratorSettings
from counterfoil.training.phases import OptimiserSettings

_ADAM = ADAM.model_copy(update={"rate": 1e-3})


class QuestionGANSettings(SoftmaxGANSettings):
    generator: SoftGeneratorSettings = SoftGeneratorSettings(
        architecture="feed-forward", noise=1000, sharpness=1
    )
    generation: OptimiserSettings = _ADAM
    criticism: OptimiserSettings = _ADAM


class QuestionGAN(SoftmaxGAN):
    paper = "Jon Scott Stevens, QGAN (a blog post and its code)"
    use = "To see how far one seed and a feed-forward network get, on short questions."
    settings_type = QuestionGANSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "objective": "non-saturating",
        "critic_steps": 1,
        "generation": {"rate": 0.01, "momentum": 0.9, "memory": 0.999, "anneal": False},
        "criticism": {"rate": 0.02, "momentum": 0.9, "memory": 0.999, "anneal": False},
        "averaging": 0,
        "max_tokens": 12,
    }
