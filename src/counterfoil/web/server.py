"""The application, and the server that runs it."""

import os
import secrets
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from counterfoil.errors import CounterfoilError
from counterfoil.version import __version__
from counterfoil.web.api import routes
from counterfoil.web.guards import LOOPBACK, Gate
from counterfoil.web.shelf import Shelf


def application(shelf: Shelf, token: str | None) -> FastAPI:
    # FastAPI's own pages of documentation would load scripts from another host.
    app = FastAPI(
        title="counterfoil",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        openapi_url="/api/openapi.json",
    )
    app.include_router(routes(shelf))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(Gate, token=token)

    async def refuse(_: Request, error: Exception) -> JSONResponse:
        if isinstance(error, HTTPException):
            return JSONResponse({"error": error.detail}, error.status_code, error.headers)
        message = shelf.without_paths(str(error))
        if isinstance(error, RequestValidationError):
            first = error.errors()[0]
            message = f"{'.'.join(map(str, first['loc'][1:])) or 'the body'}: {first['msg']}"
        return JSONResponse({"error": message.encode(errors="replace").decode()[:1000]}, 422)

    for kind in (HTTPException, RequestValidationError, CounterfoilError):
        app.add_exception_handler(kind, refuse)
    return app


def serve(
    runs: Sequence[str | os.PathLike[str]],
    host: str,
    port: int,
    token: str | None,
    device: str | None,
    threads: int | None,
    announce: Callable[[str], None],
) -> None:
    """Serve until stopped. On any address but loopback, a token is made if none is given."""
    token = token or (None if host in LOOPBACK else secrets.token_urlsafe(24))
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise CounterfoilError(
            f"cannot listen on {host} port {port} ({error.strerror}). Try another --port"
        ) from None
    with listener:
        # Otherwise an answer's body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = application(Shelf(runs, device, threads), token)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        # After the #, a browser keeps the token out of requests' addresses and so out of logs.
        announce(f"{address}#token={quote(token, safe='')}" if token else address)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off")).run([listener])
