"""RankGAN: the reward is a text's rank among real ones, by its likeness to real references."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from counterfoil.methods.base import Materials
from counterfoil.methods.pools import Judged, pool_parts
from counterfoil.methods.seqgan import SeqGAN, SeqGANSettings
from counterfoil.methods.sources import random_texts
from counterfoil.networks.batch import Batch
from counterfoil.networks.layers import Shape, drop
from counterfoil.training.phases import Action, Moment, Steps


class RankGANSettings(SeqGANSettings):
    references: int = Field(default=16, ge=1, le=4096, description="Real texts to be like")
    rivals: int = Field(default=16, ge=1, le=4096, description="Real texts to be ranked among")
    sharpness: float = Field(default=8, gt=0, description="Multiplies the cosines: gamma")


class RankGAN(SeqGAN):
    paper = "Lin et al. 2017, Adversarial Ranking for Language Generation"
    use = "SeqGAN with a ranker for its discriminator, as a baseline."
    settings_type = RankGANSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {**SeqGAN.paper_preset, "pools": 1}
    settings: RankGANSettings
    anchors: Tensor  # The features of the references and then of the rivals.

    def __init__(self, settings: RankGANSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        size = settings.references + settings.rivals, sum(settings.discriminator.filters)
        self.register_buffer("anchors", functional.normalize(torch.rand(size)))

    def features_of(self, batch: Batch, dropout: float = 0.0) -> Tensor:
        """Of length 1: [rows, features]."""
        return functional.normalize(
            drop(self.discriminator.features(batch)[:, None], dropout)[:, 0].float()
        )

    def realness(self, batch: Batch) -> Tensor:
        """The log-odds of coming before one real rival."""
        references, rivals = self.anchors.split([self.settings.references, self.settings.rivals])
        leads: Tensor = (self.features_of(batch) - rivals.mean(0)) @ references.mean(0)
        return self.settings.sharpness * leads.float()

    def reward(self, batch: Batch) -> Tensor:
        """Equations 3 and 4, scaled so that a text as good as its rivals gets 0.5."""
        references, rivals = self.anchors.split([self.settings.references, self.settings.rivals])
        own, theirs = (
            self.settings.sharpness * f @ references.T for f in (self.features_of(batch), rivals)
        )
        ranks: Tensor = torch.sigmoid(own - theirs.logsumexp(0)).float().mean(1)
        return ranks * (len(rivals) + 1) / 2

    def discriminator_loss(self, given: Any) -> Tensor:
        """Equation 8: real texts should come first among samples, and samples last among them."""
        (batch, is_real), references = given
        cosines = (
            self.features_of(batch, self.settings.discriminator.dropout)
            @ self.features_of(references).T
        )
        scores = (self.settings.sharpness * cosines.float()).exp()
        others = (is_real[:, None] != is_real).float()
        ranks = (scores / (scores + (others[..., None] * scores).sum(1))).mean(1)
        loss: Tensor = ((1 - 2 * is_real) * ranks.log()).mean()
        return loss

    def discriminator_parts(self, materials: Materials) -> list[Steps | Action]:
        settings, device = self.settings, materials.hardware.device
        # Among texts of one length, a wrong length would never lose rank.
        renew, judged = pool_parts(
            self, materials, settings.negatives, settings.batch_size, by_length=False
        )

        def with_references(moment: Moment) -> tuple[Judged, Batch]:
            return judged(moment), Batch.of(random_texts(materials, settings.references), device)

        def anchor() -> None:
            real = Batch.of(random_texts(materials, len(self.anchors)), device)
            self.anchors.copy_(self.features_of(real))

        return [renew, self.discriminator_steps(with_references), anchor]
