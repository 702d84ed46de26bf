"""What is under review."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from counterfoil.corpus.reading import Source
from counterfoil.corpus.splits import split_corpus
from counterfoil.corpus.texts import Corpus
from counterfoil.errors import CounterfoilError, CutWarning
from counterfoil.reviewing.assignments import Assignment
from counterfoil.reviewing.trials import Trial
from counterfoil.runs.folder import Folder
from counterfoil.runs.run import Run, load
from counterfoil.runs.scoring import bases_of
from counterfoil.runs.stored import TEXT_FILES, digests

SAMPLES_OF_A_RUN = 10_000


@dataclass(frozen=True, eq=False)
class Subject:
    """One generator's samples, under the name that the report gives them."""

    name: str
    samples: Sequence[str]
    run: Run | None = None
    sampled: bool = True  # False if the samples are rewrites, or stand in for a run with none.
    assignment: Assignment | None = None
    rewrites: Sequence[str] = ()  # One for each of the assignment's sources.
    trial: Trial | None = None


def draw_samples(run: Run, count: int, seed: int, temperature: float = 1.0) -> list[str]:
    """A sample that is cut at the length limit counts like any other, and needs no warning."""
    with warnings.catch_warnings(action="ignore", category=CutWarning):
        return run.sample(count, seed=seed, temperature=temperature)


def read_subjects(
    sources: Sequence[Subject | Run | Source],
    read: Callable[[Source], Corpus],
    real: Mapping[str, Corpus],
    seed: int,
    device: str | None,
    busy: Callable[[Run], bool],
) -> list[Subject]:
    """A subject for each source, each under a name of its own. A `busy` run writes no samples."""
    if not sources:
        raise CounterfoilError("There is nothing to review. Name a run or a file of samples.")
    subjects: list[Subject] = []
    taken: Counter[str] = Counter()
    for source, name in zip(sources, _names(sources), strict=True):
        if isinstance(source, str | os.PathLike) and Folder(Path(source)).holds_run():
            source = load(source, device=device)
        if isinstance(source, Run):
            source = _with_text(source, real)
            sampled = source.can("sample") and not busy(source)
            # Until it has an assignment, a run that writes no samples stands by its own text.
            texts = draw_samples(source, SAMPLES_OF_A_RUN, seed) if sampled else _own_texts(source)
            subject = Subject(name, texts, source, sampled)
        else:
            subject = source if isinstance(source, Subject) else Subject(name, read(source).texts)
        if not len(subject.samples):
            raise CounterfoilError(f"{name} holds no samples. Give it one sample a line.")
        taken[name] += 1
        subjects.append(
            replace(subject, name=f"{name} ({taken[name]})" if taken[name] > 1 else name)
        )
    return subjects


def assign(subject: Subject, assignment: Assignment) -> Subject:
    """With its rewrites: a run's own, or else the samples, which must match the sources."""
    if subject.run:
        texts: Sequence[str] = assignment.done_by(subject.run)
    elif len(texts := subject.samples) != len(assignment.sources):
        raise CounterfoilError(
            f"{subject.name} has {len(texts):,} lines and --source has "
            f"{len(assignment.sources):,}. Give a rewrite for each, in the same order."
        )
    sampled = subject.sampled and subject.run is not None
    samples = subject.samples if sampled else texts or subject.samples
    return Subject(subject.name, samples, subject.run, sampled, assignment, texts)


def put_on_trial(
    subjects: Sequence[Subject], test: Corpus | None, positive: Sequence[str], seed: int
) -> list[Subject]:
    """Give one trial to the detectors and, if genuine labels are named, to all runs that score."""
    runs = [each.run for each in subjects if each.run and is_on_trial(each.run, positive)]
    if not runs:
        if positive:
            raise CounterfoilError("--positive is for runs that score text, such as a detector.")
        return list(subjects)
    learned = next(filter(None, (run.record.settings.get("positive") for run in runs)), ())
    seen = (text for run in runs[1:] for text in run.splits.train.texts)
    trial = Trial.of(
        replace(runs[0].splits, test=test or runs[0].splits.test), learned, positive, seen, seed
    )
    tried = trial.test.texts
    return [
        replace(each, samples=tried or each.samples, trial=trial) if each.run in runs else each
        for each in subjects
    ]


def is_on_trial(run: Run, positive: Sequence[str]) -> bool:
    return run.can("detect") or bool(positive and bases_of(run))


def _with_text(run: Run, real: Mapping[str, Corpus]) -> Run:
    """An exported run gets its text back from what was given, which its digest must confirm."""
    if run.has_text:
        return run
    if "train" not in real:
        raise CounterfoilError(f"{run.folder.path} was exported without its text. Give --train.")
    name = TEXT_FILES["train"]
    for valid, test in product((None, Corpus([])), (None, real.get("test", Corpus([])))):
        splits = split_corpus(real["train"], seed=run.settings.split_seed, valid=valid, test=test)
        if digests(splits)[name] == run.record.digests[name]:
            run = copy(run)
            run.splits = splits
            return run
    raise CounterfoilError(
        f"--train is not the corpus, with its labels, that {run.folder.path} learned from. To "
        "compare it with other text, save some of its samples and review that file."
    )


def _own_texts(run: Run) -> Sequence[str]:
    return (run.splits.test or run.splits.train).texts


def _names(given: Sequence[Subject | Run | Source]) -> list[str]:
    """Files go by their own names, or by their whole paths where two names are the same."""
    sources = [source.folder.path if isinstance(source, Run) else source for source in given]
    paths = {Path(source) for source in sources if isinstance(source, str | os.PathLike)}
    uses = Counter(path.name for path in paths)

    def name(source: Subject | Source) -> str:
        if isinstance(source, str | os.PathLike):
            short = Path(source).name
            return short if short not in ("", "-") and uses[short] == 1 else os.fspath(source)
        return source.name if isinstance(source, Subject) else "samples"

    return [name(source) for source in sources]
