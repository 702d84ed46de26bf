"""Grammar files: Eisner's `.gr`, and NLTK's CFG and PCFG."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from counterfoil.corpus.limits import MOST
from counterfoil.errors import CounterfoilError
from counterfoil.grammar.limits import check_size
from counterfoil.grammar.rules import ROOT, Rule, Word, composed, normalised, totals

_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = r"[\w/](?:(?!->)[\w/^<>-])*"
_WEIGHT = re.compile(_NUMBER)
_HEAD = re.compile(rf"({_NAME})\s*->")
_PIECE = re.compile(
    rf"""(?P<name>{_NAME}) | (?P<quoted>"[^"]*"|'[^']*') | \\(?P<escaped>\S+) | (?P<bar>\|)
    | \[\s*(?P<probability>{_NUMBER})\s*\] | (?P<comment>\#.*) | (?P<stray>\S+)""",
    re.VERBOSE,
)
_TOLERANCE = 0.01  # NLTK's, for the sum of a nonterminal's probabilities.
_HEAVIEST = 1e300  # Sums of weights must stay finite.


class Written(NamedTuple):
    """What a file says. Without probabilities, every rule has the weight 1."""

    rules: list[Rule]
    start: str
    weighted: bool


def read_rules(lines: Sequence[str]) -> Written:
    """Read either notation. The first rule says which, so a file may have any name."""
    check_size(sum(map(len, lines)), MOST["bytes of grammar"], "characters")
    stripped = enumerate((composed(line).strip() for line in lines), 1)
    numbered = [(number, line) for number, line in stripped if line and line[0] != "#"]
    if not numbered:
        raise CounterfoilError("there are no rules. Write one a line, such as S -> NP VP.")
    first = numbered[0][1]
    arrows = first.startswith("%") or re.match(r"\S+\s*->", first)
    written = _nltk(numbered) if arrows else _eisner(numbered)
    if all(rule.left != written.start for rule in written.rules):
        raise CounterfoilError(f"no rule rewrites the start symbol, {written.start}. Add one.")
    return written


def _broken(line: int, message: str) -> CounterfoilError:
    return CounterfoilError(f"line {line} {message}")


def _eisner(lines: list[tuple[int, str]]) -> Written:
    rows = [(n, (re.split(r"\s#", line)[0] if "#" in line else line).split()) for n, line in lines]
    for number, fields in rows:
        if len(fields) < 3 or "->" in fields[1:3]:
            raise _broken(
                number,
                "is not a rule. Write a weight, a symbol and at least one symbol that replaces "
                "it (1 S NP VP), or use NLTK's notation throughout (S -> NP VP).",
            )
        if not _WEIGHT.fullmatch(fields[0]) or float(fields[0]) > _HEAVIEST:
            raise _broken(
                number,
                f"starts with {fields[0][:40]!r}, not a weight. Write a number from 0 to "
                f"{_HEAVIEST}, such as 0.5, or use NLTK's notation throughout (S -> NP VP).",
            )
    names = {fields[1] for _, fields in rows}
    rules = [
        Rule(left, tuple([s if s in names else Word(s) for s in right]), float(weight), number)
        for number, (weight, left, *right) in rows
    ]
    return Written(normalised(rules), ROOT, weighted=True)


def _nltk(lines: list[tuple[int, str]]) -> Written:
    start, found = "", []
    for number, line in _continued(lines):
        if directive := re.fullmatch(rf"%\s*start\s+({_NAME})\s*(?:#.*)?", line):
            start = directive[1]
        elif head := _HEAD.match(line):
            for right, probability in _alternatives(number, line[head.end() :]):
                found.append((head[1], right, probability, number))
        else:
            raise _broken(number, "is not a rule. Write it as S -> NP VP | 'word', or %start S.")
    rules = [Rule(left, right, 1.0 if p is None else p, line) for left, right, p, line in found]
    bare = [line for _, _, probability, line in found if probability is None]
    if 0 < len(bare) < len(rules):
        raise _broken(bare[0], "lacks a probability. Give every rule one, as in [0.5], or none.")
    total = totals(rules) if not bare else {}
    for rule in rules:
        if abs(total.get(rule.left, 1) - 1) > _TOLERANCE + 1e-9:
            raise _broken(
                rule.line,
                f"starts the rules for {rule.left}, whose probabilities sum to "
                f"{total[rule.left]:g}. Make them sum to 1.",
            )
    return Written(rules, start or (rules[0].left if rules else ROOT), weighted=not bare)


def _continued(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Join each line that ends in a backslash to the next, under the first one's number."""
    held: list[str] = []
    first = 0
    for number, line in lines:
        first = first if held else number
        held.append(line.removesuffix("\\"))
        if not line.endswith("\\") or number == lines[-1][0]:
            yield first, " ".join(held)
            held = []


def _alternatives(line: int, text: str) -> Iterator[tuple[tuple[str | Word, ...], float | None]]:
    """Each right-hand side after an arrow, with its probability if it has one."""
    right: list[str | Word] = []
    probability = None
    pieces = [(found.lastgroup, found[found.lastgroup or 0]) for found in _PIECE.finditer(text)]
    for kind, piece in [*pieces, ("bar", "|")]:
        if kind == "bar":
            if not right:
                raise _broken(
                    line,
                    "has an empty right-hand side, which is not supported. Write the rules that "
                    "use this symbol twice, with it and without it.",
                )
            yield tuple(right), probability
            right, probability = [], None
        elif kind == "comment":
            continue
        elif kind == "stray" or probability is not None:
            raise _broken(
                line,
                f"cannot be read from {piece[:40]!r}. Put words in straight quotes, a probability "
                "last, and | between alternatives: S -> NP 'ran' [0.5] | VP [0.5].",
            )
        elif kind == "probability":
            probability = min(float(piece), _HEAVIEST)
        elif kind == "name":
            right.append(piece)
        else:
            right += map(Word, (piece[1:-1] if kind == "quoted" else piece).split())


def write_rules(written: Written) -> Iterator[str]:
    """The lines of a file in NLTK's notation, with every digit of each probability."""
    symbols = (symbol for rule in written.rules for symbol in (rule.left, *rule.right))
    names = _legal_names([s for s in dict.fromkeys(symbols) if isinstance(s, str)])
    yield f"%start {names[written.start]}"
    for left, right, weight, _ in written.rules:
        spelled = " ".join(names[s] if isinstance(s, str) else _quoted(s.text) for s in right)
        probability = f" [{np.format_float_positional(weight, trim='0')}]"
        yield f"{names[left]} -> {spelled}{probability if written.weighted else ''}"


def _quoted(word: str) -> str:
    """NLTK cannot spell a word with both kinds of quote. Here it follows a backslash."""
    if "'" not in word:
        return f"'{word}'"
    return f'"{word}"' if '"' not in word else f"\\{word} "


def _legal_names(names: list[str]) -> dict[str, str]:
    """Distinct names that NLTK reads: `PRP$` becomes `PRP_DOLLAR_SIGN`."""
    legal = {name: name for name in names if re.fullmatch(_NAME, name)}
    for name in names:
        if name not in legal:
            spelled = re.sub(r"\W", lambda mark: f" {unicodedata.name(mark[0], 'MARK')} ", name)
            spelled = "_".join(spelled.split())
            while spelled in legal.values():
                spelled += "_"
            legal[name] = spelled
    return legal
