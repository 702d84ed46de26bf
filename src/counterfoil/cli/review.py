"""`counterfoil review`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from counterfoil.cli import options
from counterfoil.cli.screen import harmless, print_json, print_lines, print_table, say

if TYPE_CHECKING:
    from counterfoil.reviewing.results import Assessment, Review

_SAMPLES_SHOWN = 3


def review(
    files: Annotated[
        list[str], Argument(metavar="RUN-or-FILE...", help="Runs, or files of generated text.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where index.html and review.json go.")],
    train: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="What the generator learned from. Repeatable, as LABEL=FILE."),
    ] = None,
    test: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Real text that it has not seen. Repeatable, as LABEL=FILE."),
    ] = None,
    positive: options.Positive = None,
    detector: Annotated[
        Path | None, Option(metavar="RUN", help="Let this detector judge the samples.")
    ] = None,
    source: options.SourceFile = None,
    to: options.To = None,
    references: options.References = None,
    keep_clean: Annotated[
        Path | None, Option(metavar="FILE", help="Write the samples without duplicates and copies.")
    ] = None,
    quick: options.Quick = False,
    encoder: options.Encoder = None,
    grammar: options.GrammarFile = None,
    fail_on: options.FailOn = None,
    seed: options.Seed = 0,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumns = None,
    split_sentences: options.SplitSentences = False,
    encoding: options.Encoding = None,
    device: options.Device = None,
    threads: options.Threads = None,
    as_json: options.AsJson = False,
) -> None:
    """Find out whether generated text is collapsed, copied or unlike real text."""
    from counterfoil.cli.display import display
    from counterfoil.corpus.reading import Source, read_corpus
    from counterfoil.reviewing import reviews

    def real(sources: list[str] | None, labels: list[str] | None) -> Source | None:
        if not sources or (len(sources) == 1 and not labels):
            return sources[0] if sources else None
        return read_corpus(
            *sources,
            text_column=text_column,
            label_column=labels,
            split_sentences=split_sentences,
            encoding=encoding,
        )

    with display() as progress:
        result = reviews.review(
            *files,
            out=out,
            train=real(train, label_column),
            test=real(test, label_column if positive or not train else None),
            positive=positive or (),
            detector=detector,
            source=source,
            to=to,
            references=references or (),
            seed=seed,
            quick=quick,
            encoder=encoder,
            grammar=grammar,
            keep_clean=keep_clean,
            text_column=text_column,
            split_sentences=split_sentences,
            encoding=encoding,
            device=device,
            threads=threads,
            progress=progress,
        )
    for description in result.read.values():
        say(description)
    if result.kept is not None:
        say(f"Kept {result.kept:,} of {result.subjects[0].size:,} samples in {keep_clean}")
        if result.subjects[0]["copying"].verdict == "skipped":
            say("Without --train, copies of training text could not be looked for.")
    conclude(result, out, as_json)
    gate(result.subjects, fail_on)


def conclude(result: "Review", out: Path, as_json: bool) -> None:
    """Print a review, and say where its page is."""
    from counterfoil.reviewing.tables import league_table

    if as_json:
        print_json(result.to_dict())
    else:
        for subject in result.subjects:
            print(harmless(f"{subject.name}: {subject.headline}\n"))
            rows = [(f.check, f.verdict, f.summary) for f in subject.findings]
            print_table(rows, ("Check", "Verdict", "Finding"))
            for finding in subject.findings:
                if finding.check == "detection" and finding.figures:
                    print()
                    print_table((f.name, f.spell(f.value.value)) for f, _ in finding.figures)
            if subject.random_samples:
                print("\nRandom samples:")
            print_lines(f"  {text}" for text in subject.random_samples[:_SAMPLES_SHOWN])
            print()
        if len(result.league) > 1:
            table = league_table(result)
            print_table(table.rows, table.header)
            print()
        summaries = {f.summary for subject in result.subjects for f in subject.findings}
        for caution in result.cautions:
            if caution not in summaries:
                print(f"About the real text: {caution}\n")
    say(f"Report: {out / 'index.html'}")


def gate(subjects: Sequence["Assessment"], fail_on: str | None) -> None:
    """Exit with status 1 if any of these subjects' findings is as grave as `fail_on`."""
    verdicts = {finding.verdict for subject in subjects for finding in subject.findings}
    if fail_on and verdicts & {fail_on, "fail"}:
        raise Exit(1)
