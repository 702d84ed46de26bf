"""Spot the forgery. The answer stays on the server until the vote is in."""

import secrets
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException

from counterfoil.errors import CounterfoilError
from counterfoil.reviewing.checks.people import fooling_rate
from counterfoil.runs.run import Run
from counterfoil.runs.votes import Vote

_MOST_OPEN = 1000


class _Round(NamedTuple):
    run: Run
    texts: list[str]
    real: int


class Game:
    def __init__(self) -> None:
        self._open: dict[str, _Round] = {}

    def deal(self, run: Run) -> dict[str, Any]:
        if not run.summary or not (held_out := run.unseen(run.splits.test.texts)):
            raise CounterfoilError("this needs a finished run with test text")
        texts, real = run.sample(1, novel=True), secrets.randbelow(2)
        texts.insert(real, secrets.choice(held_out))
        self._open[key := secrets.token_urlsafe()] = _Round(run, texts, real)
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]
        return {"round": key, "texts": texts, **tally(run)}

    def vote(self, run: Run, key: str, guess: int) -> dict[str, Any]:
        if key not in self._open or self._open[key].run is not run:
            raise HTTPException(404, "this round is over. Start another")
        _, texts, real = self._open[key]
        run.votes.add(Vote(texts[real], texts[1 - real], guess != real))
        del self._open[key]
        return {"real": real, **tally(run)}


def tally(run: Run) -> dict[str, Any]:
    rate = fooling_rate(run.votes.read())
    found = {"value": rate.value, "low": rate.low, "high": rate.high}
    return {"votes": rate.size, "fooling_rate": found if rate.size else None}
