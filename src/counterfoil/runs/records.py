"""What a run's JSON files say. `docs/run-format.md` describes them."""

from typing import Any

from pydantic import BaseModel, Field

from counterfoil.training.schedule import Budget
from counterfoil.version import __version__

FORMAT = 1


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
    longest: int = Field(ge=1, le=100_000)  # The most tokens that a sample may have.
    read_texts: int
    skipped_rows: int
    cut_texts: int
    texts_with_unknowns: int
    digests: dict[str, str]  # Of each file that holds texts or their tokens.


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
    critic_scale: tuple[float, float] | None = None  # Its zero and its unit, on real text.

    def rows(self) -> list[tuple[str, str]]:
        """For a person."""
        splits = ", ".join(f"{count:,} {side}" for side, count in self.splits.items())
        nll, bits = self.test_nll_per_token, self.test_bits_per_character
        rows = [
            ("method", self.method),
            ("texts", f"{self.sentences:,} ({splits})"),
            ("texts cut at max_tokens", f"{self.cut_texts:,}"),
            ("vocabulary", f"{self.vocabulary:,}"),
            ("parameters", f"{self.parameters:,}"),
            ("seconds", f"{self.seconds:.1f}"),
            ("weights kept", self.weights.describe()),
        ]
        if self.test_overlap:
            rows.append(("test texts left out", f"{self.test_overlap:,}, as training texts too"))
        if nll is None or bits is None:
            held_out = self.splits["test"] > self.test_overlap
            reason = "the method has none" if held_out else "no text could be held out"
            return [*rows, ("test likelihood", f"skipped: {reason}")]
        return [*rows, ("test loss", f"{nll:.3f} nats a token, {bits:.3f} bits a character")]
