"""Which objectives learn `holygrail.gr` with no likelihood training? (Rajeswar et al. 2017)

    python experiments/toy_grammar.py DATA_FOLDER --length N --minutes M [--seeds K] [SYSTEM]...

A system is `mle` or an objective of `softmax-gan`; by default, all of them.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import counterfoil
from counterfoil.methods.objectives import OBJECTIVES

DISTINCT_AMONG = 1280


def percentages(grammar, texts):
    return 100 * grammar.accepts(texts).mean(), 100 * len(
        set(texts[:DISTINCT_AMONG])
    ) / DISTINCT_AMONG


def trial(grammar, corpus, system, minutes, seed):
    """The percentages that parse and are distinct, and of the critic's gap that blur opens."""
    gan = {"method": "softmax-gan", "settings": {"objective": system}} if system != "mle" else {}
    with TemporaryDirectory() as folder:
        run = counterfoil.train(corpus, folder, minutes=minutes, seed=seed, tokens="word", **gan)
    blur = np.nan
    if gan:
        figure, verdict = counterfoil.review(run, quick=True).subjects[0]["spikiness"].figures[0]
        blur = 100 * figure.value.value if verdict else np.nan
    return *percentages(grammar, run.sample(5000, seed=seed)), blur


def cell(values):
    if np.isnan(values).any():
        return ""
    spread = f" ({min(values):.1f} to {max(values):.1f})" if len(values) > 1 else ""
    return f"{np.mean(values):.1f}{spread}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("systems", nargs="*", default=["mle", *OBJECTIVES])
    parser.add_argument("--length", type=int, required=True)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_intermixed_args()
    grammar = counterfoil.Grammar.read(options.folder / "grammars/holygrail.gr")
    corpus = grammar.sample(50_000, length=options.length, seed=0)
    print(
        "| Length | System | Parse (%) | Distinct (%) | Blur's share (%) |\n|---:|---|---|---|---|"
    )
    print(
        "| {} | Real text | {:.1f} | {:.1f} | |".format(
            options.length, *percentages(grammar, corpus[:5000])
        )
    )
    for system in options.systems:
        trials = [trial(grammar, corpus, system, options.minutes, s) for s in range(options.seeds)]
        cells = " | ".join(map(cell, np.transpose(trials)))
        print(f"| {options.length} | `{system}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
