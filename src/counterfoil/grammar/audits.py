"""What an audit of a grammar finds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Audit:
    """How much of a grammar is real. A length that does not exist or has no bound is `None`."""

    start: str
    weighted: bool  # Whether the file gives weights.
    rules: int
    reachable_rules: int
    structural_rules: int  # Reachable, with a nonterminal on the right.
    lexical_rules: int  # Reachable, with only words on the right.
    unreachable_rules: int
    unproductive_rules: int
    unreachable_lines: list[int]
    unproductive_lines: list[int]
    undefined_symbols: list[str]  # Nonterminals that no rule rewrites.
    written_vocabulary: int
    vocabulary: int  # The words that some sentence holds.
    shortest: int | None
    longest: int | None
    mean_length: float | None
    length_probabilities: dict[int, float]
    terminates: bool
