"""Each command through Python, as a whole process and over HTTP, on a small and a large input."""

import os
import random
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import nltk
from inputs import DATA, captions, news
from timing import COMMAND, process, ratio, row, seconds, spelled, steady, table
from unoptimised import unoptimised

import counterfoil
from counterfoil.corpus.summary import summarise

METHODS = ("mle", "edit", "vae", "detector")
MINUTES = 0.1


def main():
    table("Command", "Input", "Baseline", "Python", "Ratio", "Process", "HTTP")
    with TemporaryDirectory() as folder:
        for name, source, few in (("captions", captions, True), ("news", news, False)):
            Path(folder, name).mkdir()
            _on_text(Path(folder, name), name, source(), few)
        if DATA:
            _on_grammars(Path(folder))
    row("`methods`", "", "", "", "", spelled(process(COMMAND, "methods")), "")


def _row(name, size, baseline, python, arguments, http=None):
    """`baseline` is its seconds, and `arguments` makes the command's."""
    ours = steady(python)
    cells = spelled(baseline), spelled(ours), ratio(baseline, ours) if baseline else ""
    whole = process(COMMAND, *name.split(), *arguments())
    row(f"`{name}`", size, *cells, spelled(whole), spelled(http and seconds(http)))


def _on_text(folder, name, source, few):
    fresh = (folder / f"out{number}" for number in count()).__next__
    train = partial(counterfoil.train, tokens=source.tokens)

    def saved(texts):
        (path := fresh().with_suffix(".txt")).write_text("\n".join(texts), "utf-8")
        return path, f"{len(texts):,} {name if len(texts) > 1 else name[:-1]}"

    for method in METHODS:
        corpus = source.labelled() if method == "edit" else source.texts
        counterfoil.train(corpus, folder / method, method=method, minutes=MINUTES)
    file, size = saved(source.texts[: 1000 if few else None])
    texts = file.read_text("utf-8").splitlines()

    plainly = seconds(partial(_summary, file))
    _row("corpus", size, plainly, lambda: summarise(counterfoil.read_corpus(file)), lambda: [file])
    _row(
        "measure",
        size,
        _fast_bleu(texts),
        lambda: counterfoil.measure(file, references=file),
        lambda: [file, "--references", file],
    )
    options = "--epochs", 1, "--tokens", source.tokens
    plainly = _plainly(lambda: train(file, fresh(), epochs=1))
    _row(
        "train",
        size,
        plainly,
        lambda: train(file, fresh(), epochs=1),
        lambda: [file, "--out", fresh(), *options],
    )
    run = counterfoil.load(folder / "mle")
    plainly = seconds(lambda: shutil.copytree(run.folder.path, fresh(), copy_function=_copy))
    _row(
        "export",
        f"a run of {name}",
        plainly,
        lambda: run.export(fresh()),
        lambda: [run.folder.path, "--out", fresh()],
    )

    with _server(folder) as post:

        def use(command, method, texts, call, options=(), request=None):
            path, size = saved(texts)
            with unoptimised():
                plainly = steady(partial(call, counterfoil.load(folder / method), texts))
            given = [] if command == "sample" else [path]
            options = options if callable(options) else partial(list, options)
            python = partial(call, counterfoil.load(folder / method), texts)
            http = request and partial(post, f"{METHODS.index(method)}/{request[0]}", request[1])
            label = f"{size}, `{method}`"
            _row(
                command, label, plainly, python, lambda: [folder / method, *given, *options()], http
            )

        some = texts[: 10 if few else 1000]
        use(
            "sample",
            "mle",
            some,
            lambda run, t: run.sample(len(t), seed=0),
            ["-n", len(some)],
            ("generate", {"count": len(some)}),
        )
        for method in ("mle", "detector"):
            request = ("check", {"texts": some}) if few and method == "detector" else None
            use("score", method, some if few else texts, lambda run, t: run.score(t), (), request)
        request = ("rewrite", {"text": texts[0], "to": "with"}) if few else None
        use(
            "transfer",
            "edit",
            texts[: 1 if few else 50],
            lambda run, t: run.transfer(t, "with"),
            ["--to", "with"],
            request,
        )
        use(
            "latent encode",
            "vae",
            some if few else texts,
            lambda run, t: run.encode(t),
            lambda: ["--out", fresh()],
        )
        use("latent reconstruct", "vae", some, lambda run, t: run.latent.reconstruct(t))
        use("latent cluster", "vae", some, lambda run, t: run.latent.cluster(t, 4), ["-k", 4])
        if few:
            ends, space = texts[:2], counterfoil.load(folder / "vae").latent
            with unoptimised():
                plainly = seconds(
                    partial(counterfoil.load(folder / "vae").latent.interpolate, *ends)
                )
            request = partial(post, "2/explore", {"first": ends[0], "last": ends[1], "steps": 7})
            _row(
                "latent interpolate",
                f"2 {name}, `vae`",
                plainly,
                partial(space.interpolate, *ends),
                lambda: [folder / "vae", *ends],
                request,
            )

    samples, size = saved(run.sample(len(texts), seed=0))
    real = {"train": saved(run.splits.train.texts)[0], "test": saved(run.splits.test.texts)[0]}
    options = [part for role, path in real.items() for part in (f"--{role}", path)]

    def review():
        return counterfoil.review(samples, out=fresh(), quick=True, **real)

    def compare():
        return counterfoil.compare(file, fresh(), methods=["vae"], seeds=1, epochs=1, quick=True)

    review()
    _row(
        "review",
        size,
        _plainly(review),
        review,
        lambda: [samples, "--quick", "--out", fresh(), *options],
    )
    if few:
        brief = "--methods", "vae", "--seeds", 1, "--epochs", 1, "--quick"
        _row("compare", size, _plainly(compare), compare, lambda: [file, "--out", fresh(), *brief])


def _plainly(work):
    with unoptimised():
        return steady(work)


@contextmanager
def _server(folder):
    command = [COMMAND, "serve", *(folder / method for method in METHODS), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = f"{server.stderr.readline().split()[1]}api/runs/"
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield lambda path, body: client.post(path, json=body).raise_for_status()
        finally:
            server.terminate()


def _copy(source, target):
    """And wait for the disk, as we do."""
    with Path(shutil.copy(source, target)).open("rb") as file:
        os.fsync(file.fileno())


def _summary(path):
    """The same counts and a split, with pandas."""
    import pandas

    texts = pandas.Series(path.read_text("utf-8").splitlines()).str.strip().str.normalize("NFC")
    keys = texts.str.casefold().str.split().str.join("")
    held_out = keys.isin(keys.drop_duplicates().sample(frac=0.1))
    return texts.str.split().str.len().describe(), texts.str.len().describe(), held_out.sum()


def _fast_bleu(texts):
    from bleu import peer

    return steady(partial(peer, texts, texts))


def _on_grammars(folder):
    """Beside NLTK. `grammar check` is among the peers' rows too, on the large grammar."""
    for name, size in (("holygrail.gr", 100), ("wallstreet.gr", 10_000)):
        path = DATA / "grammars" / name
        grammar = counterfoil.Grammar.read(path)
        written = grammar.to_text()
        plainly, peer = (
            seconds(partial(nltk.PCFG.fromstring, written), 1),
            nltk.PCFG.fromstring(written),
        )
        _row("grammar audit", f"`{name}`", plainly, partial(_audit, path), partial(list, [path]))
        plainly = steady(partial(_derive, peer, size))
        _row(
            "grammar sample",
            f"{size:,} of `{name}`",
            plainly,
            partial(grammar.sample, size),
            partial(list, [path, "-n", size]),
        )
        if size == 100:
            texts, parser = grammar.sample(size, 9, seed=0), nltk.ViterbiParser(peer)
            (file := folder / "sentences.txt").write_text("\n".join(texts))
            plainly = steady(partial(_parse, parser, texts))
            _row(
                "grammar check",
                f"{size} of `{name}`",
                plainly,
                partial(grammar.log_probabilities, texts),
                partial(list, [path, file]),
            )
    (trees,) = (path for path in (DATA / "treebank_gum").iterdir() if "train" in path.name)
    _row(
        "grammar induce",
        "GUM's trees",
        steady(partial(_induce, trees)),
        partial(counterfoil.Grammar.induce, trees),
        lambda: [trees],
    )


def _parse(parser, texts):
    return [next(parser.parse(text.split())) for text in texts]


def _audit(path):
    return counterfoil.Grammar.read(path).audit()


def _derive(grammar, count):
    rules = {left: grammar.productions(left) for left in {r.lhs() for r in grammar.productions()}}
    totals = {left: list(accumulate(rule.prob() for rule in own)) for left, own in rules.items()}

    def expand(symbol):
        if symbol not in rules:
            return [symbol]
        (rule,) = random.choices(rules[symbol], cum_weights=totals[symbol])
        return [word for child in rule.rhs() for word in expand(child)]

    return [" ".join(expand(grammar.start())) for _ in range(count)]


def _induce(path):
    trees = map(nltk.Tree.fromstring, path.read_text("utf-8").splitlines())
    return nltk.induce_pcfg(nltk.Nonterminal("ROOT"), [r for t in trees for r in t.productions()])
