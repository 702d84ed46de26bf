"""Start-up, a busy neighbour, and the time and memory of large corpora."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from inputs import captions, lines, mixed_lines, sotu
from timing import COMMAND, cost, once, process, ratio, row, spelled, table

import counterfoil

TINY = {"generator.width": 32, "encoder": {"embedding": 32, "width": 32}, "code": 16}


def start_up():
    with TemporaryDirectory() as folder:
        run = counterfoil.train(captions().texts, Path(folder, "run"), epochs=1)
        files = Path(folder, "train.txt"), Path(folder, "test.txt")
        for file in files:
            file.write_text("\n".join(lines(f"coco/{file.name}", 20, 90)), "utf-8")
        commands = {
            "`counterfoil --help`": [COMMAND, "--help"],
            "`counterfoil measure`, 10,000 against 10,000": [
                COMMAND,
                "measure",
                files[0],
                "--references",
                files[1],
            ],
            "`import torch`": [sys.executable, "-c", "import torch"],
            "`counterfoil sample -n 10`": [COMMAND, "sample", run.folder.path],
        }
        table("Whole process", "Median of 7")
        # In turn, so that a slow spell of the machine falls on all alike.
        turns = [[process(*arguments) for arguments in commands.values()] for _ in range(7)]
        for name, *times in zip(commands, *turns, strict=True):
            row(name, spelled(median(times)))


def neighbour():
    table("Beside a busy process", "Alone", "Beside it", "Slower by")
    with TemporaryDirectory() as folder:
        texts, outs = captions().texts, (Path(folder, str(number)) for number in range(99))

        def train(**options):
            return counterfoil.train(texts, next(outs), **options)

        run = train(epochs=2)
        works = {
            "`mle`, 2 epochs": lambda: train(epochs=2),
            "`mle` of width 32, 2 epochs": lambda: train(
                epochs=2, settings={"generator.width": 32}
            ),
            "`seqgan`, 1 epoch": lambda: train(epochs=1, method="seqgan"),
            "20,000 samples": lambda: run.sample(20_000, seed=0),
            "10 samples, 100 times": lambda: [run.sample(10, seed=seed) for seed in range(100)],
        }
        for name, work in works.items():
            alone = once(work)
            with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
                try:
                    beside = once(work)
                finally:
                    busy.kill()
            row(name, spelled(alone), spelled(beside), ratio(beside, alone))


def vocabulary():
    """The time of a sampled token, as the two models' samples differ in length."""
    table("Temperature", "Full softmax", "In tiers", "Ratio")
    with TemporaryDirectory() as folder:
        runs = [
            counterfoil.train(
                sotu(), Path(folder, name), tokens="word", minutes=minutes, settings=own
            )
            for name, minutes, own in (
                ("full", 0.2, {"generator.tiers_above": 10**5}),
                ("tiers", 0.4, {}),
            )
        ]
        for temperature in (1, 0.8, 0.5):
            times = []
            for run in runs:
                work = partial(run.sample, 2000, temperature=temperature, seed=0)
                times.append(once(work) / len(run.encode_tokens(work()).tokens))
            row(str(temperature), *(f"{1e6 * each:.1f} µs" for each in times), ratio(*times))


def corpora(sizes=(100_000, 1_000_000, 10_000_000)):
    table("`train --minutes 0.01`, lines", "File", "Seconds", "For a million", "Peak memory")
    for size in sizes:
        with TemporaryDirectory() as folder:
            file = _written(Path(folder, "lines.txt"), size)
            taken, memory = cost(
                COMMAND, "train", file, "--out", Path(folder, "run"), "--minutes", 0.01
            )
            cells = f"{taken:.1f}", f"{taken / size * 1e6:.1f}", f"{memory:.2f} GB"
            row(f"{size:,}", f"{file.stat().st_size / 1e6:.0f} MB", *cells)


def streams(sizes=(100_000, 1_000_000)):
    """With small networks, as it is memory that is watched."""
    table("Peak memory of", *(f"{size:,} lines" for size in sizes))
    with TemporaryDirectory() as folder:
        files = [_written(Path(folder, f"{size}.txt"), size) for size in sizes]
        corpus = counterfoil.read_corpus(
            f"a={files[0]}", f"b={_written(Path(folder, 'b.txt'), 9999)}"
        )
        runs = {
            method: counterfoil.train(
                corpus,
                Path(folder, method),
                method=method,
                minutes=0.1,
                settings={"vocabulary": 512, **settings},
            ).folder.path
            for method, settings in {"mle": {"generator.width": 32}, "arae": TINY}.items()
        }
        commands = {
            "`sample`": lambda size, _: ["sample", runs["mle"], "-n", size],
            "`score --json`": lambda _, file: ["score", runs["mle"], file, "--json"],
            "`transfer`": lambda _, file: ["transfer", runs["arae"], file, "--to", "a"],
        }
        for name, arguments in commands.items():
            costs = (cost(COMMAND, *arguments(*each)) for each in zip(sizes, files, strict=True))
            row(name, *(f"{each.gigabytes:.2f} GB" for each in costs))


def _written(path, size):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in mixed_lines(size))
    return path
