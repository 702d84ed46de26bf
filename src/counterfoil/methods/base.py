"""What a method is, what it is given, and what a trained one can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from counterfoil.corpus.batches import Sequences
from counterfoil.corpus.splits import Splits
from counterfoil.corpus.tokenisers import Kind, Tokeniser
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.editing import Rewrite
from counterfoil.decoding.filling import Template
from counterfoil.networks.batch import Batch
from counterfoil.networks.gaussian import Gaussian
from counterfoil.networks.hardware import Hardware, Precision
from counterfoil.networks.layers import Shape, Store
from counterfoil.settings import Settings
from counterfoil.training.phases import Phase


class MethodSettings(Settings):
    vocabulary: int | None = Field(
        default=None,
        ge=1,
        le=10**6,
        description="The most tokens to learn: 4,096 subwords or 30,000 words",
    )
    max_tokens: int = Field(
        default=1024, ge=2, le=100_000, description="Longer training texts are cut"
    )
    split_seed: int = Field(default=0, ge=0, description="Seed of the held-out splits")
    precision: Precision = Field(default="auto", description="auto (bfloat16 if native) or float32")


class Scale(NamedTuple):
    """How much there is to learn from, and about how much of it the budget will cover."""

    texts: int
    tokens: int
    vocabulary: int
    budget_tokens: float | None
    asked: Any  # The method's settings, before they are suited to this.


@dataclass(frozen=True)
class Materials:
    """What a method trains on and with."""

    train: Sequences
    valid: Sequences
    hardware: Hardware
    seed: int
    workspace: Store
    tokeniser: Tokeniser
    splits: Splits  # The same as text, whole.


class Method(nn.Module, ABC):
    """A method's networks, and the phases that train them."""

    paper: ClassVar[str]
    use: ClassVar[str]
    """When to choose it."""
    settings_type: ClassVar[type[MethodSettings]]
    paper_preset: ClassVar[Mapping[str, Any]] = {}
    conditional: ClassVar[bool] = True
    """Whether labels steer it."""
    tokens: ClassVar[Kind] = "bpe"
    """The kind of tokens, unless the user chooses. A method of `folded` words takes no others."""
    needs_labels: ClassVar[bool] = False

    def __init__(self, settings: Any, shape: Shape) -> None:
        super().__init__()
        self.settings, self.shape = settings, shape

    @classmethod
    def suited_to(cls, scale: Scale) -> Mapping[str, Any]:
        """Changes to the default settings for this much text and time."""
        return {}

    @classmethod
    def check(cls, settings: Any, splits: Splits) -> None:
        """Refuse a corpus that does not fit the settings, before anything is written."""

    @abstractmethod
    def phases(self, materials: Materials) -> list[Phase]: ...


@runtime_checkable
class Samples(Protocol):
    """Writes new text."""

    def generate(
        self, labels: Tensor, draw: Draw, hardware: Hardware, prefix: Sequence[int] = ()
    ) -> Batch:
        """A text, or what follows the prefix, for each row of labels [rows, columns]."""


@runtime_checkable
class Continues(Protocol):
    """Carries each text on past its end."""

    def continued(self, openings: Batch, hardware: Hardware) -> Batch: ...


@runtime_checkable
class Fills(Protocol):
    """Fills the blanks of templates."""

    def fill(self, template: Template, draw: Draw, hardware: Hardware) -> Batch: ...


@runtime_checkable
class Rewinds(Protocol):
    """Can go back to the weights with which its adversarial phase began."""

    def rewind(self) -> None: ...


@runtime_checkable
class Likelihood(Protocol):
    """Gives each token's exact log-probability: [rows, time]."""

    def log_probabilities(self, batch: Batch) -> Tensor: ...


@runtime_checkable
class Features(Protocol):
    """Describes each text by a vector: [rows, features]."""

    def features(self, batch: Batch) -> Tensor: ...


@runtime_checkable
class SoftRows(Protocol):
    """Shows a critic softmax rows: [rows, time, words], with the lengths and labels of `like`."""

    def soft_rows(self, like: Batch) -> Tensor: ...

    def judge_rows(self, rows: Tensor, like: Batch) -> Tensor: ...


@runtime_checkable
class Encodes(Protocol):
    """Gives each text a code from which it can be rebuilt."""

    def codes(self, batch: Batch) -> Tensor:
        """[rows, code], without noise."""

    def reconstruction(self, batch: Batch, codes: Tensor) -> Tensor:
        """The nats that each text costs, given a code: [rows]."""


@runtime_checkable
class Decodes(Protocol):
    """Writes the text of a code."""

    def decode(self, codes: Tensor, labels: Tensor, draw: Draw, hardware: Hardware) -> Batch: ...

    def labels_of(self, batch: Batch) -> Tensor:
        """What the decoder needs beside the codes, to rebuild these texts: [rows, columns]."""


@runtime_checkable
class Posterior(Protocol):
    """Gives each text a distribution of codes."""

    def posterior(self, batch: Batch) -> Gaussian: ...


@runtime_checkable
class Topics(Protocol):
    """Weighs each word in each topic: [topics, vocabulary]."""

    def topics(self) -> Tensor: ...


@runtime_checkable
class Discriminates(Protocol):
    """Has a discriminator, whose output is higher for real text: [rows]."""

    def realness(self, batch: Batch) -> Tensor: ...


class Detection(NamedTuple):
    odds: NDArray[np.float32]  # [texts], calibrated.
    faults: NDArray[np.float32] | None  # [texts, most words or more]: each word's chance of one.


@runtime_checkable
class Detects(Protocol):
    """Gives the log-odds that each text, cut into words, is genuine."""

    def detect(self, texts: Sequence[list[str]], hardware: Hardware) -> Detection: ...


class Request(NamedTuple):
    """What a rewrite is to be."""

    label: int
    strength: float
    top: int  # The most alternatives.


@runtime_checkable
class Transfers(Protocol):
    """Rewrites sentences so that they have another label."""

    def rewrite(
        self, sentences: Sequence[str], request: Request, tokeniser: Tokeniser, hardware: Hardware
    ) -> list[list[Rewrite]]:
        """Each sentence's alternatives, the best first."""

    def rewrite_log_probabilities(self, sources: Batch, rewrites: Batch, label: int) -> Tensor:
        """Of each token of the rewrites, as their writer sees them: [rows, time]."""


CAPABILITIES: dict[str, type] = {
    "sample": Samples,
    "continue": Continues,
    "fill": Fills,
    "rewind": Rewinds,
    "likelihood": Likelihood,
    "features": Features,
    "soft rows": SoftRows,
    "encode": Encodes,
    "decode": Decodes,
    "topics": Topics,
    "transfer": Transfers,
    "discriminate": Discriminates,
    "detect": Detects,
}
