"""The counting baseline."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field
from torch import Tensor

from counterfoil.decoding.draw import Draw
from counterfoil.decoding.sampler import sample
from counterfoil.methods.base import Materials, Method, MethodSettings, Scale
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.kneser_ney import KneserNey
from counterfoil.networks.layers import Shape
from counterfoil.training.phases import Phase


class NGramSettings(MethodSettings):
    order: int = Field(default=4, ge=1, le=16, description="Tokens in the longest n-gram")


class NGram(Method):
    paper = "Chen and Goodman 1998, An Empirical Study of Smoothing Techniques"
    use = "The baseline that trains in seconds. A model that loses to it has learned little."
    settings_type = NGramSettings
    conditional = False

    def __init__(self, settings: NGramSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.model = KneserNey(settings.order, shape.vocabulary)

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        characters = scale.vocabulary < 300
        return {"order": 8} if characters else {}

    def phases(self, materials: Materials) -> list[Phase]:
        def count() -> None:
            self.model.count(materials.train)
            self.model.to(materials.hardware.device)

        return [Phase("counting", [count])]

    def generate(
        self, labels: Tensor, draw: Draw, hardware: Hardware, prefix: Sequence[int] = ()
    ) -> Batch:
        return sample(self.model, labels, self.shape.longest, draw, prefix)

    def log_probabilities(self, batch: Batch) -> Tensor:
        return self.model.log_probabilities(batch)
