"""The most that is read. Anything larger is refused, never cut."""

from counterfoil.errors import CounterfoilError

MOST = {
    "bytes": 2**30,  # A file, once decompressed.
    "bytes of plain text": 2**32,  # The same, for a file that is never held whole.
    "bytes of grammar": 2**24,
    "lines": 20_000_000,
    "cells": 100_000_000,
    "characters": 100_000,  # A text, once cut into sentences.
    "labels": 1_000,  # Different values in a label column.
}


def check_limit(count: int, unit: str, what: str, remedy: str = "Use a part of it") -> None:
    """Refuse `what` if it holds more of `unit` than the limit."""
    if count > MOST[unit]:
        raise CounterfoilError(f"{what} is over the limit of {MOST[unit]:,} {unit}. {remedy}.")


def check_length(text: str) -> None:
    what = f"the text that starts {text[:40]!r}"
    check_limit(len(text), "characters", what, "Cut it up, or pass --split-sentences")
