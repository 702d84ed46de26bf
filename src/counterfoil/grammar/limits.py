"""The most that is parsed or sampled. Anything larger is refused, never cut."""

from counterfoil.errors import CounterfoilError

MOST_NONTERMINALS = 2_000
MOST_SYMBOLS = 500_000  # In all the right-hand sides together.
MOST_WORDS = 500  # In a sentence that is checked, or sampled at an exact length.
MOST_CHART_ENTRIES = 2**27  # For one sentence, so a large grammar allows fewer words.
MOST_MEAN_NODES = 10_000  # In the mean derivation, when sampling at any length.
MOST_NODES = 2**25  # In the derivations that are drawn together.


def check_size(count: int, most: int, unit: str) -> None:
    """Refuse a grammar that has more of `unit` than the limit."""
    if count > most:
        raise CounterfoilError(
            f"the grammar has {count:,} {unit}, over the limit of {most:,}. Use a smaller one."
        )
