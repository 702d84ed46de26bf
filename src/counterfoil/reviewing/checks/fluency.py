"""How likely are the samples under a language model of real text that is not their own?"""

import numpy as np

from counterfoil.corpus.texts import counted
from counterfoil.reviewing.estimates import Estimate, ratio
from counterfoil.reviewing.evidence import COMPARED, Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation
from counterfoil.reviewing.models import FEWEST_TO_LEARN

_SAFE = 0.2  # Nats below real text, from which samples are called safer than it.


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    """The LM score: the judge's nats for each word, a sentence's end included."""
    quick, run = evidence.models.means.quick, samples.subject.run
    if quick and run and run.record.method == "ngram":
        return "The quick review's judge is an n-gram model too. Leave out --quick."
    if (judge := evidence.models.judge) is None:
        return f"A judge needs {FEWEST_TO_LEARN} different real sentences. Give --train or --test."
    drawn = samples.drawn[:COMPARED]
    losses, words = judge.losses(drawn), drawn.words.lengths + 1
    real = evidence.once(_real_score)
    figure = Figure(
        "LM score (nats a word)",
        ratio(losses, words),
        real,
        "A model of the real text finds the samples unlikely ({value} nats a word against {real}), "
        "so they are ill-formed or in another style: read some, then try a lower temperature.",
        fails_at=1.0,
        unit="score",
    )
    order = np.argsort(losses / words, kind="stable")
    ranks = {"The median sample": 0.5, "Worse than 9 in 10": 0.9, "Worse than 99 in 100": 0.99}
    examples = [
        Example(label, drawn.texts[order[int(rank * len(order))]]) for label, rank in ranks.items()
    ]
    clear = "A model of the real text finds the samples about as likely as real text."
    if figure.value.value < real.value - _SAFE:
        clear = "The samples are more predictable than real text: fluent, but playing safe."
    method = (
        f"{counted(len(drawn), 'sample')} against {counted(real.size, 'real sentence')} that the "
        f"judge has not seen. It is {'a Kneser-Ney n-gram model' if quick else 'an LSTM'}, "
        "trained for this review on real text without its case and spacing."
    )
    return Observation([figure], clear, method, examples)


def _real_score(evidence: Evidence) -> Estimate:
    judge = evidence.models.judge
    assert judge
    if evidence.train and evidence.held_out:
        real = evidence.test[:COMPARED]
    else:
        real = evidence.lexicon.encode(judge.held_out)
    return ratio(judge.losses(real), real.words.lengths + 1)


CHECK = Check("fluency", "Do they read as real text does?", "do not read like real text", observe)
