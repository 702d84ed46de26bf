"""Review generated text: read it, run every check, and write the report."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from pathlib import Path

from counterfoil.corpus.reading import Source, read_corpus
from counterfoil.corpus.texts import Corpus
from counterfoil.corpus.writing import replacing
from counterfoil.errors import CounterfoilError
from counterfoil.grammar.grammars import Grammar
from counterfoil.reviewing.assignments import Assignment
from counterfoil.reviewing.checks.copying import clean
from counterfoil.reviewing.checks.registry import checks_for
from counterfoil.reviewing.evidence import Evidence, Samples
from counterfoil.reviewing.findings import Check
from counterfoil.reviewing.league import league
from counterfoil.reviewing.limitations import limitations
from counterfoil.reviewing.models import Means
from counterfoil.reviewing.report import DATA, PAGE, check_folder, write_report
from counterfoil.reviewing.results import Assessment, Review
from counterfoil.reviewing.scores import Scoreboard, score_all
from counterfoil.reviewing.subjects import Subject, assign, is_on_trial, put_on_trial, read_subjects
from counterfoil.reviewing.views import (
    curve_plots,
    detection_plots,
    quality_plot,
    text_plots,
    trade_off_plots,
)
from counterfoil.runs.run import Run, load
from counterfoil.runs.session import Progress

_IN_THE_LEAGUE = ("baseline", "oracle", "transfer", "detection")
_SHOWN = 12  # Random samples on the page.


def review(
    *subjects: Subject | Run | Source,
    out: str | os.PathLike[str] | None = None,
    train: Source | None = None,
    test: Source | None = None,
    source: Source | None = None,
    to: str | None = None,
    references: Sequence[Source] = (),
    positive: str | Sequence[str] = (),
    detector: Run | str | os.PathLike[str] | None = None,
    seed: int = 0,
    quick: bool = False,
    encoder: str | None = None,
    grammar: Grammar | str | os.PathLike[str] | None = None,
    keep_clean: str | os.PathLike[str] | None = None,
    text_column: str | int | None = None,
    split_sentences: bool = False,
    encoding: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Review:
    """Check each subject against real text. A check that lacks what it needs is skipped.

    A run brings its own training and test text. `quick` trains no neural model. `out`
    receives `index.html` and `review.json`. `keep_clean` receives the one subject's samples
    without empty ones, duplicates and copies. With `source`, the subjects are rewrites of it that
    should have the label `to`, or runs that are to make them. With `positive`, the labels of the
    genuine texts in `test`, runs are judged as detectors. A `detector` judges the samples.
    """
    if (source is not None and to is None) or (source is None and references):
        raise CounterfoilError("Rewrites are judged by their sources. Give both --source and --to.")
    inputs = (*subjects, train, test, source, *references)
    if sum(isinstance(each, str) and each == "-" for each in inputs) > 1:
        raise CounterfoilError("Standard input can be read only once. Name a file for the others.")
    if keep_clean is not None and len(subjects) > 1:
        raise CounterfoilError(
            "--keep-clean writes one file, so review one set of samples with it."
        )
    if out is not None:
        check_folder(Path(out))
        if keep_clean and Path(keep_clean).resolve() in [
            Path(out, n).resolve() for n in (PAGE, DATA)
        ]:
            raise CounterfoilError(f"The report goes to {keep_clean}. Choose another --keep-clean.")
    if isinstance(grammar, str | os.PathLike):
        grammar = Grammar.read(grammar)
    read = partial(
        read_corpus, text_column=text_column, split_sentences=split_sentences, encoding=encoding
    )
    lines = partial(read, keep_blank=True)
    positive = [positive] if isinstance(positive, str) else positive
    if isinstance(detector, str | os.PathLike):
        detector = load(detector, device=device)
    if detector:
        detector.require("detect")

    def busy(run: Run) -> bool:
        return (source is not None and run.can("transfer")) or is_on_trial(run, positive)

    sources = {"train": train, "test": test}
    real = {role: read(each) for role, each in sources.items() if each is not None}
    named = read_subjects(subjects, lines, real, seed, device, busy)
    named = put_on_trial(named, real.get("test"), positive, seed)
    runs = [subject.run for subject in named]
    corpora = [real.get("train"), *(run.splits.train for run in runs if run)]
    labelled = next((corpus for corpus in corpora if corpus and corpus.labels), Corpus([]))
    able = [each for each in named if each.run and each.run.can("transfer")]
    assignment = None
    if source is not None and to is not None:
        if not (able := [each for each in named if each in able or not each.run]):
            next(filter(None, runs)).rewrites([], to)  # It says why it cannot.
        others = [lines(each).texts for each in references]
        assignment = Assignment.given(lines(source).texts, to, others, labelled)
    elif able and able[0].run:
        unseen = real.get("test", able[0].run.splits.test)
        assignment = Assignment.held_out(unseen, to, labelled, seed)
    elif to is not None:
        raise CounterfoilError("--to is for rewrites. Give the texts they rewrite as --source.")
    if assignment:
        named = [assign(each, assignment) if each in able else each for each in named]
        # A judge that had learned the sources would hold on to their labels.
        known = set(assignment.sources)
        labelled = labelled.select(n for n, text in enumerate(labelled.texts) if text not in known)
    if keep_clean is not None and not named[0].sampled:
        raise CounterfoilError(f"--keep-clean is for new text, and {named[0].name} is not that.")
    means = Means(quick, encoder, grammar, device, threads, progress, detector)
    evidence = Evidence(*_real_texts(real, list(filter(None, runs))), seed, runs, means, labelled)
    prepared = [evidence.prepare(subject) for subject in named]
    kept = None if keep_clean is None else _write_clean(prepared[0], evidence, Path(keep_clean))

    checks, level = checks_for(prepared, evidence)
    assessments = [_assess(samples, evidence, checks, level) for samples in prepared]
    plots = trade_off_plots(prepared, evidence) + detection_plots(prepared, evidence)
    scores: Scoreboard | str = "These scores are for new text, and no subject wrote any."
    if sampled := [samples for samples in prepared if samples.subject.sampled]:
        evidence = evidence.facing(*sampled)
        scores, curves = score_all(sampled, evidence), curve_plots(sampled, evidence)
        plots += curves or ([] if isinstance(scores, str) else [quality_plot(scores)])
        plots += text_plots(sampled, evidence)
    result = Review(
        subjects=assessments,
        league=league(
            [
                (a.name, s.run, [f for f in a.findings if f.check in _IN_THE_LEAGUE])
                for s, a in zip(named, assessments, strict=True)
                if s.run
            ]
        ),
        scores=scores,
        plots=plots,
        real_samples=evidence.real.texts[:_SHOWN],
        limitations=limitations(assessments, named, evidence),
        read={role: corpus.describe() for role, corpus in real.items()},
        seed=seed,
        kept=kept,
    )
    if out is not None:
        write_report(result, Path(out))
    return result


def _real_texts(given: dict[str, Corpus], runs: Sequence[Run]) -> tuple[list[str], list[str]]:
    """The training and test text: what was given, or else what the runs share."""

    def side(name: str) -> list[str]:
        if name in given:
            return list(given[name].texts)
        first, *others = [list[str](getattr(run.splits, name).texts) for run in runs] or [[]]
        if any(other != first for other in others):
            raise CounterfoilError(
                f"The runs differ in their {name} text. Review each alone, or give --{name}."
            )
        return first

    train, test = side("train"), side("test")
    if runs and "train" in given:
        known, held_out = set(train), set() if "test" in given else set(test)
        for run in runs:
            if not known.issuperset(run.splits.train.texts):
                raise CounterfoilError(
                    f"{run.folder.path} learned from text that --train lacks, so its copies would "
                    "be missed. Leave --train out: a run brings its own."
                )
            held_out.difference_update(run.splits.train.texts)
        train = [text for text in train if text not in held_out]  # It may be the whole corpus.
    return train, test


def _assess(
    samples: Samples, evidence: Evidence, checks: Sequence[Check], level: float
) -> Assessment:
    findings = [check.run(samples, evidence, level) for check in checks]
    name, size = samples.subject.name, len(samples.keys)
    wrote = samples.subject.sampled or samples.subject.rewrites
    noun = "sample" if wrote else "score" if samples.subject.trial else "code"
    return Assessment(name, size, findings, samples.drawn.texts[:_SHOWN] if wrote else [], noun)


def _write_clean(samples: Samples, evidence: Evidence, path: Path) -> int:
    """Write the clean samples, one a line, and count them. Running twice is no mistake."""
    texts = list(compress(samples.subject.samples, clean(samples, evidence)))
    content = "".join(" ".join(text.splitlines()) + "\n" for text in texts).encode()
    if path.is_dir() or (path.is_file() and path.read_bytes() not in (b"", content)):
        raise CounterfoilError(f"{path} exists. Remove it, or choose another --keep-clean.")
    path.parent.mkdir(parents=True, exist_ok=True)
    pipe = path.exists() and not path.is_file()
    with path.open("wb") if pipe else replacing(path.resolve()) as file:
        file.write(content)
    return len(texts)
