"""A round of each method's last phase, with its default settings, beside `unoptimised`."""

from collections import Counter, defaultdict
from functools import cache, partial
from itertools import pairwise

import numpy as np
import torch
from inputs import INPUTS
from timing import ratio, row, share, spelled, steady, table
from unoptimised import unoptimised

from counterfoil.corpus.labels import LabelSet
from counterfoil.corpus.splits import Splits
from counterfoil.corpus.texts import Corpus
from counterfoil.corpus.tokenisers import Tokeniser
from counterfoil.methods.base import Materials, Scale
from counterfoil.methods.registry import METHODS
from counterfoil.networks.hardware import Hardware
from counterfoil.networks.layers import Shape, Store
from counterfoil.training.phases import Moment, Steps
from counterfoil.training.stepper import Stepper

STEPS = 8
ON_EVERY_INPUT = ("mle", "vae", "maligan")


def main(methods=METHODS):
    table("Method", "Input", "Baseline", "counterfoil", "Ratio", "Of the matrix rate")
    for method in methods:
        for name in list(INPUTS)[: None if method in ON_EVERY_INPUT else 2]:
            baseline, ours, reached = timed(method, name)
            cells = spelled(baseline), spelled(ours), ratio(baseline, ours)
            row(f"`{method}`", name, *cells, f"{reached:.0%}" if reached else "")


def timed(method, name):
    if method == "ngram":
        return _counting(name)
    ours = reached = baseline = 0
    for work, factor in parts(method, name, STEPS):
        ours += factor * (taken := steady(work))
        reached += factor * taken * share(work, taken)
    with unoptimised():
        for work, factor in parts(method, name, 2):
            baseline += factor * steady(work)
    return baseline, ours, reached / ours


def parts(method, name, steps):
    """Each kind of work in a round, and by what its time must be multiplied."""
    model, materials = _prepared(method, name)
    phases = model.phases(materials)
    for phase in phases:
        (phase.begin or int)()
    last = phases[-1].parts
    optimisers = [each for part in last if isinstance(part, Steps) for each in part.optimisers]
    stepper = Stepper(optimisers, materials.hardware)

    def take(part, count):
        torch.manual_seed(0)
        if not isinstance(part, Steps):
            return torch.no_grad()(part)()
        return [stepper.step(part, part.source(Moment(step, 0.5)), 1e-3) for step in range(count)]

    for part, times in Counter(last).items():
        # A policy's batches are random, so they are alike and a few will do.
        count = 1 if not isinstance(part, Steps) else 2 if part.name == "policy" else steps
        yield partial(take, part, count), times * getattr(part, "count", 1) / count


@cache
def _tokenised(name, kind, size):
    corpus = INPUTS[name]().labelled()
    tokeniser = Tokeniser.learn(corpus.texts, kind, size)
    return corpus, tokeniser, len(tokeniser.encode(corpus.texts).tokens)


def _prepared(method, name):
    """Suited to the whole input, but on so few of its texts that `STEPS` pass over them."""
    kind, hardware = METHODS[method], Hardware.choose()
    defaults = kind.settings_type()
    tokens = "folded" if kind.tokens == "folded" else INPUTS[name]().tokens
    corpus, tokeniser, size = _tokenised(name, tokens, defaults.vocabulary)
    suited = kind.suited_to(Scale(len(corpus), size, tokeniser.size, None, defaults))
    settings = kind.settings_type.resolve(suited)
    count = len(corpus) if method in ("ngram", "detector") else STEPS * settings.batch_size
    few = corpus.select(np.random.default_rng(0).permutation(len(corpus))[:count])
    labels = LabelSet.of(few) if kind.needs_labels else LabelSet({})
    encoded = tokeniser.encode(few.texts, labels.encode(few))
    columns = tuple(map(len, labels.columns.values()))
    torch.manual_seed(0)
    model = kind(settings, Shape(tokeniser.size, len(labels), int(encoded.lengths.max()), columns))
    splits = Splits(few, Corpus([]), Corpus([]))
    materials = Materials(encoded, encoded, hardware, 0, Store(), tokeniser, splits)
    return model.to(hardware.device), materials


def _counting(name):
    """The baseline only counts, in dictionaries, and does no smoothing."""
    model, materials = _prepared("ngram", name)
    tokens, starts = materials.train.tokens.tolist(), materials.train.starts.tolist()

    def count():
        counts = defaultdict(Counter)
        for start, end in pairwise(starts):
            text = (0, *tokens[start:end])
            for at in range(1, len(text)):
                for first in range(max(0, at + 1 - model.settings.order), at + 1):
                    counts[text[first:at]][text[at]] += 1

    return steady(count), steady(model.phases(materials)[0].parts[0]), None
