"""A run's folder on disk. `docs/run-format.md` describes it."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import safetensors.torch
from filelock import FileLock, Timeout
from pydantic import BaseModel
from torch import Tensor

from counterfoil.corpus.splits import Splits
from counterfoil.corpus.texts import Corpus
from counterfoil.corpus.tokenisers import Tokeniser
from counterfoil.errors import CounterfoilError
from counterfoil.training.loop import Checkpoint
from counterfoil.training.schedule import Budget, Position
from counterfoil.version import __version__

FORMAT = 1
_LOCK = "training.lock"
_SIDES = ("train", "valid", "test")


class Record(BaseModel):
    """What was fixed when the run began. Only the budget can change."""

    format: int = FORMAT
    counterfoil: str = __version__
    method: str
    settings: dict[str, Any]
    asked: list[str]  # The settings that the user, or a preset, chose.
    seed: int
    budget: Budget
    labels: dict[str, list[str]]
    longest: int  # The most tokens that a sample may have.
    read_texts: int
    skipped_rows: int
    cut_texts: int
    texts_with_unknowns: int
    digests: dict[str, str]  # Of each side of the split.


class Provenance(BaseModel):
    """Where in training the kept weights come from."""

    phase: str
    round: int
    rounds: int  # That the phase has run.
    chosen_by: str | None
    collapsed_since: int | None = None  # The round from which samples lacked all variety.

    def describe(self) -> str:
        chosen = f", chosen by {self.chosen_by}" if self.chosen_by else ""
        kept = f"round {self.round:,} of {self.rounds:,} in the {self.phase} phase{chosen}"
        if (since := self.collapsed_since) is None:
            return kept
        if since > self.round:
            return f"{kept}, from before the samples collapsed in round {since:,}"
        return f"{kept}, though the samples had collapsed at every validation"


class Summary(BaseModel):
    """What a finished run achieved. The test figures are None if nothing could be held out."""

    method: str
    sentences: int
    splits: dict[str, int]
    cut_texts: int
    vocabulary: int
    parameters: int
    seconds: float
    converged: bool | None  # Whether validation had stalled, if the method watches for that.
    test_overlap: int  # Test texts that are training texts too, and so were left out.
    test_nll_per_token: float | None
    test_bits_per_character: float | None
    weights: Provenance


@dataclass(frozen=True)
class Folder:
    """Every file is replaced whole or not at all, and none is read with pickle."""

    path: Path

    def holds_run(self) -> bool:
        return (self.path / "run.json").exists()

    def require_free(self) -> None:
        """Refuse a folder that holds anything, unless it is a run that died while being made."""
        if self.holds_run():
            raise CounterfoilError(
                f"{self.path} already holds a run. Go on with --resume, or choose another --out"
            )
        used = self.path.exists() and (self.path.is_file() or any(self.path.iterdir()))
        if used and not (self.path / _LOCK).exists():
            raise CounterfoilError(f"{self.path} is not an empty folder. Choose another --out")

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / _LOCK).acquire(timeout=0)
        except Timeout:
            raise CounterfoilError(f"another process is training {self.path}") from None
        with held:
            yield

    def create(self, record: Record, tokeniser: Tokeniser, splits: Splits) -> None:
        for side in _SIDES:
            self._write(f"{side}.jsonl", _serialise(getattr(splits, side)))
        self._write("tokeniser.json", tokeniser.to_json().encode())
        self.write_record(record)  # Last, as it is what makes the folder a run.

    def write_record(self, record: Record) -> None:
        self._write("run.json", record.model_dump_json(indent=2).encode())

    def read_record(self) -> Record:
        if not self.holds_run():
            raise CounterfoilError(f"{self.path} is not a run: it has no run.json")
        with self.reading("run.json") as path:
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise CounterfoilError(
                    f"{self.path} has run format {fields['format']}, and this counterfoil reads "
                    f"up to {FORMAT}. Upgrade counterfoil"
                )
            return Record.model_validate(fields)

    def read_tokeniser(self) -> Tokeniser:
        with self.reading("tokeniser.json") as path:
            return Tokeniser.from_json(path.read_text("utf-8"))

    def read_splits(self, record: Record) -> Splits:
        sides = []
        for side in _SIDES:
            with self.reading(f"{side}.jsonl") as path:
                content = path.read_bytes()
                if sha256(content).hexdigest() != record.digests[side]:
                    raise ValueError("it has changed since training began")
                rows = json.loads(b"[%b]" % b",".join(content.splitlines()))
                columns = rows[0].get("labels", {}) if rows else {}
                labels = {name: [row["labels"][name] for row in rows] for name in columns}
                sides.append(Corpus([row["text"] for row in rows], labels))
        return Splits(*sides)

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        self._write_tensors("checkpoint.safetensors", checkpoint.tensors, checkpoint.position)

    def read_checkpoint(self) -> Checkpoint | None:
        if not (self.path / "checkpoint.safetensors").exists():
            return None
        with self.reading("checkpoint.safetensors") as path:
            tensors, note = _read_tensors(path)
            return Checkpoint(Position.model_validate_json(note), tensors)

    def write_weights(self, weights: Mapping[str, Tensor], provenance: Provenance) -> None:
        self._write_tensors("weights.safetensors", weights, provenance)

    def read_weights(self) -> tuple[dict[str, Tensor], Provenance]:
        if not (self.path / "weights.safetensors").exists() and not self.read_summary():
            raise CounterfoilError(f"{self.path} has no weights yet. Train it with --resume")
        with self.reading("weights.safetensors") as path:
            tensors, note = _read_tensors(path)
            return tensors, Provenance.model_validate_json(note)

    def write_metrics(self, position: Position) -> None:
        lines = (json.dumps(record) + "\n" for record in position.history)
        self._write("metrics.jsonl", "".join(lines).encode())

    def read_metrics(self) -> list[dict[str, int | float | str]]:
        if not (self.path / "metrics.jsonl").exists():
            return []
        with self.reading("metrics.jsonl") as path:
            return list(map(json.loads, path.read_bytes().splitlines()))

    def write_summary(self, summary: Summary | None) -> None:
        """A run is finished for as long as it has a summary."""
        if summary is None:
            (self.path / "summary.json").unlink(missing_ok=True)
        else:
            self._write("summary.json", summary.model_dump_json(indent=2).encode())

    def read_summary(self) -> Summary | None:
        if not (self.path / "summary.json").exists():
            return None
        with self.reading("summary.json") as path:
            return Summary.model_validate_json(path.read_bytes())

    def copy_model(self, target: Path) -> None:
        """Copy a finished run without its texts and its training state."""
        target.mkdir()
        for name in ("run.json", "tokeniser.json", "weights.safetensors", "summary.json"):
            with self.reading(name) as path:
                content = path.read_bytes()
            (target / name).write_bytes(content)

    @contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        """Turn whatever a damaged file makes a library raise into one message."""
        path = self.path / name
        if path.resolve().parent != self.path.resolve():
            raise CounterfoilError(f"{path} links to a file outside the run, so it was not read")
        try:
            yield path
        except CounterfoilError:
            raise
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise CounterfoilError(
                f"{path} is damaged or is not counterfoil's ({reason}). Restore it, or train again"
            ) from error

    def _write_tensors(self, name: str, tensors: Mapping[str, Tensor], note: BaseModel) -> None:
        # safetensors refuses tensors that share storage, as cuDNN's packed weights do.
        copies = {key: tensor.to("cpu", copy=True).contiguous() for key, tensor in tensors.items()}
        self._write(name, safetensors.torch.save(copies, {"note": note.model_dump_json()}))

    def _write(self, name: str, content: bytes) -> None:
        partial = self.path / f"{name}.partial"
        try:
            partial.unlink(missing_ok=True)
            with partial.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path / name)
        except OSError as error:
            partial.unlink(missing_ok=True)
            raise CounterfoilError(
                f"{self.path / name} could not be written ({error.strerror}). What was saved "
                "before is untouched: put that right, and go on with --resume"
            ) from error


def digests(splits: Splits) -> dict[str, str]:
    return {side: sha256(_serialise(getattr(splits, side))).hexdigest() for side in _SIDES}


def _serialise(corpus: Corpus) -> bytes:
    """A corpus as JSON Lines."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    rows: list[dict[str, object]] = [{"text": text} for text in corpus.texts]
    if corpus.labels:
        for row, *values in zip(rows, *corpus.labels.values(), strict=True):
            row["labels"] = dict(zip(corpus.labels, values, strict=True))
    return "".join(encode(row) + "\n" for row in rows).encode()


def _read_tensors(path: Path) -> tuple[dict[str, Tensor], str]:
    with safetensors.safe_open(path, "pt") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names}, file.metadata()["note"]
