"""Whole processes on a large input and on ten times as much, in each way that an input can grow."""

import csv
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from inputs import captions, mixed_lines, news
from timing import COMMAND, cost, row, table

import counterfoil


def main():
    table("Command", "Input", "That much", "Ten times as much")
    with TemporaryDirectory() as folder:
        fresh = (Path(folder, str(number)) for number in count()).__next__
        source = news()
        editor = counterfoil.train(source.labelled(), fresh(), method="edit", minutes=0.05)
        plain = counterfoil.train(source.texts, fresh(), minutes=0.05)
        editor, plain = editor.folder.path, plain.folder.path

        def saved(texts, suffix=".txt"):
            (path := fresh().with_suffix(suffix)).write_text("\n".join(texts), "utf-8")
            return path

        def labelled(texts, labels):
            with (path := fresh().with_suffix(".csv")).open("w", encoding="utf-8") as file:
                rows = ((text, f"kind {n % labels}") for n, text in enumerate(texts))
                csv.writer(file).writerows([("text", "label"), *rows])
            return path

        def one_line(size):
            return saved([" ".join(source.texts)[:size]])

        def grammar(size):
            rules = (f"N{n} -> 'w{n}' | N{(n + 1) % size} N{n // 2}" for n in range(size))
            return saved(rules, ".cfg")

        real = "--train", saved(source.texts[:5000]), "--test", saved(source.texts[5000:])
        brief = "--method", "edit", "--epochs", 1
        works = [
            ("corpus", 100_000, "rows of CSV", lambda n: [labelled(mixed_lines(n), 2)]),
            ("measure", 100_000, "samples", lambda n: [saved(mixed_lines(n))]),
            (
                "review --quick",
                100_000,
                "samples",
                lambda n: [saved(mixed_lines(n)), "--out", fresh(), *real],
            ),
            (
                "train",
                100,
                "labels, for `edit`",
                lambda n: [labelled(captions().texts, n), "--out", fresh(), *brief],
            ),
            ("score --explain", 10_000, "characters in a line", lambda n: [plain, one_line(n)]),
            (
                "transfer",
                10_000,
                "characters in a line",
                lambda n: [editor, one_line(n), "--to", "with"],
            ),
            ("grammar audit", 200, "nonterminals", lambda n: [grammar(n)]),
        ]
        for name, size, unit, arguments in works:
            costs = (cost(COMMAND, *name.split(), *arguments(n)) for n in (size, 10 * size))
            row(f"`{name}`", f"{size:,} {unit}", *map(str, costs))
