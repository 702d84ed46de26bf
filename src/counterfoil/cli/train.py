"""`counterfoil train`."""

import os
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from counterfoil.cli import options
from counterfoil.cli.screen import print_json, print_table, say
from counterfoil.errors import CounterfoilError

if TYPE_CHECKING:
    from counterfoil.corpus.texts import Corpus


def train(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="CORPUS...", help="As for `corpus`. With --resume it may be left out."),
    ] = None,
    *,
    out: Annotated[Path, Option(metavar="RUN", help="The folder to train into.")],
    method: Annotated[
        str | None, Option(help="By default mle. `counterfoil methods` lists them.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out.")] = False,
    positive: options.Positive = None,
    seed: options.OptionalSeed = None,
    minutes: options.Minutes = None,
    epochs: options.Epochs = None,
    valid: options.Valid = None,
    test: options.Test = None,
    tokens: options.Tokens = None,
    preset: options.Preset = None,
    config: options.Config = None,
    changes: options.Changes = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumns = None,
    label_words: options.LabelWords = None,
    split_sentences: options.SplitSentences = False,
    encoding: options.Encoding = None,
    device: options.Device = None,
    threads: options.Threads = None,
    as_json: options.AsJson = False,
) -> None:
    """Train a model on a corpus."""
    distributed = "TORCHELASTIC_RUN_ID" in os.environ
    if following := distributed and os.environ["RANK"] != "0":
        sources = valid = test = config = None  # Only the first process reads, and prints.
    read = reader(text_column, split_sentences, encoding)
    corpus = read(*sources, labels=label_column or (), words=label_words) if sources else None
    settings = read_settings(config, changes, encoding)

    from counterfoil.cli.display import display
    from counterfoil.runs import training

    with display("Go on with --resume") as progress:
        run = training.train(
            corpus,
            out,
            method=method,
            minutes=minutes,
            epochs=epochs,
            valid=held_out(read, valid, label_column, label_words),
            test=held_out(read, test, label_column, label_words),
            tokens=tokens,
            seed=seed,
            preset=preset,
            settings=settings,
            positive=positive or (),
            resume=resume,
            device=device,
            threads=threads,
            distributed=distributed,
            progress=progress,
        )
    assert run.summary
    if following:
        return
    if as_json:
        print_json(run.summary.model_dump())
    else:
        print_table(run.summary.rows())


def reader(
    text_column: str | None, split_sentences: bool, encoding: str | None
) -> Callable[..., "Corpus"]:
    """A function that reads sources, and says what it read."""
    from counterfoil.corpus.reading import read_corpus, read_word_lists

    def read(
        *sources: str, labels: Sequence[str] = ("none",), words: list[str] | None = None
    ) -> "Corpus":
        corpus = read_corpus(
            *sources,
            text_column=text_column,
            label_column=labels,
            label_words=read_word_lists(words, encoding) if words else None,
            split_sentences=split_sentences,
            encoding=encoding,
        )
        say(corpus.describe())
        return corpus

    return read


def held_out(
    read: Callable[..., "Corpus"],
    source: str | None,
    labels: list[str] | None,
    words: list[str] | None,
) -> "Corpus | None":
    """Labelled as the corpus is, if it can be. Held-out text needs no labels."""
    if source is None:
        return None
    try:
        return read(source, labels=labels or (), words=words)
    except CounterfoilError:
        return read(source)


def read_settings(
    config: Path | None, changes: list[str] | None, encoding: str | None
) -> dict[str, Any]:
    """The file's settings and then each `--set`, under dotted keys."""
    from counterfoil.corpus.files import blaming, decode, read_bytes
    from counterfoil.settings import flatten

    settings: dict[str, Any] = {}
    if config:
        with blaming(config):
            try:
                settings = flatten(tomllib.loads(decode(read_bytes(config), encoding)))
            except (ValueError, RecursionError) as error:
                remedy = 'Write each setting as KEY = VALUE, with text in straight "quotes"'
                raise CounterfoilError(f"not TOML ({error}). {remedy}") from None
    for change in changes or []:
        key, equals, value = map(str.strip, change.partition("="))
        if not equals:
            raise CounterfoilError(f"--set takes KEY=VALUE, not {change!r}")
        settings[key] = _value(value)
    return settings


def _value(text: str) -> object:
    """Numbers and truth values stay text, for the setting's own type to read."""
    if text.startswith("[") or "," in text:
        return [item.strip() for item in text.strip("[]").split(",")]
    return None if text.lower() in ("none", "null") else text
