"""Do the samples parse, and are those that do as varied as the grammar's own sentences?"""

from collections.abc import Sequence

import numpy as np

from counterfoil.corpus.texts import counted
from counterfoil.metrics.copies import Flags
from counterfoil.reviewing.estimates import exactly, share
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check, Example, Figure, Observation
from counterfoil.reviewing.subjects import draw_samples

_SENTENCES = 1280  # As in Rajeswar et al. (2017).


def observe(samples: Samples, evidence: Evidence) -> Observation | str:
    """Accuracy alone rewards repeating one sentence, so it stands beside uniqueness."""
    grammar = evidence.models.means.grammar
    assert grammar
    texts = samples.drawn.texts[: min(_SENTENCES, len(evidence.train) or _SENTENCES)]

    def measured(sentences: Sequence[str]) -> tuple[Flags, Flags]:
        """Which parse, and which are the first of their kind."""
        first = np.zeros(len(sentences), np.bool_)
        first[np.unique(sentences, return_index=True)[1]] = True
        return grammar.accepts(sentences), first

    parse, first = measured(texts)
    # Training text, because a split holds out the rarer sentences, which repeat less.
    real = measured(evidence.train.texts[: len(texts)]) if evidence.train else None
    figures = [
        Figure(
            "Samples that parse",
            share(parse),
            share(real[0]) if real else None,
            "Only {value} of the samples parse (real text: {real}): train for longer, or lower "
            "the temperature.",
            worse="lower",
            fails_at=0.1,
            expected=None if real else exactly(1),
        ),
        Figure(
            f"Distinct among {len(texts):,}",
            share(first),
            share(real[1]) if real else None,
            "Only {value} of the samples are distinct (real text: {real}), which makes parsing "
            "easy: raise the temperature, or stop adversarial training sooner.",
            worse="lower",
            fails_at=0.1,
        ),
    ]
    models = evidence.models
    for name, run in {"ngram": models.ngram, "mle": models.mle}.items() if real else ():
        if run:
            parses, firsts = measured(draw_samples(run, len(texts), evidence.seed))
            figures.append(Figure(f"The {name} baseline: parse", share(parses)))
            figures.append(Figure(f"The {name} baseline: distinct", share(firsts)))
    audit = grammar.audit()
    method = (
        f"{counted(len(texts), 'sample')}. Of the grammar's {counted(audit.rules, 'rule')}, "
        f"{audit.reachable_rules:,} can be reached: {audit.structural_rules:,} structural and "
        f"{audit.lexical_rules:,} lexical. Parsing is not the same as being good language."
    )
    examples = [Example("Does not parse", texts[row]) for row in np.flatnonzero(~parse)[:5]]
    return Observation(figures, "The samples parse, and vary, as real text does.", method, examples)


CHECK = Check(
    "grammar",
    "Do they parse, without repeating?",
    "break the grammar or repeat themselves",
    observe,
    applies=lambda _, evidence: evidence.models.means.grammar is not None,
)
