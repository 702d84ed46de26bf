"""The `counterfoil` command, and the one place that turns errors into exit statuses."""

import atexit
import gc
import sys
import warnings
from io import TextIOWrapper
from typing import Annotated

import typer

from counterfoil.cli import (
    compare,
    corpus,
    export,
    grammar,
    latent,
    measure,
    methods,
    review,
    sample,
    score,
    serve,
    train,
    transfer,
)
from counterfoil.cli.screen import say
from counterfoil.errors import CounterfoilError, lacks_memory
from counterfoil.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    corpus.corpus,
    methods.methods,
    train.train,
    sample.sample,
    transfer.transfer,
    score.score,
    measure.measure,
    review.review,
    compare.compare,
    export.export,
    serve.serve,
):
    app.command()(command)
app.add_typer(latent.app, name="latent")
app.add_typer(grammar.app, name="grammar")


@app.callback(invoke_without_command=True)
def _root(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Train adversarial text models on your own sentences, and find out if they are any good."""
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
    """Run the command line."""
    # Importing PyTorch makes so many objects that collecting among them takes a tenth of a second.
    gc.set_threshold(200_000, 50)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # As it is read, whatever the locale.
    warnings.showwarning = lambda message, *_, **__: say(f"counterfoil: {message}")
    try:
        app(prog_name="counterfoil")
    except (CounterfoilError, OSError) as error:
        say(f"counterfoil: {error}")
        sys.exit(2)
    except (MemoryError, RuntimeError) as error:
        if not lacks_memory(error):
            raise
        say("counterfoil: out of memory. Use less text, or --set a smaller batch_size or width")
        sys.exit(2)
