"""The collapse alarm: it watches the figure `variety` in any validation that has one."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

Record = Mapping[str, int | float | str]

_LEAST_VARIETY = 0.25
_PATIENCE = 3


def is_healthy(record: Record) -> bool:
    return float(record.get("variety", 1)) >= _LEAST_VARIETY


def collapsed_since(records: Sequence[Record]) -> int | None:
    """The round from which every one of a phase's validations has found a collapse."""
    streak = list(takewhile(lambda record: not is_healthy(record), reversed(records)))
    return int(streak[-1]["round"]) if streak else None


def is_hopeless(records: Sequence[Record]) -> bool:
    """Whether to give up. A generator that was never healthy may just be young."""
    return any(map(is_healthy, records)) and not any(map(is_healthy, records[-_PATIENCE:]))
