"""Plant known faults in real text, and count how often the review's right check catches each.

    python experiments/planted_faults.py DATA_FOLDER [--corpus NAME]... [--repeats N]

Each corpus is dealt into training text, test text and a stock that stands in for a perfect
generator. Every fifth review deals it afresh. `squad` and `ptb` played no part in tuning.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from counterfoil.corpus.reading import read_corpus
from counterfoil.reviewing.checks.registry import checks_for
from counterfoil.reviewing.evidence import Evidence
from counterfoil.reviewing.findings import gravest
from counterfoil.reviewing.subjects import Subject

SAMPLES = 5_000
REVIEWS_A_DEAL = 5


class Recipe(NamedTuple):
    files: str
    train: int
    test: int
    topic: str | None  # Words that mark one of two topics. Without them, the last file is it.


CORPORA = {
    "yelp": Recipe("yelp/train.*", 50_000, 5_000, None),
    "news": Recipe(
        "emnlp_news/*.txt",
        7_000,
        2_000,
        "government|president|minister|party|election|campaign|vote|voters|trump|clinton|obama|"
        "republican|democratic|labour|eu|state|states|country|police|court|law|public|political",
    ),
    "quatrains": Recipe("chinese_quatrains/*.txt", 15_000, 2_000, "春|花"),
    "squad": Recipe("squad/*.txt", 20_000, 5_000, "who|when|where|year|many"),
    "ptb": Recipe("ptb/*.txt", 20_000, 5_000, "million|billion|market|stock|shares|company"),
}


class Deal(NamedTuple):
    train: list[str]
    test: list[str]
    stock: list[str]
    off_topic: list[str]  # The stock without one of the two topics.
    words: list[str]  # The running words of the training text.


def deal(folder: Path, recipe: Recipe, chance: random.Random) -> Deal:
    files = [read_corpus(path).texts for path in sorted(folder.glob(recipe.files))]
    marker = re.compile(rf"\b({recipe.topic})\b", re.IGNORECASE)
    rows = [
        (text, bool(marker.search(text)) if recipe.topic else texts is files[-1])
        for texts in files
        for text in texts
    ]
    chance.shuffle(rows)
    texts, cut = [text for text, _ in rows], recipe.train + recipe.test
    train, off_topic = texts[: recipe.train], [text for text, topic in rows[cut:] if not topic]
    return Deal(train, texts[recipe.train : cut], texts[cut:], off_topic, " ".join(train).split())


def change_words(text: str, count: int, dealt: Deal, chance: random.Random) -> str:
    """Replace `count` words with others."""
    words = text.split()
    for place in chance.sample(range(len(words)), min(count, len(words))):
        words[place] = next(word for word in chance.sample(dealt.words, 50) if word != words[place])
    return " ".join(words)


def copied(dealt: Deal, chance: random.Random, changes: int = 0) -> list[str]:
    copies = chance.sample(dealt.train, SAMPLES // 10)
    planted = [change_words(text, changes, dealt, chance) for text in copies]
    return planted + chance.sample(dealt.stock, SAMPLES - len(planted))


def templated(dealt: Deal, chance: random.Random) -> list[str]:
    """A template is a real sentence in which a quarter of the words are slots to fill."""
    planted = []
    for words in map(str.split, chance.sample(dealt.stock, 50)):
        slots = chance.sample(range(len(words)), max(len(words) // 4, 1))
        for _ in range(SAMPLES // 5 // 50):
            for slot in slots:
                words[slot] = chance.choice(dealt.words)
            planted.append(" ".join(words))
    return planted + chance.sample(dealt.stock, SAMPLES - len(planted))


def swapped(dealt: Deal, chance: random.Random) -> list[str]:
    """One swap a sentence, which is the mildest form of the fault."""
    samples = [text.split() for text in chance.sample(dealt.stock, SAMPLES)]
    for words in samples[: SAMPLES * 3 // 10]:
        place = chance.randrange(max(len(words) - 1, 1))
        words[place : place + 2] = reversed(words[place : place + 2])
    return [" ".join(words) for words in samples]


def short_half(dealt: Deal, chance: random.Random) -> list[str]:
    texts = chance.sample(dealt.stock, 2 * SAMPLES)
    return sorted(texts, key=lambda text: len(text.split()))[:SAMPLES]


FAULTS: dict[str, tuple[str, Callable[[Deal, random.Random], list[str]]]] = {
    "10% copied": ("copying", copied),
    "10% copied, one word changed": ("copying", lambda dealt, chance: copied(dealt, chance, 1)),
    "20% from 50 templates": ("collapse", templated),
    "One of two topics missing": (
        "coverage",
        lambda d, chance: chance.sample(d.off_topic, SAMPLES),
    ),
    "Neighbours swapped in 30%": ("distinguishable", swapped),
    "Only the short half": ("coverage", short_half),
}


def study(folder: Path, name: str, repeats: int) -> dict[tuple[str, str], Counter[str]]:
    """The verdicts for each fault and the check that should catch it, and for real text."""
    verdicts: dict[tuple[str, str], Counter[str]] = {}
    for repeat in range(repeats):
        chance = random.Random(f"{name} {repeat}")
        if repeat % REVIEWS_A_DEAL == 0:
            dealt = deal(folder, CORPORA[name], chance)
            evidence = Evidence(dealt.train, dealt.test, repeat)
        cases = {(fault, check): plant(dealt, chance) for fault, (check, plant) in FAULTS.items()}
        for size in (500, SAMPLES):
            cases[f"Real text, {size:,} samples", "any"] = chance.sample(dealt.stock, size)
        for (fault, wanted), texts in cases.items():
            samples = evidence.prepare(Subject(fault, texts))
            checks, level = checks_for([samples], evidence)
            checks = [check for check in checks if wanted in (check.name, "any")]
            verdict = gravest(check.run(samples, evidence, level).verdict for check in checks)
            verdicts.setdefault((fault, wanted), Counter())[verdict] += 1
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpus", action="append", choices=CORPORA)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    names = options.corpus or list(CORPORA)
    results = [study(options.folder, name, options.repeats) for name in names]
    print(f"Reviews of {options.repeats} with `warn` or `fail`, and in brackets with `fail`.\n")
    print(f"| Samples | Check | {' | '.join(names)} |\n|---|---|{'---:|' * len(names)}")
    for row in results[0]:
        cells = [f"{r[row]['warn'] + r[row]['fail']} ({r[row]['fail']})" for r in results]
        print(f"| {' | '.join([*row, *cells])} |")


if __name__ == "__main__":
    main()
