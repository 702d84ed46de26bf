"""A trained run, and what can be done with it."""

import os
import warnings
from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from functools import cached_property
from itertools import chain, compress
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
import torch
from numpy.typing import NDArray

from counterfoil import notebook
from counterfoil.corpus.batches import Sequences
from counterfoil.corpus.labels import LabelSet
from counterfoil.corpus.splits import Splits
from counterfoil.corpus.texts import fingerprints, has_half_characters, listed_texts
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.editing import Rewrite
from counterfoil.decoding.sampler import warn_of_cuts
from counterfoil.errors import CounterfoilError, CounterfoilWarning
from counterfoil.methods.base import CAPABILITIES, Method, Request
from counterfoil.methods.registry import METHODS, find_method
from counterfoil.methods.sources import for_each_text, log_likelihoods
from counterfoil.networks.batch import Batch
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape
from counterfoil.runs.codes import Codes, Space
from counterfoil.runs.folder import Folder
from counterfoil.runs.marking import Span
from counterfoil.runs.pretrained import Sentiment
from counterfoil.runs.records import Summary
from counterfoil.runs.rewriting import Rewriter
from counterfoil.runs.scoring import Explanation, Scorer
from counterfoil.runs.templates import Form
from counterfoil.runs.votes import Votes

_STREAMED_AT_ONCE = 4096
_MOST_TRIES = 5000
"""After this many unfit samples in a row, sampling gives up."""

Labels = str | Sequence[str] | None


@overload
def load(  # type: ignore[overload-overlap]
    path: Literal["pretrained:sentiment"], *, device: str | None = None, threads: int | None = None
) -> Sentiment: ...
@overload
def load(
    path: str | os.PathLike[str], *, device: str | None = None, threads: int | None = None
) -> "Run": ...
def load(
    path: str | os.PathLike[str], *, device: str | None = None, threads: int | None = None
) -> Rewriter:
    """Open a run folder. This executes nothing from it, and reads nothing outside it.

    `pretrained:sentiment` names no folder, but a rewriter made of three Hugging Face models.
    """
    if path == "pretrained:sentiment":
        return Sentiment(Hardware.choose(device, threads=threads))
    return Run(Folder(Path(path)), device, threads)


class Run(Rewriter):
    """A run folder, opened. Its weights and texts are read when they are first needed."""

    def __init__(self, folder: Folder, device: str | None, threads: int | None) -> None:
        self.folder = folder
        self.record = folder.read_record()
        self.tokeniser = folder.read_tokeniser()
        self.labels = LabelSet(self.record.labels)
        self._method = find_method(self.record.method)
        with folder.reading("run.json"):
            self.settings = self._method.settings_type.model_validate(self.record.settings)
        self.hardware = Hardware.choose(device, self.settings.precision, threads)
        self._scorers: dict[str | None, Scorer] = {}

    def __repr__(self) -> str:
        return f"<Run of {self.record.method} in {self.folder.path}>"

    def _repr_html_(self) -> str:
        rows = self.summary.rows() if self.summary else [("unfinished", self.record.method)]
        return notebook.table([("run", str(self.folder.path)), *rows])

    @cached_property
    def summary(self) -> Summary | None:
        """The figures that `train` prints, or None if the run is unfinished."""
        return self.folder.read_summary()

    @cached_property
    def splits(self) -> Splits:
        return self.folder.read_splits(self.record)

    @property
    def has_text(self) -> bool:
        """False for an exported run."""
        return "splits" in vars(self) or self.folder.holds_text()

    @cached_property
    def votes(self) -> Votes:
        """People's, from the web app's blind test."""
        return Votes(self.folder)

    @cached_property
    def _known(self) -> NDArray[np.int64]:
        return np.sort(fingerprints(self.splits.train.texts))

    def knows(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """Whether each is a training text, whatever its case and spacing."""
        keys = fingerprints(texts)
        return np.equal(self._known.take(self._known.searchsorted(keys), mode="clip"), keys)

    def unseen(self, texts: Sequence[str]) -> list[str]:
        return list(compress(texts, ~self.knows(texts)))

    def export(self, out: str | os.PathLike[str]) -> None:
        """Write a copy without the texts, for sharing. Weights can still give some of them away."""
        if not (summary := self.summary):
            raise CounterfoilError(
                f"{self.folder.path} is unfinished. Finish it with train --resume"
            )
        scale = self.scorer("discriminator").scale if self.can("soft rows") else None
        self.folder.export(Path(out), summary.model_copy(update={"critic_scale": scale}))

    def build(self) -> Method:
        """The method's networks, with new random weights."""
        columns = tuple(map(len, self.labels.columns.values()))
        shape = Shape(self.tokeniser.size, len(self.labels), self.record.longest, columns)
        return self._method(self.settings, shape)

    @cached_property
    def model(self) -> Method:
        """The method's networks, with the weights that the run kept."""
        weights, provenance = self.folder.read_weights()
        with self.folder.reading("weights.safetensors"), torch.random.fork_rng([]):
            model = self.build()
            model.load_state_dict(weights)
        if not self.summary:
            message = (
                f"{self.folder.path} is an unfinished {self.record.method} run: its weights are "
                f"from round {provenance.round} of its {provenance.phase} phase. "
                "Finish it with train --resume"
            )
            warnings.warn(message, CounterfoilWarning, stacklevel=2)
        return model.to(self.hardware.device)

    def can(self, capability: str) -> bool:
        """Whether it has one of the `CAPABILITIES`."""
        able = issubclass(self._method, CAPABILITIES[capability])
        return able and (capability != "transfer" or bool(self.labels))

    def require(self, capability: str) -> Any:
        """The model, if its method has one of the `CAPABILITIES`."""
        protocol = CAPABILITIES[capability]
        if not issubclass(self._method, protocol):
            able = ", ".join(name for name, kind in METHODS.items() if issubclass(kind, protocol))
            raise CounterfoilError(
                f"{self.record.method} has no {capability!r} capability. These methods do: {able}"
            )
        return self.model

    @cached_property
    def before(self) -> "Run":
        """The same run, as it was when its adversarial phase began."""
        self.require("rewind")
        earlier = copy(self)
        earlier.model, earlier._scorers = deepcopy(self.model), {}
        earlier.require("rewind").rewind()
        return earlier

    def sample(self, count: int = 10, **options: Any) -> list[str]:
        """`count` new texts. The options are those of `stream`."""
        return list(chain.from_iterable(self.stream(count, **options)))

    def stream(
        self,
        count: int,
        *,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float = 1.0,
        seed: int | None = None,
        label: Labels = None,
        prefix: str = "",
        template: str | None = None,
        novel: bool = False,
    ) -> Iterator[list[str]]:
        """`count` new texts, a list at a time, in memory that does not grow with `count`.

        `novel` leaves out any that equal a training text, whatever their case and spacing.
        In a `template`, each run of underscores is a blank to fill.
        """
        random = torch.Generator(self.hardware.device)
        random.manual_seed(random.seed() if seed is None else seed)
        draw = Draw(temperature, top_k, top_p, random)
        labels = torch.from_numpy(self._label_ids(label)).to(self.hardware.device)
        if has_half_characters(prefix + (template or "")):
            raise CounterfoilError("the prefix or template is not valid text. Give it in UTF-8")
        if prefix and template is not None:
            raise CounterfoilError("give a prefix or a template, not both")
        form = None if template is None else Form(template, self.tokeniser, self.record.longest)
        # Unless tokens are characters, a space belongs to the token that follows it.
        stem = prefix if self.tokeniser.kind == "char" else prefix.removesuffix(" ")
        start = self.tokeniser.encode([stem]).tokens[:-1].tolist() if stem else []
        model = self.require("fill" if form else "sample")
        cut = fruitless = 0
        while count > 0:
            rows = min(
                _STREAMED_AT_ONCE,
                max(2 * count, fruitless, 32) if novel or stem != prefix else count,
            )
            if form:
                batch = model.fill(form.template(labels.expand(rows, -1)), draw, self.hardware)
                sequences, texts = batch.sequences(), form.spell(batch)
            else:
                batch = model.generate(labels.expand(rows, -1), draw, self.hardware, start)
                sequences = batch.sequences()
                ends = self.tokeniser.decode(sequences, continuations=bool(prefix))
                texts = [stem + end for end in ends]
            fresh = np.flatnonzero(~self.knows(texts)).tolist() if novel else range(len(texts))
            kept = [row for row in fresh if texts[row].startswith(prefix)][:count]
            fruitless = 0 if kept else fruitless + rows
            if fruitless >= _MOST_TRIES:
                fault = "were copies of training text" if novel else "ended the prefix otherwise"
                raise CounterfoilError(
                    f"{fruitless:,} samples in a row {fault}. Raise the temperature, or leave out "
                    + ("--novel" if novel else "the prefix's last space")
                )
            cut += int(sequences.unfinished()[kept].sum())
            count -= len(kept)
            yield [texts[row] for row in kept]
        warn_of_cuts(cut, self.record.longest)

    def log_likelihood(self, texts: Sequence[str], label: Labels = None) -> NDArray[np.float64]:
        """Each text's log-probability in nats, its end included: [texts]."""
        return self.score_tokens(self.encode_tokens(texts, label)) if len(texts) else np.zeros(0)

    def features(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A vector that describes each text: [texts, features]."""
        features, device = self.require("features").features, self.hardware.device
        with self.hardware.autocast():
            return for_each_text(features, self.encode_tokens(texts), device)

    @cached_property
    def latent(self) -> Space:
        """Its codes, and what can be done with them."""
        return Space(self)

    def encode(self, texts: Sequence[str]) -> Codes:
        """Each text's code: [texts, code]."""
        return self.latent.encode(texts)

    def scorer(self, by: str | None = None) -> Scorer:
        """By the run's detector, else its discriminator, else its likelihood, unless `by` says."""
        if by not in self._scorers:
            self._scorers[by] = Scorer(self, by)
        return self._scorers[by]

    def score(self, texts: Sequence[str], *, by: str | None = None) -> NDArray[np.float64]:
        """How genuine each text is, and NaN for a blank one: [texts]."""
        return self.scorer(by).score(texts)

    def explain(self, texts: Sequence[str], *, by: str | None = None) -> list[Explanation]:
        """Each text's score, and the words that are suspected."""
        return self.scorer(by).explain(texts)

    def rewrite_sentences(
        self, sentences: Sequence[str], to: str, strength: float, top: int
    ) -> list[list[Rewrite]]:
        model, request = (
            self.require("transfer"),
            Request(int(self._label_ids(to).max()), strength, top),
        )
        return model.rewrite(sentences, request, self.tokeniser, self.hardware) if sentences else []

    def token_log_probabilities(
        self, source: str, rewrite: str, to: str
    ) -> list[tuple[Span, float]]:
        old, new = self.encode_tokens([source]), self.encode_tokens([rewrite], to)
        batches = (Batch.of(side, self.hardware.device) for side in (old, new))
        with self.hardware.autocast():
            found = self.require("transfer").rewrite_log_probabilities(
                *batches, int(new.labels.max())
            )
        rows = zip(self.tokeniser.spans(rewrite), found[0].tolist(), new.tokens, strict=False)
        return [(span, nats) for span, nats, token in rows if token < self.tokeniser.size]

    def encode_tokens(self, texts: Sequence[str], label: Labels = None) -> Sequences:
        texts = listed_texts(texts)
        return self.tokeniser.encode(texts, np.tile(self._label_ids(label), (len(texts), 1)))

    def score_tokens(self, sequences: Sequences) -> NDArray[np.float64]:
        with self.hardware.autocast():
            known = log_likelihoods(self.require("likelihood"), sequences, self.hardware.device)
        shares = self.tokeniser.log_shares(sequences.tokens)
        return known + np.add.reduceat(shares, sequences.starts)

    def _label_ids(self, label: Labels) -> NDArray[np.int64]:
        labels = [label] if isinstance(label, str) else label or []
        if labels and not self._method.conditional:
            able = ", ".join(name for name, kind in METHODS.items() if kind.conditional)
            raise CounterfoilError(f"{self.record.method} takes no label. These methods do: {able}")
        if labels and not self.labels:
            raise CounterfoilError(
                f"{self.folder.path} was trained without labels. "
                "Train with --label-column or LABEL=FILE"
            )
        return self.labels.parse(labels)
