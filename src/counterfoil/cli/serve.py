"""`counterfoil serve`."""

import os
from importlib.util import find_spec
from typing import Annotated

from typer import Argument, Option

from counterfoil.cli import options
from counterfoil.cli.screen import say
from counterfoil.errors import CounterfoilError


def serve(
    runs: Annotated[
        list[str],
        Argument(metavar="RUN...", help="Folders that `train` made, or pretrained:sentiment."),
    ],
    port: Annotated[int, Option(min=0, max=65_535, help="0 takes any that is free.")] = 8000,
    host: Annotated[
        str, Option(help="Any but loopback needs a token: $COUNTERFOIL_TOKEN, or a new one.")
    ] = "127.0.0.1",
    device: options.Device = None,
    threads: options.Threads = None,
) -> None:
    """Rewrite, generate, check and spot the forgery in a browser."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise CounterfoilError("the web app needs an extra: pip install 'counterfoil[web]'")
    from counterfoil.web import server

    token = os.environ.get("COUNTERFOIL_TOKEN")
    server.serve(runs, host, port, token, device, threads, lambda address: say(f"Open {address}"))
