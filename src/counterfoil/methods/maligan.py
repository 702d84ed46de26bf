"""MaliGAN: likelihood training on the generator's own samples, weighted by their odds."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field
from torch import Tensor

from counterfoil.methods.seqgan import PAPER, Convolutional, ConvolutionalSettings
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware


class MaliGANSettings(ConvolutionalSettings):
    generator_steps: int = Field(default=4, ge=1, le=10**5, description="In a round")


class MaliGAN(Convolutional):
    paper = "Che et al. 2017, Maximum-Likelihood Augmented Discrete Generative Adversarial Networks"
    use = "A GAN baseline that needs no roll-outs, and so is cheap on long text."
    settings_type = MaliGANSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        **PAPER,
        "baseline": True,
        "generator_steps": 1,
        "pools": 1,
    }

    def advantages(self, batch: Batch, hardware: Hardware) -> Tensor:
        """D / (1 - D) over its mean in the batch, which is a softmax of the log-odds."""
        odds: Tensor = self.discriminator(batch) * (not self.settings.constant_reward)
        return (len(odds) * odds.softmax(0) - float(self.settings.subtracts_baseline))[:, None]
