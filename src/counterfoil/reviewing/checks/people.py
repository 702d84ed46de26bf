"""How often do people take a sample for the real sentence beside it?"""

from collections.abc import Sequence
from random import Random

from counterfoil.corpus.texts import counted
from counterfoil.reviewing.estimates import CHANCE, Estimate, share
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation
from counterfoil.runs.votes import Vote

_SHOWN = 5


def fooling_rate(votes: Sequence[Vote]) -> Estimate:
    return share([vote.fooled for vote in votes])


def votes_on(samples: Samples) -> list[Vote]:
    run = samples.subject.run
    return run.votes.read() if run and run.summary and samples.subject.sampled else []


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    if not (votes := votes_on(samples)):
        return "Nobody has voted on this subject. Play Spot the forgery in `counterfoil serve`."
    rate, count = fooling_rate(votes), counted(len(votes), "vote")
    figure = Figure(
        "Fooling rate",
        rate,
        meaning=f"People took the sample for the real sentence in {{value}} of {count}, where "
        "guessing would give half.",
        worse="lower",
        fails_at=0.25,
        expected=CHANCE,
    )
    examples = [
        Example("Taken for real" if vote.fooled else "Spotted", vote.sample, "Real", vote.real)
        for vote in Random(evidence.seed).sample(votes, min(_SHOWN, len(votes)))
    ]
    method = (
        f"{count} in a blind test, between a test sentence and a sample at temperature 1 that is "
        "no training text. Nothing records who voted, or how carefully."
    )
    return Observation(
        [figure], f"It fooled people in {rate.value:.0%} of {count}.", method, examples
    )


CHECK = Check(
    "people",
    "Do they fool people?",
    "are spotted by people",
    observe,
    applies=lambda samples, _: bool(votes_on(samples)),
)
