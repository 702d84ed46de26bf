"""The runs that a server was started with. A request names one by its number, never by a path."""

import os
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from counterfoil.reviewing.results import Review
from counterfoil.runs.rewriting import Rewriter
from counterfoil.runs.run import Run, load
from counterfoil.runs.scoring import bases_of


@dataclass
class Entry:
    name: str
    loaded: Rewriter
    review: Future[Review] | None = None

    @property
    def run(self) -> Run:
        if not isinstance(self.loaded, Run):
            raise HTTPException(422, f"{self.name} can only rewrite")
        return self.loaded

    def refresh(self) -> None:
        """A run is loaded again when its training has finished, or has been taken up again."""
        run = self.loaded
        if isinstance(run, Run) and run.summary != run.folder.read_summary():
            self.loaded, self.review = _ready(run.folder.path, str(run.hardware.device), None), None

    def pages(self) -> list[str]:
        if not isinstance(run := self.loaded, Run):
            return ["rewrite"]
        tested = run.has_text and bool(run.summary and run.summary.splits["test"])
        able = {
            "rewrite": run.can("transfer"),
            "generate": run.can("sample"),
            "explore": run.can("decode"),
            "check": bool(bases_of(run)),
            "forgery": run.can("sample") and tested,
            "runs": True,
        }
        return [page for page in able if able[page]]

    def describe(self) -> dict[str, Any]:
        run = self.loaded
        return {
            "name": self.name,
            "method": run.record.method if isinstance(run, Run) else "edit",
            "finished": not isinstance(run, Run) or run.summary is not None,
            "has_text": isinstance(run, Run) and run.has_text,
            "labels": run.labels.columns,
            "pages": self.pages(),
            "scores_by": next(iter(bases_of(run)), None) if isinstance(run, Run) else None,
        }


class Shelf:
    def __init__(
        self, paths: Sequence[str | os.PathLike[str]], device: str | None, threads: int | None
    ) -> None:
        self.entries = []
        names = [Path(path).resolve().name for path in paths]
        for at, (path, name) in enumerate(zip(paths, names, strict=True)):
            loaded = _ready(path, device, threads)
            earlier = names[:at].count(name)
            self.entries.append(Entry(f"{name} ({earlier + 1})" if earlier else name, loaded))

    def __getitem__(self, number: int) -> Entry:
        if not 0 <= number < len(self.entries):
            raise HTTPException(404, f"there is no run {number}")
        self.entries[number].refresh()
        return self.entries[number]

    def without_paths(self, message: str) -> str:
        """A visitor has no use for where this machine keeps a run."""
        for entry in self.entries:
            if isinstance(entry.loaded, Run):
                message = message.replace(f"{entry.loaded.folder.path}", entry.name)
        return message


def _ready(path: str | os.PathLike[str], device: str | None, threads: int | None) -> Rewriter:
    """A damaged run is refused now, no visitor waits for one, and votes go to these weights."""
    loaded = load(
        Path(path).resolve() if Path(path).exists() else path, device=device, threads=threads
    )
    if isinstance(loaded, Run) and loaded.summary:
        _ = loaded.model, loaded.votes
    return loaded
