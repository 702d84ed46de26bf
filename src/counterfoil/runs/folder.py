"""A run's folder on disk. `docs/run-format.md` describes it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import file_digest, sha256
from pathlib import Path

import safetensors.torch
from pydantic import BaseModel
from torch import Tensor

from counterfoil.corpus.batches import Integers, Sequences
from counterfoil.corpus.splits import Splits
from counterfoil.corpus.tokenisers import Tokeniser
from counterfoil.corpus.writing import LEFTOVERS, replacing
from counterfoil.errors import CounterfoilError, lacks_memory
from counterfoil.runs import stored
from counterfoil.runs.records import FORMAT, Provenance, Record, Summary
from counterfoil.runs.stored import LENGTHS, TEXT_FILES, TOKENS, Tokenising
from counterfoil.training.loop import Checkpoint
from counterfoil.training.schedule import Position

_LOCK = "training.lock"
_UNBORN = "unfinished"
"""A file that marks the folder as ours until it has a `run.json`."""
_FIRST_FILES = {_LOCK, _UNBORN, *TEXT_FILES.values(), TOKENS, LENGTHS, "tokeniser.json"}
_SHARED = ("tokeniser.json", "weights.safetensors", "metrics.jsonl", "run.json")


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
        names = {each.name for each in self.path.glob("*") if not each.match(LEFTOVERS)}
        ours = names <= (_FIRST_FILES if _UNBORN in names else {_LOCK})
        if self.path.is_file() or not ours:
            raise CounterfoilError(f"{self.path} is not an empty folder. Choose another --out")

    @contextmanager
    def locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / _LOCK).acquire(timeout=0)
        except Timeout:
            raise CounterfoilError(
                f"another process is training {self.path}. Wait for it, or stop it"
            ) from None
        with held:
            for leftover in self.path.glob(LEFTOVERS):
                leftover.unlink()
            yield

    def write_texts(self, splits: Splits, tokenising: Tokenising) -> dict[str, str]:
        """Begin a run. Gives each file's digest, for the record that then makes the folder one."""
        self._write(_UNBORN, b"")
        self._write("tokeniser.json", tokenising.tokeniser.to_json().encode())
        contents = {name: stored.serialise(getattr(splits, s)) for s, name in TEXT_FILES.items()}
        digests = {name: self._write_parts(name, parts) for name, parts in contents.items()}
        digests[TOKENS] = self._write_parts(TOKENS, tokenising.tokens())
        return digests | {LENGTHS: self._write_parts(LENGTHS, [tokenising.lengths.tobytes()])}

    def write_record(self, record: Record) -> None:
        self._write("run.json", record.model_dump_json(indent=2).encode())
        (self.path / _UNBORN).unlink(missing_ok=True)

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

    def holds_text(self) -> bool:
        return (self.path / TEXT_FILES["train"]).exists()

    def require_text(self) -> None:
        if not self.holds_text():
            raise CounterfoilError(
                f"this needs the training text, which {self.path} lacks, as exported runs do. "
                "Use the run that it was exported from"
            )

    def read_splits(self, record: Record) -> Splits:
        self.require_text()
        sides = {}
        for side, name in TEXT_FILES.items():
            with self._unchanged(name, record) as path:
                sides[side] = stored.parse(path)
        return Splits(**sides)

    def read_tokens(self, record: Record, tokeniser: Tokeniser, labels: Integers) -> Sequences:
        """The training texts', mapped into memory. labels [texts, columns]."""
        with self._unchanged(LENGTHS, record) as lengths, self._unchanged(TOKENS, record) as tokens:
            return stored.mapped(tokens, lengths, tokeniser, labels)

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        self._write_tensors("checkpoint.safetensors", checkpoint.tensors, checkpoint.position)

    def read_checkpoint(self) -> Checkpoint | None:
        if not (self.path / "checkpoint.safetensors").exists():
            if (self.path / "weights.safetensors").exists():
                raise CounterfoilError(
                    f"{self.path} has lost its checkpoint.safetensors, so it can be used but not "
                    "trained further. Restore that, or choose another --out"
                )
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
            if any(each.is_floating_point() and each.sum().isnan() for each in tensors.values()):
                raise ValueError("some weights are not numbers")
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

    def export(self, target: Path, summary: Summary) -> None:
        """Copy the run without its texts, its votes and its training state."""
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise CounterfoilError(f"{target} is not an empty folder. Choose another --out")
        self.read_weights()  # Damage is better found by the sender.
        (copy := Folder(target)).path.mkdir(parents=True, exist_ok=True)
        copy.write_summary(summary)
        for name in _SHARED:  # The record is last, as it is what makes the folder a run.
            with self.reading(name) as path:
                copy._write(name, path.read_bytes())

    @contextmanager
    def _unchanged(self, name: str, record: Record) -> Iterator[Path]:
        with self.reading(name) as path:
            with path.open("rb") as file:
                if file_digest(file, "sha256").hexdigest() != record.digests[name]:
                    raise ValueError("it has changed since training began")
            yield path

    @contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        """Turn whatever a damaged file makes a library raise into one message."""
        path = self.path / name
        if path.resolve().parent != self.path.resolve():
            raise CounterfoilError(f"{path} links to a file outside the run, so it was not read")
        try:
            if path.exists() and not path.is_file():  # Reading a pipe would wait for ever.
                raise ValueError("it is no ordinary file")
            yield path
        except Exception as error:
            if isinstance(error, CounterfoilError | PermissionError) or lacks_memory(error):
                raise
            reason = str(error).strip().partition("\n")[0]
            raise CounterfoilError(
                f"{path} is damaged or is not counterfoil's ({reason}). Restore it, or train again"
            ) from error

    def _write_tensors(self, name: str, tensors: Mapping[str, Tensor], note: BaseModel) -> None:
        # safetensors refuses tensors that share storage, as cuDNN's packed weights do.
        copies = {key: tensor.to("cpu", copy=True).contiguous() for key, tensor in tensors.items()}
        self._write(name, safetensors.torch.save(copies, {"note": note.model_dump_json()}))

    def _write(self, name: str, content: bytes) -> None:
        with replacing(self.path / name) as file:
            file.write(content)

    def _write_parts(self, name: str, parts: Iterable[bytes]) -> str:
        """Gives their digest."""
        digest = sha256()
        with replacing(self.path / name) as file:
            for part in parts:
                file.write(part)
                digest.update(part)
        return digest.hexdigest()


def _read_tensors(path: Path) -> tuple[dict[str, Tensor], str]:
    with safetensors.safe_open(path, "pt") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names}, file.metadata()["note"]
