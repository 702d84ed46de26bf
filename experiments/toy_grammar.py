"""Which objectives learn `holygrail.gr` with no likelihood training? (Rajeswar et al. 2017)

    python experiments/toy_grammar.py DATA_FOLDER --length N --minutes M [SYSTEM]...

A system is `mle` or an objective of `softmax-gan`; by default, all of them.
"""

import argparse
from pathlib import Path

from common import heading, quote, row, runs
from peakedness import blur_share

import counterfoil
from counterfoil.methods.objectives import OBJECTIVES

DISTINCT_AMONG = 1280


def percentages(grammar, texts):
    distinct = len(set(texts[:DISTINCT_AMONG])) / DISTINCT_AMONG
    return 100 * grammar.accepts(texts).mean(), 100 * distinct


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("systems", nargs="*", default=["mle", *OBJECTIVES])
    parser.add_argument("--length", type=int, required=True)
    parser.add_argument("--minutes", type=float, required=True)
    options = parser.parse_intermixed_args()
    grammar = counterfoil.Grammar.read(options.folder / "grammars/holygrail.gr")
    corpus, shown = grammar.sample(50_000, length=options.length, seed=0), {}
    heading("System", "Parse (%)", "Distinct (%)", "Blur's share (%)")
    row("Real text", [(*percentages(grammar, corpus[:5000]), float("nan"))], ".1f")
    for system in options.systems:
        gan = (
            {} if system == "mle" else {"method": "softmax-gan", "settings": {"objective": system}}
        )
        trials = []
        for run in runs(corpus, options.minutes, tokens="word", **gan):
            samples = run.sample(5000, seed=0)
            shown.setdefault(system, samples[:3])
            blur = blur_share(run) if system == "wgan-gp" else float("nan")
            trials.append((*percentages(grammar, samples), blur))
        row(f"`{system}`", trials, ".1f")
    quote(shown)


if __name__ == "__main__":
    main()
