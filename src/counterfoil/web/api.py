"""The JSON API. Each route is a thin shell over a call that the command line makes too."""

import math
import secrets
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import Response

from counterfoil.reviewing.report import render
from counterfoil.reviewing.results import Review
from counterfoil.reviewing.reviews import review
from counterfoil.settings import flatten
from counterfoil.web import requests
from counterfoil.web.game import Game
from counterfoil.web.guards import Worker
from counterfoil.web.shelf import Entry, Shelf

Json = dict[str, Any]

_MOST_CHECKED = 20_000
_MOST_BLAMED = 2000
"""Characters, for a run that scores a text again without each of its words."""


def routes(shelf: Shelf) -> APIRouter:
    api, game = APIRouter(prefix="/api/runs"), Game()
    worker, reviewer = Worker(), ThreadPoolExecutor(1)

    def shelved(number: int) -> Entry:
        return shelf[number]

    @api.get("")
    def list_runs() -> Json:
        """The runs, and the pages that each can serve."""
        return {"runs": [{"id": n, **shelf[n].describe()} for n in range(len(shelf.entries))]}

    @api.get("/{number}")
    def describe_run(entry: Annotated[Entry, Depends(shelved)]) -> Json:
        """A run's settings and its training so far."""
        run = entry.run
        return {
            **entry.describe(),
            "settings": flatten(run.record.settings),
            "summary": run.summary and run.summary.model_dump(),
            "metrics": run.folder.read_metrics(),
        }

    @api.post("/{number}/rewrite")
    async def rewrite(
        entry: Annotated[Entry, Depends(shelved)], asked: requests.RewriteRequest
    ) -> Json:
        """A text's rewrites, the best first, each with its words' marks."""
        rewriter = entry.loaded

        def work() -> list[Json]:
            (found,) = rewriter.rewrites(
                [asked.text], asked.to, strength=asked.strength, top=asked.top
            )
            return [
                {
                    "text": text,
                    "confidence": _number(confidence),
                    "words": [w._asdict() for w in rewriter.marked(asked.text, text, asked.to)],
                }
                for text, confidence in found
            ]

        return {"rewrites": await worker.do(work)}

    @api.post("/{number}/generate")
    async def generate(
        entry: Annotated[Entry, Depends(shelved)], asked: requests.GenerateRequest
    ) -> Json:
        """New texts. A copy equals a training text, whatever its case and spacing."""
        run = entry.run
        seed = secrets.randbelow(2**32) if asked.seed is None else asked.seed

        def work() -> list[Json]:
            texts = run.sample(
                asked.count,
                temperature=asked.temperature,
                label=asked.labels,
                prefix=asked.prefix,
                seed=seed,
            )
            copies = run.knows(texts).tolist() if run.has_text else [None] * len(texts)
            return [{"text": text, "copy": copy} for text, copy in zip(texts, copies, strict=True)]

        return {"seed": seed, "samples": await worker.do(work)}

    @api.post("/{number}/explore")
    async def explore(
        entry: Annotated[Entry, Depends(shelved)], asked: requests.ExploreRequest
    ) -> Json:
        """The texts between two, in the run's latent space."""
        run = entry.run
        ends = asked.first, asked.last
        return {"texts": await worker.do(lambda: run.latent.interpolate(*ends, asked.steps))}

    @api.post("/{number}/check")
    async def check(
        entry: Annotated[Entry, Depends(shelved)], asked: requests.CheckRequest
    ) -> Json:
        """Each text's score, and its suspect words."""
        run = entry.run
        direct = run.can("detect") and not run.record.settings["positive"]
        if sum(map(len, asked.texts)) > (most := _MOST_CHECKED if direct else _MOST_BLAMED):
            raise HTTPException(422, f"the texts are over this run's limit of {most:,} characters")
        found = await worker.do(lambda: run.explain(asked.texts))
        scores = [
            {"text": text, "score": _number(score), "suspects": [s._asdict() for s in suspects]}
            for text, (score, suspects) in zip(asked.texts, found, strict=True)
        ]
        return {"by": run.scorer().basis, "scores": scores}

    @api.post("/{number}/rounds")
    async def start_round(entry: Annotated[Entry, Depends(shelved)]) -> Json:
        """A held-out text and a sample, in a random order."""
        run = entry.run
        return await worker.do(lambda: game.deal(run))

    @api.post("/{number}/votes")
    async def vote(entry: Annotated[Entry, Depends(shelved)], asked: requests.VoteRequest) -> Json:
        """Answer a round, once."""
        run = entry.run
        return await worker.do(lambda: game.vote(run, asked.round, asked.real))

    @api.post("/{number}/review", status_code=202)
    def start_review(entry: Annotated[Entry, Depends(shelved)]) -> Json:
        """Start a quick review, unless one is under way. It loads a copy of the run for itself."""
        if entry.review is None or entry.review.done():
            entry.review = reviewer.submit(review, entry.run.folder.path, quick=True)
        return {"state": "running"}

    @api.get("/{number}/review")
    def read_review(entry: Annotated[Entry, Depends(shelved)]) -> Json:
        """The state of the latest review, and when it is done its `review.json`."""
        begun = entry.review
        if begun is None or not begun.done():
            return {"state": "running" if begun else "none"}
        return {"state": "done", "review": begun.result().to_dict()}

    @api.get("/{number}/report")
    async def read_report(entry: Annotated[Entry, Depends(shelved)]) -> Response:
        """The latest review's page, as a download."""
        done = _finished(entry.review)
        page = await worker.do(lambda: render(done))
        return Response(page, media_type="text/html", headers={"Content-Disposition": "attachment"})

    return api


def _finished(begun: Future[Review] | None) -> Review:
    if begun is None or not begun.done():
        raise HTTPException(404, "there is no review yet")
    return begun.result()


def _number(value: float) -> float | None:
    return None if math.isnan(value) else value
