"""Does a model write worse after its own words than after real ones? (He et al. 2021)"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from counterfoil.corpus.batches import BOUNDARY
from counterfoil.corpus.pieces import word_spans
from counterfoil.corpus.texts import counted
from counterfoil.methods.sources import for_each_text
from counterfoil.networks.batch import Batch
from counterfoil.reviewing.estimates import Estimate, exactly
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check, Figure, Observation
from counterfoil.reviewing.models import FEWEST_TO_LEARN, Judge
from counterfoil.runs.run import Run

_PLACES = (2, 4, 8, 16, 32)
_PREFIXES = 1000
_FEWEST = 50
_TOKENS_JUDGED = 4
_HARMLESS = 0.1


def applies(samples: Samples, evidence: Evidence) -> bool:
    """A quick review's judge sees only the last few tokens, so it could not tell."""
    run = samples.subject.run
    return bool(
        run and run.can("continue") and samples.subject.sampled and not evidence.models.means.quick
    )


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    run = samples.subject.run
    if run is None or not applies(samples, evidence):
        return "This is for a run that can continue a text."
    if (judge := evidence.models.judge) is None:
        return f"A judge needs {FEWEST_TO_LEARN} different real sentences."
    figures = []
    for place in _PLACES:
        sides = [
            _prefixes(side.texts[: 2 * _PREFIXES], place)
            for side in (samples.drawn, evidence.unseen)
        ]
        if min(map(len, sides)) < _FEWEST:
            break
        own, real = (_losses(run, side, judge, evidence) for side in sides)
        gap, error = (
            own.mean() - real.mean(),
            np.sqrt(own.var() / len(own) + real.var() / len(real)),
        )
        figures.append(
            Figure(
                f"Extra nats a token after {place} words of its own",
                Estimate(gap, gap - 2 * error, gap + 2 * error, error, min(len(own), len(real))),
                meaning=f"After {place} words of its own it writes worse than after real ones, by "
                "{value} nats a token, so its errors compound: lower the temperature.",
                fails_at=0.5 - _HARMLESS,
                expected=exactly(_HARMLESS),
                unit="lead",
            )
        )
    if not figures:
        return f"This needs {_FEWEST} samples, and as many unseen test sentences, of three words."
    method = (
        f"The run continues up to {counted(_PREFIXES, 'opening')} of its own and of test text, "
        f"and the judge scores the next {_TOKENS_JUDGED} tokens. An odd opening puzzles the judge "
        "too, so part of a gap is not the continuation's fault."
    )
    return Observation(
        figures, "It writes about as well after its own words as after real ones.", method
    )


def _prefixes(texts: Sequence[str], words: int) -> list[str]:
    """The first words of the texts that go on after them."""
    spans = ((text, word_spans(text)) for text in texts)
    return [text[: own[words - 1][1]] for text, own in spans if len(own) > words][:_PREFIXES]


def _losses(run: Run, prefixes: list[str], judge: Judge, evidence: Evidence) -> NDArray[np.float64]:
    """The judge's nats a token, just after each prefix."""
    device = run.hardware.device
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(evidence.seed)
        openings = Batch.of(run.encode_tokens(prefixes), device)
        written = run.require("continue").continued(openings, run.hardware)
    # Without the opening's own tokens, which would spell an unknown word wrongly.
    old = openings._replace(tokens=written.tokens, lengths=openings.lengths - 1).present
    ends = written._replace(tokens=written.tokens.masked_fill(old, BOUNDARY)).sequences()
    texts = map(str.__add__, prefixes, run.tokeniser.decode(ends, continuations=True))
    starts, whole = (
        judge.run.encode_tokens(evidence.lexicon.encode(side).plain())
        for side in (prefixes, list(texts))
    )
    # The judge takes no labels, so that column can carry where each continuation starts.
    whole = replace(whole, labels=np.minimum(starts.lengths, whole.lengths)[:, None] - 1)

    def work(batch: Batch) -> torch.Tensor:
        after = torch.arange(batch.tokens.shape[1], device=batch.tokens.device) - batch.labels
        judged = batch.present & (after >= 0) & (after < _TOKENS_JUDGED)
        found: torch.Tensor = judge.run.require("likelihood").log_probabilities(batch.unlabelled())
        return -(found * judged).sum(1) / judged.sum(1)

    with judge.run.hardware.autocast():
        return for_each_text(work, whole, judge.run.hardware.device).astype(np.float64)


CHECK = Check(
    "exposure",
    "Does it write as well after its own words?",
    "get worse as they go on",
    observe,
    applies,
)
