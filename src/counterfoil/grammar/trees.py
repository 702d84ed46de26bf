"""A PCFG from bracketed trees, by relative frequency (Charniak 1996)."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from counterfoil.corpus.files import files_in
from counterfoil.errors import CounterfoilError
from counterfoil.grammar.rules import ROOT, UNKNOWN, Rule, Word, composed, normalised
from counterfoil.grammar.sources import lines_of

Use = tuple[str, tuple[str | Word, ...]]  # One node of a tree: its label and its children.

_SUFFIXES = (".ptb", ".mrg", ".tree", ".trees", ".txt")
_TOKEN = re.compile(r"[()]|[^\s()]+")
_TRACE = "-NONE-"
_EXAMPLE = "(S (NP (NNS Dogs)) (VP (VBP bark)))"


@dataclass
class _Node:
    line: int
    label: str = ""
    children: list[str | Word] = field(default_factory=list)


def induce_rules(path: Path, vocabulary: int | None, encoding: str | None) -> list[Rule]:
    """The rules of a file or folder of trees. Words past the commonest `vocabulary` are unknown."""
    if vocabulary is not None and vocabulary < 1:
        raise CounterfoilError(f"a vocabulary of {vocabulary} holds no word. Use 1 or more.")
    counts: Counter[Use] = Counter()
    for file in files_in(path, _SUFFIXES)[0] if path.is_dir() else [path]:
        with lines_of(file, encoding) as lines:
            counts.update(_uses(lines))
    if not counts:
        raise CounterfoilError(f"{path}: there are no trees. Write them as {_EXAMPLE}.")
    capped = _capped(counts, vocabulary)
    uses = sorted(capped, key=lambda use: (use[0] != ROOT, use[0], -capped[use]))
    # The lines are those of the written grammar, which opens with its start symbol.
    return normalised([Rule(*use, capped[use], line) for line, use in enumerate(uses, 2)])


def _uses(lines: Sequence[str]) -> Iterator[Use]:
    """Every node that covers a word, with each tree under `ROOT`."""
    path: list[_Node] = []
    previous = ""
    for number, line in enumerate(lines, 1):
        for token in _TOKEN.findall(composed(line)):
            if token == "(":
                path.append(_Node(number))
            elif not path:
                raise CounterfoilError(
                    f"line {number} has {token[:40]!r} outside any tree. Check the brackets "
                    f"before it, and write trees as {_EXAMPLE}."
                )
            elif token == ")":
                yield from _close(path, bare=previous != ")")
            elif previous == "(":
                path[-1].label = token
            else:
                path[-1].children.append(Word(token))
            previous = token
    if path:
        raise CounterfoilError(f"line {path[0].line} opens a tree that never closes. Add a ).")


def _close(path: list[_Node], *, bare: bool) -> Iterator[Use]:
    """End the innermost node. A bare one has not just lost a child that was a trace."""
    node = path.pop()
    if (bare and not node.children) or (path and not node.label):
        raise CounterfoilError(
            f"line {node.line} has a bracket without a label or without a word. Check the "
            "brackets before it, and write a bracket that is a word as -LRB- or -RRB-."
        )
    if node.children and node.label != _TRACE:
        label = node.label or ROOT
        yield label, tuple(node.children)
        if path:
            path[-1].children.append(label)
        elif label != ROOT:
            yield ROOT, (label,)


def _capped(counts: Counter[Use], vocabulary: int | None) -> Counter[Use]:
    words: Counter[Word] = Counter()
    for (_, right), count in counts.items():
        for symbol in right:
            if isinstance(symbol, Word) and symbol.text != UNKNOWN:
                words[symbol] += count
    kept = dict(words.most_common(vocabulary))
    capped: Counter[Use] = Counter()
    for (left, right), count in counts.items():
        known = (s if isinstance(s, str) or s in kept else Word(UNKNOWN) for s in right)
        capped[left, tuple(known)] += count
    return capped
