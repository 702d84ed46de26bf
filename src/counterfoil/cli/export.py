"""`counterfoil export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from counterfoil.cli import options
from counterfoil.cli.screen import print_json, say


def export(
    run: options.RunFolder,
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    as_json: options.AsJson = False,
) -> None:
    """Copy a run without its texts, for sharing."""
    from counterfoil.runs.run import load

    load(run, device="cpu").export(out)
    if as_json:
        print_json({"folder": str(out), "files": sorted(path.name for path in out.iterdir())})
    say(f"Wrote {out}. It holds no text, but a model can repeat what it was trained on.")
