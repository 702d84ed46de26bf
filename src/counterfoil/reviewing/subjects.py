"""What is under review."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from counterfoil.corpus.reading import Source
from counterfoil.corpus.texts import Corpus
from counterfoil.errors import CounterfoilError


@dataclass(frozen=True, eq=False)
class Subject:
    """One generator's samples, under the name that the report gives them."""

    name: str
    samples: Sequence[str]


def read_subjects(
    sources: Sequence[Subject | Source], read: Callable[[Source], Corpus]
) -> list[Subject]:
    """A subject for each source, each under a name of its own."""
    if not sources:
        raise CounterfoilError("There is nothing to review. Name a file of samples.")
    subjects: list[Subject] = []
    taken: Counter[str] = Counter()
    for source, name in zip(sources, _names(sources), strict=True):
        subject = source if isinstance(source, Subject) else Subject(name, read(source).texts)
        if not len(subject.samples):
            raise CounterfoilError(f"{name} holds no samples. Give it one sample a line.")
        taken[name] += 1
        subjects.append(
            replace(subject, name=f"{name} ({taken[name]})" if taken[name] > 1 else name)
        )
    return subjects


def _names(sources: Sequence[Subject | Source]) -> list[str]:
    """Files go by their own names, or by their whole paths where two names are the same."""
    paths = {Path(source) for source in sources if isinstance(source, str | os.PathLike)}
    uses = Counter(path.name for path in paths)

    def name(source: Subject | Source) -> str:
        if isinstance(source, str | os.PathLike):
            short = Path(source).name
            return short if short not in ("", "-") and uses[short] == 1 else os.fspath(source)
        return source.name if isinstance(source, Subject) else "samples"

    return [name(source) for source in sources]
