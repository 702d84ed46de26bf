"""Chinese poems of five characters a line: scored line by line, as the paper did, and whole.

python experiments/poems.py DATA_FOLDER
"""

import re
import sys
from pathlib import Path

from common import heading, quote, rivals, row

import counterfoil

SAMPLES = 1000
FORMS = ".3f", ".3f", ".3f", ".1f"


def read(path):
    """Quatrains with a comma between lines, and a box for a rare character."""
    poems = path.read_text(encoding="utf-8").splitlines()
    return [poem.replace(" ", "").replace("<R>", "囗").replace("\t", "，") for poem in poems]


def lines(poems):
    return [line for poem in poems for line in poem.split("，")]


def scores(samples, train, test):
    """Commas are left out of BLEU, where they would be free matches."""
    form = re.sub("[^，]", ".", train[0])
    in_form = sum(re.sub("[^，]", ".", text) == form for text in samples) / len(samples)
    samples, train, test = (
        [text.replace("，", "") for text in texts] for texts in (samples, train, test)
    )
    seen, unseen = (counterfoil.measure(samples, references=texts) for texts in (train, test))
    return seen.bleu[2], unseen.bleu[2], seen.self_bleu[2], 100 * in_form


def study(unit, train, valid, test):
    columns = "BLEU-2 to training text", "BLEU-2 to test text", "Self-BLEU-2", "In form (%)"
    heading(unit, *columns)
    row("Real text", [scores(valid[:SAMPLES], train, test)], *FORMS)
    shown = {}
    if "，" in train[0]:
        parts = [poem.split("，") for poem in valid[:SAMPLES]]
        mixed = ["，".join(parts[at - 97 * k][k] for k in range(4)) for at in range(len(parts))]
        row("Real lines of four different poems", [scores(mixed, train, test)], *FORMS)
    for name, runs in rivals(train, gan_minutes=1, minutes=0.25, tokens="char"):
        samples = [run.sample(SAMPLES, seed=0) for run in runs]
        row(name, [scores(texts, train, test) for texts in samples], *FORMS)
        shown[name] = samples[0][:2]
    quote(shown)


def main(data):
    sides = [read(data / f"chinese_quatrains/{side}5.txt") for side in ("train", "valid", "test")]
    study("Lines", *map(lines, sides))
    study("Quatrains", *sides)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
