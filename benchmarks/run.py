"""Time counterfoil beside its baselines, in one run, and print the table as Markdown.

    python benchmarks/run.py [DATA_FOLDER]

With the folder of public corpora the work is COCO's captions. Without it, short sentences from
the built-in `sotu` stand in, and the rows for BLEU and parsing are left out.
"""

import sys
from itertools import chain
from pathlib import Path

import bleu
import grammar
import networks
import rounds

from counterfoil import read_corpus


def main(data):
    if data:
        texts = [text.lower() for text in read_corpus(data / "coco/train.txt").texts]
    else:
        texts = [text.lower() for text in read_corpus("sotu").texts if len(text) < 130][-10_000:]
    print("| Work | Baseline | counterfoil | Ratio | In float32 | Ratio |")
    print("|---|---:|---:|---:|---:|---:|")
    for work, baseline, *ours in chain(networks.rows(texts), rounds.rows(texts)):
        print(row(work, baseline, ours), flush=True)
    for work, baseline, ours in chain(bleu.rows(data), grammar.rows(data)) if data else ():
        print(row(work, baseline, [ours]), "| |", flush=True)


def row(work, baseline, ours):
    cells = [f"{seconds:.3g} s | {baseline / seconds:.1f}x" for seconds in ours]
    return f"| {work} | {baseline:.3g} s | {' | '.join(cells)} |"


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
