"""People's guesses at which of two texts is real, kept in SQLite in the run's folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from hashlib import file_digest
from typing import NamedTuple

from counterfoil.errors import CounterfoilError
from counterfoil.runs.folder import Folder

_FILE = "votes.sqlite"
_TABLE = """CREATE TABLE IF NOT EXISTS votes (
    weights TEXT NOT NULL, real TEXT NOT NULL, sample TEXT NOT NULL, fooled INTEGER NOT NULL,
    time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)"""


class Vote(NamedTuple):
    real: str
    sample: str
    fooled: bool  # Whether the sample was taken for the real one.


@dataclass
class Votes:
    """A vote counts for the weights that wrote its sample, and not for later ones."""

    folder: Folder

    def __post_init__(self) -> None:
        with self.folder.reading("weights.safetensors") as path, path.open("rb") as file:
            self._weights = file_digest(file, "sha256").hexdigest()

    def add(self, vote: Vote) -> None:
        with self._opened("rwc") as database, database:
            database.execute(_TABLE)
            columns = "weights, real, sample, fooled"
            database.execute(
                f"INSERT INTO votes ({columns}) VALUES (?, ?, ?, ?)", (self._weights, *vote)
            )

    def read(self) -> list[Vote]:
        path = self.folder.path / _FILE
        if not path.exists() or not path.stat().st_size:
            return []
        with self._opened("ro") as database:
            # A stranger's file could hold an endless view under the table's name.
            if not database.execute(
                "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = 'votes'"
            ).fetchone():
                return []
            rows = database.execute(
                "SELECT real, sample, fooled FROM votes WHERE weights = ?", (self._weights,)
            )
            return [Vote(str(real), str(sample), bool(fooled)) for real, sample, fooled in rows]

    @contextmanager
    def _opened(self, mode: str) -> Iterator[sqlite3.Connection]:
        with self.folder.reading(_FILE) as path:
            try:
                with closing(
                    sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True)
                ) as database:
                    yield database
            except sqlite3.OperationalError as error:
                raise CounterfoilError(f"{path} could not be used: {error}") from None
