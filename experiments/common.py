"""What the studies share: a run that needs no folder, and tables over seeds."""

import warnings
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure

import counterfoil
from counterfoil.reviewing.checks.registry import FALSE_ALARMS
from counterfoil.reviewing.evidence import Evidence
from counterfoil.reviewing.subjects import Subject, draw_samples

warnings.filterwarnings("ignore", "cut ")  # A sample that is cut counts like any other.

ELMAN = {
    "generator": {"architecture": "elman", "width": 128, "dropout": 0, "tied": False},
    "likelihood": {"rate": 1e-3, "momentum": 0.9, "weight_decay": 0, "anneal": False},
    "batch_size": 64,
}
"""Untuned: a round width, Adam's own defaults, and no regularisation."""


def trained(corpus, **options):
    with TemporaryDirectory() as folder:
        return counterfoil.train(corpus, folder, **options)


def runs(corpus, minutes, **options):
    """Three seeds, or one if a run takes five minutes or more."""
    for seed in range(3 if (minutes or 0) < 5 else 1):
        yield trained(corpus, minutes=minutes, seed=seed, **options)


def rivals(corpus, gan_minutes, minutes, tokens="word"):
    """The runs of the softmax-fed GAN, and of the language models that should beat it."""
    yield "`softmax-gan`", runs(corpus, gan_minutes, tokens=tokens, method="softmax-gan")
    yield "Untuned Elman RNN", runs(corpus, minutes, tokens=tokens, settings=ELMAN)
    yield "`mle`", runs(corpus, minutes, tokens=tokens)


def finding(check, run):
    """One check of a run, without the rest of a review."""
    evidence = Evidence(run.splits.train.texts, run.splits.test.texts, runs=[run])
    samples = evidence.prepare(Subject("", draw_samples(run, 5000, seed=0), run))
    return check.run(samples, evidence, FALSE_ALARMS)


def heading(*names):
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def row(name, trials, *forms):
    """Each figure's mean over the trials, and its range. The last format serves for the rest."""
    cells = []
    for place, values in enumerate(np.transpose(trials)):
        form = forms[min(place, len(forms) - 1)]
        mean, low, high = (f"{value:{form}}" for value in (values.mean(), min(values), max(values)))
        cells.append("" if "nan" in mean else mean if low == high else f"{mean} ({low} to {high})")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def quote(samples):
    """Print each system's samples, from a mapping of names to texts."""
    for name, texts in samples.items():
        print(f"\n{name}:", *texts, sep="\n  ", flush=True)


def save_plot(plot, path):
    """One of the review's plots, as a picture with its legend."""
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.add_subplot(xlabel=plot.x_label, ylabel=plot.y_label)
    axes.spines[["top", "right"]].set_visible(False)
    for series in plot.series:
        axes.plot(series.x, series.y, label=series.name, **series.style())
    axes.legend(frameon=False, fontsize=8, markerscale=0.8)
    figure.savefig(path, dpi=110)
