"""RelGAN: a relational memory, whose Gumbel-softmax rows let a discriminator's gradient through."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.filling import Template, fill
from counterfoil.decoding.noting import sample_with_states
from counterfoil.methods.adversarial import Adversarial, AdversarialSettings
from counterfoil.methods.base import Materials, Scale
from counterfoil.methods.sources import random_texts
from counterfoil.networks.batch import Batch
from counterfoil.networks.discriminator import ConvolutionalDiscriminator, DiscriminatorSettings
from counterfoil.networks.generator import GeneratorSettings
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape
from counterfoil.training.phases import Action, Moment, Steps


class RelGANSettings(AdversarialSettings):
    generator: GeneratorSettings = GeneratorSettings(architecture="relational", heads=2)
    discriminator: DiscriminatorSettings = DiscriminatorSettings(
        windows=(2, 3, 4, 5), filters=(48, 48, 48, 48), slices=4
    )
    first_sharpness: float = Field(default=5, gt=0, description="The inverse temperature at first")
    last_sharpness: float = Field(default=100, gt=0, description="It grows exponentially to this")
    discriminator_steps: int = Field(default=2, ge=1, le=10**5, description="In a round")
    negatives: int = Field(
        default=128, ge=1, description="Texts that a round counts for, in epochs"
    )
    adversarial_rounds: int = Field(default=1000, ge=1, description="With no budget")


class Pair(NamedTuple):
    real: Batch
    fake: Batch
    places: Tensor  # Of the samples' tokens, among rows * time.
    states: Tensor  # [places, width], from which those were drawn. They have no gradient.


class RelGAN(Adversarial):
    paper = (
        "Nie et al. 2019, RelGAN: Relational Generative Adversarial Networks for Text Generation"
    )
    use = "The baseline that passes gradients, and not rewards, to its generator."
    settings_type = RelGANSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "generator": {"width": 512, "dropout": 0, "tied": False},
        "batch_size": 64,
        "likelihood": {
            "rate": 0.01,
            "momentum": 0.9,
            "weight_decay": 0,
            "clip": 5,
            "anneal": False,
        },
        "likelihood_epochs": 150,
        "patience": None,
        "discriminator": {"filters": [300] * 4, "slices": 64},
        "borrow_embedding": False,
        "discrimination": {"rate": 1e-4, "weight_decay": 0, "clip": 5},
        "policy.clip": 5,
        "first_sharpness": 1,
        "discriminator_steps": 5,
        "warm_up_pools": 0,
        "adversarial_rounds": 2000,
    }
    rounds_between_validations = 50
    settings: RelGANSettings
    sharpness: Tensor

    def __init__(self, settings: RelGANSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.discriminator = ConvolutionalDiscriminator(settings.discriminator, shape)
        self.register_buffer("sharpness", torch.tensor(float(settings.first_sharpness)))

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        suited = super().suited_to(scale)
        return {**suited, "negatives": 2 * suited["batch_size"]}

    def relaxed(self, states: Tensor, tokens: Tensor) -> Tensor:
        """states [places, width] -> rows, [places, vocabulary], that peak at the tokens drawn."""
        logits = self.generator.softmax.logits(states).float()
        return perturbed(logits, tokens).mul_(self.sharpness).softmax(1)

    def margins(self, pair: Pair, rows: Tensor, dropout: float = 0.0) -> Tensor:
        """By how much each slice prefers the real text to the sample: [rows, slices]."""
        real, fake, places, _ = pair
        embedding = self.discriminator.embedding
        soft = (rows @ embedding.tokens).float()
        vectors = soft.new_zeros(fake.tokens.numel(), soft.shape[1]).index_copy(0, places, soft)
        vectors = vectors.view(*fake.tokens.shape, -1) + embedding.of_labels(fake.labels)[:, None]
        with torch.set_grad_enabled(not rows.requires_grad):
            of_real = self.discriminator.judge(
                embedding(real.tokens, real.labels), real.present, dropout
            )
        margins: Tensor = of_real - self.discriminator.judge(vectors, fake.present, dropout)
        return margins

    def discriminator_loss(self, pair: Pair) -> Tensor:
        """The relativistic loss (Jolicoeur-Martineau 2019)."""
        with torch.no_grad():
            rows = self.relaxed(pair.states, pair.fake.tokens.take(pair.places))
        return functional.softplus(
            -self.margins(pair, rows, self.settings.discriminator.dropout)
        ).mean()

    def generator_loss(self, pair: Pair) -> Tensor:
        states = self.generator.hidden(pair.fake).flatten(0, 1).index_select(0, pair.places)
        rows = self.relaxed(states, pair.fake.tokens.take(pair.places))
        return functional.softplus(self.margins(pair, rows)).mean()

    def generator_parts(self, materials: Materials) -> list[Steps | Action]:
        settings = self.settings

        def annealed(moment: Moment) -> Pair:
            growth = (settings.last_sharpness / settings.first_sharpness) ** moment.progress
            self.sharpness.fill_(settings.first_sharpness * growth)
            return self._pair(materials)

        return [
            Steps(
                "generator",
                annealed,
                self.generator_loss,
                [self.policy()],
                settings.generator_steps,
            )
        ]

    def discriminator_parts(self, materials: Materials) -> list[Steps | Action]:
        return [self.discriminator_steps(lambda _: self._pair(materials))]

    def soft_rows(self, like: Batch) -> Tensor:
        template = Template(_ended(like), functional.pad(like.present, (0, 1)))
        hardware = Hardware(like.tokens.device, torch.float32)
        fake = fill(self.generator.decoder(hardware), template, Draw())
        rows = self.relaxed(self.generator.hidden(fake).flatten(0, 1), fake.tokens.flatten())
        return functional.pad(rows.view(*fake.tokens.shape, -1)[:, :-1], (0, 1))

    def judge_rows(self, rows: Tensor, like: Batch) -> Tensor:
        ended, embedding = _ended(like), self.discriminator.embedding
        words = functional.pad(rows[..., :-1] @ embedding.tokens, (0, 0, 0, 1))
        vectors = words.where(
            functional.pad(like.present, (0, 1))[..., None], embedding.tokens[BOUNDARY]
        )
        vectors = vectors + embedding.of_labels(like.labels)[:, None]
        scores: Tensor = self.discriminator.judge(vectors, ended.present).mean(1)
        return scores

    def _pair(self, materials: Materials) -> Pair:
        hardware = materials.hardware
        real = Batch.of(random_texts(materials, self.settings.batch_size), hardware.device)
        decoder = self.generator.decoder(hardware)
        fake, states = sample_with_states(decoder, real.labels, self.shape.longest)
        return Pair(real, fake, fake.present.flatten().nonzero()[:, 0], states[fake.present])


def perturbed(logits: Tensor, winners: Tensor) -> Tensor:
    """logits [rows, vocabulary] plus Gumbel noise, given which token wins (Maddison et al. 2014).

    The paper draws the noise token by token, and feeds back the winner. Drawing the winners first
    has the same distribution, and lets all places be done at once.
    """
    with torch.no_grad():
        waits = torch.rand_like(logits).clamp_(min=1e-12).log_().neg_()
        first = waits.gather(1, winners[:, None])
        times = waits.div_(logits.softmax(1)).scatter_(1, winners[:, None], 0).add_(first + 1e-12)
    found = times.log_().neg_()  # In place, as fresh memory of this size is slow.
    return found.sub_(logits.detach()).add_(logits) if logits.requires_grad else found


def _ended(words: Batch) -> Batch:
    tokens = functional.pad(words.tokens.where(words.present, BOUNDARY), (0, 1), value=BOUNDARY)
    return Batch(tokens, words.lengths + 1, words.labels)
