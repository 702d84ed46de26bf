"""Who may ask, and how much at once."""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "::1")
MOST_BYTES = 256 * 1024
MOST_WAITING = 48
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
_TOO_LARGE = f"the request is over the limit of {MOST_BYTES:,} bytes"

Result = TypeVar("Result")


@dataclass
class Gate:
    """Without a token, only this machine's own pages get in. With one, the API needs it."""

    app: ASGIApp
    token: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        size = 0

        async def measured() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MOST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def headed(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Headers(scope=scope), scope["path"])
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self.app
        await app(scope, measured, headed)

    def _refusal(self, headers: Headers, path: str) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        # Another site can point its own name at this machine, and would then pass as same-origin.
        if self.token is None and name not in LOOPBACK:
            return 403, "this server answers only to localhost"
        if (origin := headers.get("origin")) and origin.lower().partition("://")[2] != host:
            return 403, "this server answers only to its own pages"
        given = headers.get("authorization", "").encode()
        needed = self.token is not None and path.startswith("/api/")
        if needed and not secrets.compare_digest(given, f"Bearer {self.token}".encode()):
            return 401, "this server needs its token. Open the address that it printed"
        length = headers.get("content-length", "")
        return (413, _TOO_LARGE) if length.isdecimal() and int(length) > MOST_BYTES else None


class Worker:
    """Does one piece of work at a time, so that answers do not depend on who else is asking."""

    def __init__(self) -> None:
        self._thread, self._waiting = ThreadPoolExecutor(1), 0

    async def do(self, work: Callable[[], Result]) -> Result:
        if self._waiting >= MOST_WAITING:
            raise HTTPException(
                503, "the server is busy. Try again in a moment", {"Retry-After": "1"}
            )
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        finally:
            self._waiting -= 1
