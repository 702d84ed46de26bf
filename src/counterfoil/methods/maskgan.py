"""MaskGAN: fill in blanks, with a reward for each token and a learned critic."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.filling import Template, fill
from counterfoil.methods.adversarial import CONSTANT_REWARD, Adversarial, PolicySettings, discounted
from counterfoil.methods.base import Materials, Scale
from counterfoil.methods.mle import MLE
from counterfoil.methods.sources import Epochs, random_texts
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape, mean_over_time
from counterfoil.networks.prefixes import PrefixDiscriminator
from counterfoil.networks.reader import Reader
from counterfoil.training.phases import Action, Moment, OptimiserSettings, Steps

_WITHOUT_TEMPLATE = 0.7
_TEMPLATE_WIDTH = 64


class MaskGANSettings(PolicySettings):
    discount: float = Field(default=0.85, ge=0, le=1, description="Of each later token's reward")
    discrimination: OptimiserSettings = OptimiserSettings(rate=1e-3, weight_decay=0.1)
    discriminator_steps: int = Field(default=2, ge=1, le=10**5, description="In a round")
    negatives: int = Field(
        default=128, ge=1, description="Texts that a round counts for, in epochs"
    )
    adversarial_rounds: int = Field(default=1000, ge=1, description="With no budget")


class Attempt(NamedTuple):
    """Real texts, and the generator's with the same template, if there is one."""

    real: Batch
    fake: Batch
    template: Template | None

    def blanks(self, batch: Batch) -> Tensor:
        return batch.present if self.template is None else self.template.blanks


class TemplateReader(nn.Module):
    """What the given words say about each place: [rows, time, width]. At first, nothing."""

    def __init__(self, shape: Shape, width: int) -> None:
        super().__init__()
        self.reader = Reader(shape.vocabulary, _TEMPLATE_WIDTH, _TEMPLATE_WIDTH)
        self.project = nn.Linear(3 * _TEMPLATE_WIDTH, width)
        nn.init.zeros_(self.project.weight)

    def forward(self, template: Template) -> Tensor:
        texts, unknown = template.texts, len(self.reader.embedding) - 1
        shown = texts._replace(tokens=texts.tokens.masked_fill(template.blanks, unknown))
        vectors = self.reader.embed(shown)
        # The bag of its words reaches every place at once, as attention does in the paper.
        bag = mean_over_time(vectors, shown.present & ~template.blanks)[:, None].expand_as(vectors)
        context: Tensor = self.project(torch.cat([*self.reader(vectors, shown), 3 * bag], 2))
        return context


class MaskGAN(Adversarial):
    paper = "Fedus et al. 2018, MaskGAN: Better Text Generation via Filling in the ______"
    use = "To fill the blanks of `sample --template`."
    settings_type = MaskGANSettings
    paper_preset: ClassVar[Mapping[str, Any]] = {
        "generator": {"width": 650, "layers": 2, "dropout": 0.5},
        "discriminator_steps": 3,
    }
    tokens = "word"
    rounds_between_validations = 50
    settings: MaskGANSettings

    def __init__(self, settings: MaskGANSettings, shape: Shape) -> None:
        super().__init__(settings, shape)
        self.context = TemplateReader(shape, settings.generator.width)
        # Its second output is the critic's. It reads the template too, or it could not tell which
        # of "the director director" was filled in.
        self.discriminator = PrefixDiscriminator(settings.generator, shape, outputs=2)
        self.discriminator.context = TemplateReader(shape, settings.generator.width)

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        suited = MLE.suited_to(scale)
        return {**suited, "negatives": 2 * suited["batch_size"]}

    def writer(self) -> nn.Module:
        return nn.ModuleList([self.generator, self.context])

    def likelihood_loss(self, texts: Batch, inputs: Batch, scale: float) -> Tensor:
        """Most rows get no template, so that it is a language model as well."""
        template = blanked(texts)
        free = torch.rand_like(texts.tokens[:, :1], dtype=torch.float32) < _WITHOUT_TEMPLATE
        hidden = self.generator.hidden(inputs, self.settings.generator.dropout)
        hidden = hidden + self.context(template) * ~free[..., None]
        return self.generator.loss_from(hidden, texts, scale * (free | template.blanks))

    @torch.no_grad()
    def fill(self, template: Template, draw: Draw, hardware: Hardware) -> Batch:
        hints = self.context(template).to(hardware.dtype)
        return fill(self.generator.decoder(hardware), template, draw, hints)

    def judge(
        self, batch: Batch, template: Template | None, dropout: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """Each token's log-odds of being real, and the return expected before it: [rows, time]."""
        hidden = self.discriminator.hidden(batch, dropout)
        hidden = hidden if template is None else hidden * (1 + self.discriminator.context(template))
        odds, values = self.discriminator.outputs(hidden).unbind(2)
        return odds, functional.pad(values[:, :-1], (1, 0))

    def realness(self, batch: Batch) -> Tensor:
        return (self.judge(batch, None)[0] * batch.present).sum(1) / batch.lengths

    def returns(self, odds: Tensor, blanks: Tensor) -> Tensor:
        """Of log D at the blanks, counted from a discriminator that can only guess."""
        rewards = (2 * odds.sigmoid()).clamp(min=1e-4).log()
        return discounted(rewards.detach() * blanks, self.settings.discount)

    def advantages(
        self, batch: Batch, hardware: Hardware, template: Template | None = None
    ) -> Tensor:
        blanks = batch.present if template is None else template.blanks
        if self.settings.constant_reward:
            return CONSTANT_REWARD * blanks
        odds, values = self.judge(batch, template)
        return (self.returns(odds, blanks) - values * self.settings.baseline) * blanks

    def discriminator_loss(self, attempt: Attempt) -> Tensor:
        real, fake, template = attempt
        dropout = self.settings.generator.dropout
        of_real, (of_fake, values) = (
            self.judge(real, template, dropout)[0],
            self.judge(fake, template, dropout),
        )
        missed = (
            functional.softplus(of_fake)
            + 0.1 * (values - self.returns(of_fake, attempt.blanks(fake))).square()
        )
        doubted = functional.softplus(-of_real) * attempt.blanks(real)
        return (doubted.sum() + (missed * attempt.blanks(fake)).sum()) / len(doubted)

    def policy_loss(self, rewarded: Any) -> Tensor:
        (_, fake, template), advantages = rewarded
        if template is None:
            return super().policy_loss((fake, advantages))
        generator, scales = self.generator, advantages / len(advantages)
        hidden = generator.hidden(fake) + self.context(template)
        # A blank is never the text's end, so a word's probability is divided by 1 - the end's.
        ends = fake._replace(tokens=torch.full_like(fake.tokens, BOUNDARY))
        odds = 1 / generator.log_probabilities(ends, hidden).neg().expm1().clamp(min=0.01)
        return generator.loss_from(hidden, fake, scales) + generator.loss_from(
            hidden, ends, scales * odds
        )

    def generator_parts(self, materials: Materials) -> list[Steps | Action]:
        attempts = self._attempts(materials)

        @torch.no_grad()
        def rewarded(moment: Moment) -> tuple[Attempt, Tensor]:
            attempt = attempts(moment)
            with materials.hardware.autocast():
                return attempt, self.advantages(attempt.fake, materials.hardware, attempt.template)

        return [
            Steps(
                "policy", rewarded, self.policy_loss, [self.policy()], self.settings.generator_steps
            )
        ]

    def discriminator_parts(self, materials: Materials) -> list[Steps | Action]:
        return [self.discriminator_steps(self._attempts(materials))]

    def _attempts(self, materials: Materials) -> Any:
        """In turn with a template and with none, which is how `sample` uses it."""
        size, hardware = self.settings.batch_size, materials.hardware
        epochs = Epochs(materials, size)

        def attempt(moment: Moment) -> Attempt:
            if moment.step % 2:
                real = Batch.of(random_texts(materials, size), hardware.device)
                return Attempt(real, self.generate(real.labels, Draw(), hardware), None)
            template = blanked(epochs(moment))
            return Attempt(template.texts, self.fill(template, Draw(), hardware), template)

        return attempt


def blanked(texts: Batch) -> Template:
    """A run of each text's tokens, of any size, and a tenth of the others."""
    places = torch.arange(texts.tokens.shape[1], device=texts.tokens.device)
    words = texts.lengths[:, None] - 1
    ends = (torch.rand(len(words), 2, device=words.device) * words).long().sort(1).values
    chosen = ((places >= ends[:, :1]) & (places <= ends[:, 1:])) | (
        torch.rand_like(texts.tokens, dtype=torch.float32) < 0.1
    )
    return Template(texts, chosen & (places < words))
