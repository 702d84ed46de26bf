"""`counterfoil sample`."""

from typing import Annotated

from typer import Option

from counterfoil.cli import options
from counterfoil.cli.screen import print_texts


def sample(
    run: options.RunFolder,
    count: Annotated[int, Option("-n", "--count", min=0, help="How many texts.")] = 10,
    temperature: Annotated[float, Option(help="Below 1 is safer and less varied.")] = 1.0,
    top_k: Annotated[int | None, Option(help="Draw from the K likeliest tokens.")] = None,
    top_p: Annotated[float, Option(help="Draw from the likeliest tokens that sum to P.")] = 1.0,
    seed: options.OptionalSeed = None,
    label: Annotated[list[str] | None, Option(help="VALUE or COLUMN=VALUE. Repeatable.")] = None,
    prefix: Annotated[str, Option(help="Start every text with this.")] = "",
    template: Annotated[str | None, Option(help="Fill each _ in this text.")] = None,
    novel: Annotated[bool, Option("--novel", help="Leave out copies of training text.")] = False,
    device: options.Device = None,
    threads: options.Threads = None,
    as_json: options.AsJson = False,
) -> None:
    """Write new texts, one a line."""
    from counterfoil.runs.run import load

    stream = load(run, device=device, threads=threads).stream(
        count,
        temperature=temperature,
        top_k=top_k,
        top_p=top_p,
        seed=seed,
        label=label,
        prefix=prefix,
        template=template,
        novel=novel,
    )
    print_texts("samples", stream, as_json)
