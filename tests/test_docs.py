"""The manual's examples run as they are written, apart from their budgets."""

import csv
import io
import os
import re
import shlex
import subprocess
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from typer.main import get_command

import counterfoil
from counterfoil.cli.app import app
from counterfoil.methods import mle
from counterfoil.methods.registry import METHODS
from counterfoil.reviewing import models, report, subjects

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
STUDIES = ("results.md", "performance.md", "adding-a-method.md")
TESTED_ELSEWHERE = re.compile(r"make |pip |curl |torchrun |counterfoil serve ")
EARLIER = {
    "run-format.md": {"run": "ngram"},
    "review.md": {"run": "mle", "editor": "edit", "gan": "maligan"},
}
"""The runs that a page takes for granted."""


def blocks(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def shell(line):
    """A pipeline's output. Our own commands run in this process, which spares their start-up."""
    line, _, target = line.partition(" > ")
    output = ""
    for stage in line.split(" | "):
        program, *arguments = shlex.split(os.path.expandvars(stage), comments=True)
        if program == "cd":
            os.chdir(*arguments)
        elif program == "counterfoil":
            given = io.TextIOWrapper(io.BufferedReader(io.BytesIO(output.encode())))
            with patch("sys.stdin", given), redirect_stdout(io.StringIO()) as printed:
                assert not app(arguments, standalone_mode=False)
            output = printed.getvalue()
        else:
            output = subprocess.check_output([program, *arguments], input=output, text=True)
    return "" if target and Path(target).write_text(output) else output


@pytest.fixture
def files(opinions, tmp_path, monkeypatch):
    """The user's files that the examples name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(subjects, "SAMPLES_OF_A_RUN", 100)
    monkeypatch.setattr(models, "_JUDGE_WORDS", 1)
    monkeypatch.setattr(mle, "_TOKENS_WITHOUT_BUDGET", 1)
    monkeypatch.setattr(
        report, "render", lambda _: '<meta name="generator" content="counterfoil review">'
    )
    moods = ["positive" if mood == "happy" else "negative" for mood in opinions.labels["mood"]]
    rows = list(zip(opinions.texts[:150], moods, strict=False))
    good, bad = ([text for text, mood in rows if mood == own] for own in ("positive", "negative"))
    for name in ("my.csv", "reviews.csv"):
        with Path(name).open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
    lines = {
        "good.txt outputs.txt human.txt": good[: len(bad)],
        "bad.txt complaints.txt sources.txt": bad[: len(good)],
        "train.txt clean.txt reviews.txt captions.txt": [text for text, _ in rows],
        "test.txt samples.txt texts.txt scraped.txt": opinions.texts[150:200],
        "labelled.tsv": [*(f"ham\t{text}" for text in good), *(f"spam\t{text}" for text in bad)],
        "past.txt": ["was"],
        "present.txt": ["is"],
    }
    for names, texts in lines.items():
        for name in names.split():
            Path(name).write_text("\n".join(texts))


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if p.name not in STUDIES and blocks(p, "sh|python")],
    ids=lambda p: p.name,
)
def test_the_examples_run(page):
    for name, method in EARLIER.get(page.name, {}).items():
        counterfoil.train("reviews.csv", name, method=method, epochs=1)
    namespace = {}
    for language, code in blocks(page, "sh|python"):
        code = re.sub(r"(minutes[ =])[\d.]+", r"\g<1>0.003", code)
        if language == "python":
            exec(code, namespace)
        else:
            for line in code.replace("\\\n", "").splitlines():
                if not TESTED_ELSEWHERE.match(line):
                    shell(line)


@pytest.mark.usefixtures("data", "files")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_the_output_that_is_shown_is_what_is_printed(page, tmp_path):
    for _, transcript in blocks(page, "console"):
        os.chdir(tmp_path)
        for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", transcript, re.M):
            printed = shell(line)
            assert shown.startswith(printed)  # The rest is standard error.
            assert printed or not shown


def test_the_worked_example_is_short_and_learns(sentences, tmp_path, monkeypatch):
    ((_, code),) = blocks(ROOT / "docs/adding-a-method.md", "python")
    assert code.count("\n") < 80
    exec(code, namespace := {"__name__": "example"})
    monkeypatch.setitem(METHODS, "unlikelihood", namespace["Unlikelihood"])
    stuttering, stutters = [text.replace(" cat", " cat cat") for text in sentences], []
    for penalty in (0, 20):
        options = {
            "method": "unlikelihood",
            "tokens": "word",
            "epochs": 10,
            "settings": {"penalty": penalty},
        }
        samples = counterfoil.train(stuttering, tmp_path / str(penalty), **options).sample(
            200, seed=0
        )
        assert np.mean([text.endswith(("purrs.", "barks.")) for text in samples]) > 0.8
        stutters.append(np.mean([" cat cat" in text for text in samples]))
    assert stutters[0] > 0.3 > 0.1 > stutters[1]


def test_every_link_leads_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
                slugs = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in slugs, f"{page.name}: {name}#{anchor}"


def test_the_reference_names_every_command_method_and_public_name():
    reference, methods = (
        Path(ROOT, "docs", f"{n}.md").read_text("utf-8") for n in ("reference", "methods")
    )
    assert all(
        f"`{name}" in reference for name in (*get_command(app).commands, *counterfoil.__all__)
    )
    assert all(f"`{name}`" in methods for name in METHODS)
