"""How likely are the samples under the oracle that wrote the real text, and how varied?"""

import numpy as np

from counterfoil.corpus.oracle import LENGTH, oracle_losses
from counterfoil.corpus.texts import counted
from counterfoil.metrics.ngrams import distinct_shares
from counterfoil.reviewing.estimates import Estimate, ratio, repeated
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check, Figure, Observation
from counterfoil.reviewing.sentences import Sentences

_TEXTS = 2000
_BLOCKS = 8
_ITS_OWN = 7
"""Nats a token. The oracle's own text costs it under 6, and any other over 8."""


def is_the_oracles(evidence: Evidence) -> bool:
    texts = evidence.pool.texts[:_BLOCKS]
    if not texts or not all(text.replace(" ", "").isdigit() for text in texts):
        return False
    return bool(oracle_losses(texts)[0].mean() < _ITS_OWN * LENGTH)


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    """The oracle's figure alone rewards collapse (Caccia et al. 2020), so it never stands alone."""
    count = min(len(samples.drawn), len(evidence.pool), _TEXTS) // _BLOCKS * _BLOCKS
    if not count:
        return f"This needs at least {_BLOCKS} samples."

    def measured(sentences: Sentences) -> tuple[Estimate, Estimate]:
        blocks = map(sentences.words.select, np.arange(count).reshape(_BLOCKS, -1))
        variety = [distinct_shares(block, 2)[2] or 0 for block in blocks]
        return ratio(*oracle_losses(sentences.texts[:count])), repeated(variety, count)

    (loss, variety), (real_loss, real_variety) = measured(samples.drawn), measured(evidence.pool)
    figures = [
        Figure(
            "Distinct word pairs",
            variety,
            real_variety,
            "The oracle's {loss} nats a token are bought with variety: only {value} of word pairs "
            "are distinct, against {real}.".replace("{loss}", f"{loss.value:.2f}"),
            worse="lower",
            fails_at=0.2,
        ),
        Figure(
            "Oracle's nats a token",
            loss,
            real_loss,
            "The oracle finds the samples unlikely ({value} nats a token against {real}), with "
            f"{variety.value:.0%} of their word pairs distinct.",
            fails_at=1,
            unit="score",
        ),
    ]
    if (
        (run := samples.subject.run)
        and run.can("likelihood")
        and (unseen := evidence.unseen.texts[:_TEXTS])
    ):
        held_out = ratio(-run.log_likelihood(unseen), np.full(len(unseen), LENGTH))
        figures.append(Figure("The run's nats a token of held-out text", held_out, unit="score"))
    clear = "The oracle finds the samples as likely as its own, and they are as varied."
    return Observation(figures, clear, f"{counted(count, 'sample')}, in {_BLOCKS} blocks.")


CHECK = Check(
    "oracle",
    "Does the oracle find them likely, and are they varied?",
    "are unlikely to the oracle, or lack variety",
    observe,
    applies=lambda samples, evidence: (
        samples.subject.sampled and evidence.whole.once(is_the_oracles)
    ),
)
