"""`counterfoil compare`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from counterfoil.cli import options
from counterfoil.cli.review import conclude, gate
from counterfoil.cli.train import held_out, read_settings, reader


def compare(
    sources: options.Sources,
    out: Annotated[Path, Option(metavar="DIR", help="Where the runs and their review go.")],
    methods: Annotated[str, Option(metavar="A,B", help="To set beside mle and ngram.")],
    seeds: Annotated[int, Option(min=1, help="Runs of each method.")] = 3,
    seed: options.Seed = 0,
    minutes: options.Minutes = None,
    epochs: options.Epochs = None,
    valid: options.Valid = None,
    test: options.Test = None,
    tokens: options.Tokens = None,
    preset: options.Preset = None,
    config: options.Config = None,
    changes: options.Changes = None,
    source: options.SourceFile = None,
    to: options.To = None,
    references: options.References = None,
    quick: options.Quick = False,
    encoder: options.Encoder = None,
    grammar: options.GrammarFile = None,
    fail_on: options.FailOn = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumns = None,
    label_words: options.LabelWords = None,
    split_sentences: options.SplitSentences = False,
    encoding: options.Encoding = None,
    device: options.Device = None,
    threads: options.Threads = None,
    as_json: options.AsJson = False,
) -> None:
    """Train methods with one budget a run (2 minutes by default), and review them.

    The same command goes on after an interruption.
    """
    read = reader(text_column, split_sentences, encoding)
    corpus = read(*sources, labels=label_column or (), words=label_words)
    settings = read_settings(config, changes, encoding)
    names = methods.replace(",", " ").split()

    from counterfoil.cli.display import display
    from counterfoil.reviewing import comparing

    with display("Run the same command to go on") as progress:
        result = comparing.compare(
            corpus,
            out,
            methods=names,
            seeds=seeds,
            minutes=minutes,
            epochs=epochs,
            valid=held_out(read, valid, label_column, label_words),
            test=held_out(read, test, label_column, label_words),
            source=source,
            to=to,
            references=references or (),
            tokens=tokens,
            seed=seed,
            preset=preset,
            settings=settings,
            quick=quick,
            encoder=encoder,
            grammar=grammar,
            device=device,
            threads=threads,
            progress=progress,
        )
    asked = [each for each in result.subjects if each.name.partition("-seed")[0] in names]
    conclude(result, out, as_json)
    gate(asked, fail_on)
