"""Sentiment transfer on Yelp's 1,000 test sentences: ours beside the published systems.

    python experiments/sentiment.py DATA_FOLDER [SYSTEM]...

A system is `published`, `edit` or `arae` (which are trained here), `pretrained:sentiment`, or a
run's folder. By default, all of the first four.
"""

import random
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
from common import heading, quote, row, trained
from yelp import Yelp

import counterfoil

MINUTES = 5
ADVISER = "distilbert/distilbert-base-uncased"
FORMS = *[".1f"] * 5, ".0f"


def timed(yelp, rewriter, sources):
    """The rewrites, their rate, and the milliseconds that a sentence takes by itself."""
    start, alone = perf_counter(), []
    outputs = yelp.rewritten(rewriter, sources)
    rate = sum(map(len, sources)) / (perf_counter() - start)
    for text in sources[0][::20]:
        start = perf_counter()
        rewriter.transfer([text], "positive")
        alone.append(1000 * (perf_counter() - start))
    return outputs, (rate, *np.percentile(alone, [50, 95]))


def main(data, systems):
    yelp, shown, speeds = Yelp(data), {}, {}
    sources, people = yelp.sides("test"), [yelp.sides(f"references/reference{n}") for n in range(4)]
    heading(
        "System",
        "Linear judge",
        "Pretrained judge",
        "BLEU to source",
        "BLEU to 4 references",
        "G",
        "Perplexity",
    )
    for system in systems:
        if system == "published":
            row("Copy the input", [yelp.scores(sources, sources, people)], *FORMS)
            row(
                "One person, against the other three",
                [yelp.scores(people[0], sources, people[1:])],
                *FORMS,
            )
            for path in sorted((yelp.folder / "outputs").glob("*.0")):
                outputs = yelp.sides(f"outputs/{path.stem}")
                row(path.stem, [yelp.scores(outputs, sources, people)], *FORMS)
            continue
        if system.startswith("pretrained"):  # It is slow, so it gets every fifth sentence.
            asked, *answers = ([side[::5] for side in sides] for sides in (sources, *people))
        else:
            asked, answers = sources, people
        if system in ("edit", "arae"):
            # The pretrained model has the last third of the time, and changes nothing before it.
            helped = {"minutes": 1.5 * MINUTES, "settings": {"pretrained": ADVISER}}
            options = helped if system == "edit" else {"minutes": MINUTES}
            rewriter = trained(yelp.train, method=system, **options)
        else:
            rewriter = counterfoil.load(system)
        if getattr(getattr(rewriter, "model", None), "adviser", None):
            name = f"{system}, with a pretrained model"
            outputs, speeds[name] = timed(yelp, rewriter, asked)
            row(f"`{name}`", [yelp.scores(outputs, asked, answers)], *FORMS)
            rewriter.model.adviser = None
        outputs, speeds[system] = timed(yelp, rewriter, asked)
        row(f"`{system}`", [yelp.scores(outputs, asked, answers)], *FORMS)
        if isinstance(rewriter, counterfoil.Run) and rewriter.record.method == "arae":
            for strength in (0.9, 0.8):
                scores = yelp.scores(
                    yelp.rewritten(rewriter, asked, strength=strength), asked, answers
                )
                row(f"`{system}`, strength {strength}", [scores], *FORMS)
        pairs = zip(asked[0] + asked[1], outputs[0] + outputs[1], strict=True)
        shown[system] = [" → ".join(pair) for pair in random.Random(0).sample(list(pairs), 50)]
    heading("System", "Sentences a second", "One alone: median (ms)", "95th percentile (ms)")
    for system, speed in speeds.items():
        row(f"`{system}`", [speed], ".0f")
    quote(shown)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["published", "edit", "arae", "pretrained:sentiment"])
