"""The sequence GANs beside `mle` at equal budgets, before and after their adversarial phase.

    python experiments/league.py DATA_FOLDER coco|emnlp_news OUT_FOLDER

It leaves the report of `compare` in OUT_FOLDER, with that report's first plot as `league.png`.
"""

import sys
from pathlib import Path

import numpy as np
from common import heading, quote, row, save_plot

import counterfoil

METHODS = ("seqgan", "maligan", "rankgan", "leakgan", "maskgan", "relgan", "scratchgan")
MINUTES = 0.5
LEAD = "Lead over mle in BLEU-4 at equal Self-BLEU"
RELEASED = {"seqgan": 0.670, "leakgan": 0.780}
"""The Self-BLEU-4 of Texygen's samples of COCO."""


def texygen(run, references, temperature=1.0):
    samples = run.sample(10_000, seed=0, temperature=temperature)
    found = counterfoil.measure(samples, references=references, protocol="texygen")
    return found.bleu[4], found.self_bleu[4]


def adversarial_share(run):
    records = run.folder.read_metrics()
    before = max((each["seconds"] for each in records if each["phase"] != "adversarial"), default=0)
    return 100 * (1 - before / run.summary.seconds)


def main(data, corpus, out):
    references = counterfoil.read_corpus(data / corpus / "test.txt")
    # COCO's test file has other topics, so the review holds out its own.
    test = None if corpus == "coco" else references
    result = counterfoil.compare(
        data / corpus / "train.txt",
        out,
        methods=METHODS,
        minutes=MINUTES,
        tokens="word",
        test=test,
        quick=True,
    )
    save_plot(result.plots[0], out / "league.png")
    names = "BLEU-4", "Self-BLEU-4", "Lead over `mle`"
    heading(
        "Method",
        "Adversarial (%)",
        *(f"Before: {n}" for n in names),
        *(f"After: {n}" for n in names),
    )
    groups, shown = {}, {}

    def scores(run, figures, when):
        """Only COCO's files are the published ones, so news has the review's own figures."""
        own = [figures.get(name + when, np.nan) for name in ("BLEU-4", "Self-BLEU-4", LEAD)]
        return [*texygen(run, references), own[2]] if corpus == "coco" else own

    for subject in result.subjects:
        run = counterfoil.load(out / "runs" / subject.name)
        figures = {figure.name: figure.value.value for figure, _ in subject["baseline"].figures}
        before = [np.nan] * 4
        if run.can("rewind"):
            before[0] = adversarial_share(run)
            if run.record.method != "scratchgan":
                before[1:] = scores(run.before, figures, ", before the game")
        after = scores(run, figures, "")
        groups.setdefault(run.record.method, []).append((run, [*before, *after]))
        shown.setdefault(run.record.method, subject.random_samples[:1])
    for method, group in groups.items():
        row(f"`{method}`", [figures for _, figures in group], ".0f", ".3f")
    for method, most in RELEASED.items() if corpus == "coco" else ():
        # The lowest temperature at which no seed is less varied than the released samples.
        for temperature in np.arange(0.7, 1.2, 0.03):
            trials = [
                (temperature, *texygen(run, references, temperature))
                for run, _ in groups[method][:1]
            ]
            if trials[0][2] <= most:
                trials += [
                    (temperature, *texygen(run, references, temperature))
                    for run, _ in groups[method][1:]
                ]
                if max(trial[2] for trial in trials) <= most:
                    break
        row(f"`{method}`", trials, ".2f", ".3f")
    print(*(f"{e.name}: {e.weights}" for e in result.league), sep="\n")
    quote(shown)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
