"""Does a critic of softmax rows judge language, or only how peaked the rows are?

The objection is Goldberg's (2017), in his review of Rajeswar et al.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from counterfoil.corpus.batches import Sequences
from counterfoil.corpus.texts import counted
from counterfoil.decoding.draw import Draw
from counterfoil.decoding.sampler import sample
from counterfoil.methods.base import SoftRows
from counterfoil.methods.sources import for_each_text
from counterfoil.networks.batch import Batch
from counterfoil.networks.kneser_ney import KneserNey
from counterfoil.reviewing.estimates import averaged, exactly, repeated
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check, Figure, Observation
from counterfoil.runs.run import Run

_TEXTS = 1000
_BLOCKS = 10
_ORDER = 4
_SCORED = (
    "real text, blurred to the generator's peakedness",
    "real text with its words shuffled",
    "the generator's softmax rows",
    "the generator's likeliest words",
)


def applies(samples: Samples, evidence: Evidence) -> bool:
    return bool(samples.subject.run and isinstance(samples.subject.run.model, SoftRows))


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    """Each score is the critic's, less its score for real text of the same length."""
    run = samples.subject.run
    if run is None or not applies(samples, evidence):
        return "This is for a run whose critic sees softmax rows."
    texts = (evidence.test or evidence.train).texts[:_TEXTS]
    if len(texts) < 2 * _BLOCKS:
        return f"This needs at least {2 * _BLOCKS} real sentences."
    model, device = run.require("soft rows"), run.hardware.device

    def each(work: Callable[[SoftRows, Batch], Tensor], sequences: Sequences) -> np.ndarray:
        limited = sequences.select(np.arange(len(sequences)), run.record.longest)
        return for_each_text(lambda batch: work(model, batch.words()), limited, device)

    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(evidence.seed)
        entropy, *scores = each(_probe, run.encode_tokens(texts)).T
        sharpened = each(_probe, _ngram_samples(run, len(texts))).T
    real, blurred, soft = scores[0], scores[1], scores[3]
    figures = [Figure("Entropy of the generator's rows (nats)", averaged(entropy), unit="score")]
    figures += [
        Figure(f"Critic's score for {name}", averaged(score - real), unit="lead")
        for name, score in zip(_SCORED, scores[1:], strict=True)
    ]
    # The n-gram model's texts have other lengths, so their score is set against fakes of those.
    rival = averaged(sharpened[2] - sharpened[4])
    name = "Critic's score for an equally peaked n-gram model, over the generator"
    figures.append(Figure(name, rival, unit="lead"))
    method = f"{counted(len(texts), 'real sentence')}. Scores are relative to theirs."
    gap = averaged(real - soft)
    if gap.low <= 0:
        reason = "The critic cannot tell real rows from fake ones, so it has no gap to explain."
        return Observation(figures, reason, method)
    blocks = [block.mean() / gap.value for block in np.array_split(real - blurred, _BLOCKS)]
    share = Figure(
        "Share of the critic's gap that blur alone opens",
        repeated(blocks, len(texts)),
        meaning="Blurring real text opens {value} of the critic's gap between real and fake, so it "
        "judges peakedness as well as language: do not read its loss as a measure of quality.",
        expected=exactly(0.1),
        fails_at=0.4,
    )
    return Observation([share, *figures], "The critic's gap is hardly due to peakedness.", method)


def _probe(model: SoftRows, real: Batch) -> Tensor:
    """The rows' mean entropy, then the scores of real text and of `_SCORED`: [rows, 6]."""
    soft, present = model.soft_rows(real), real.present
    tokens = real.tokens.clamp(max=soft.shape[2] - 1)[..., None]
    likeliest = soft.argmax(2, keepdim=True)
    # Swapping two entries moves a row's peak to the real word, and keeps its entropy exactly.
    blurred = soft.scatter(2, likeliest, soft.gather(2, tokens))
    blurred.scatter_(2, tokens, soft.gather(2, likeliest))
    order = (torch.rand(present.shape, device=present.device) + ~present).argsort(1)

    def one_hot(words: Tensor) -> Tensor:
        return torch.zeros_like(soft).scatter_(2, words, 1)

    shuffled = one_hot(tokens.gather(1, order[..., None]))
    kinds = one_hot(tokens), blurred, shuffled, soft, one_hot(likeliest)
    entropy = (torch.special.entr(soft).sum(2) * present).sum(1) / real.lengths
    return torch.stack([entropy, *(model.judge_rows(rows, real) for rows in kinds)], 1)


def _ngram_samples(run: Run, count: int) -> Sequences:
    """From a language model over the run's own tokens, which the critic can read."""
    model, train = KneserNey(_ORDER, run.tokeniser.size), run.encode_tokens(run.splits.train.texts)
    model.count(train)
    labels = torch.zeros(count, train.labels.shape[1], dtype=torch.int64)
    return sample(model, labels, run.record.longest, Draw()).sequences()


CHECK = Check(
    "spikiness",
    "Does the critic judge language, and not peakedness?",
    "come from a critic that judges peakedness",
    observe,
    applies,
)
