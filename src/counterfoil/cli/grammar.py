"""`counterfoil grammar`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from counterfoil.cli.options import AsJson, Encoding, OptionalSeed
from counterfoil.cli.screen import print_json, print_lines, print_table, print_texts, say
from counterfoil.errors import CounterfoilError

if TYPE_CHECKING:
    from counterfoil.grammar.audits import Audit
    from counterfoil.grammar.grammars import Grammar

app = Typer(no_args_is_help=True, help="Audit, sample, parse with or induce a grammar.")

GrammarFile = Annotated[
    Path, Argument(metavar="GRAMMAR", help="A file in Eisner's .gr or NLTK's CFG or PCFG notation.")
]
_RANGES_SHOWN = 6
_LENGTHS_SHOWN = 6


@app.command()
def audit(grammar: GrammarFile, encoding: Encoding = None, as_json: AsJson = False) -> None:
    """Count the rules and words that can be used, and give the lengths of sentences."""
    found = _read(grammar, encoding).audit()
    if as_json:
        print_json(asdict(found))
    else:
        print_table(_rows(found))


@app.command()
def sample(
    grammar: GrammarFile,
    count: Annotated[int, Option("-n", "--count", min=0, help="How many sentences.")] = 10,
    length: Annotated[int | None, Option(help="Only sentences of this many words.")] = None,
    seed: OptionalSeed = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Draw sentences by their probability, one a line."""
    print_texts("samples", _read(grammar, encoding).stream(count, length, seed), as_json)


@app.command()
def check(
    grammar: GrammarFile,
    file: Annotated[
        Path, Argument(metavar="FILE", help="One sentence a line, or - for standard input.")
    ] = Path("-"),
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """For each line print 1 or 0, a tab, and its log-probability if it parses."""
    from counterfoil.grammar.rules import composed
    from counterfoil.grammar.sources import lines_of

    if grammar == file == Path("-"):
        raise CounterfoilError("the grammar is on standard input. Name a FILE of sentences.")
    parser = _read(grammar, encoding)
    with lines_of(file, encoding) as lines:
        scores = [s if isfinite(s) else None for s in parser.log_probabilities(lines).tolist()]
    accepted = [score is not None for score in scores]
    if as_json:
        print_json({"accepted": accepted, "log_probabilities": scores})
    else:
        print_lines("0\t" if score is None else f"1\t{score:.6f}" for score in scores)
    known = set(parser.vocabulary)
    strange = sum(not known.issuperset(composed(line).split()) for line in lines)
    say(f"{sum(accepted):,} of {len(lines):,} lines parse; {strange:,} hold an unknown word.")


@app.command()
def induce(
    trees: Annotated[Path, Argument(metavar="TREES", help="A file or folder of bracketed trees.")],
    vocabulary: Annotated[
        int | None, Option(min=1, help="Keep this many words, and make the rarer ones <unk>.")
    ] = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Print the PCFG of a treebank, in NLTK's notation."""
    from counterfoil.grammar.grammars import Grammar

    text = Grammar.induce(trees, vocabulary, encoding=encoding).to_text()
    if as_json:
        print_json({"grammar": text})
    else:
        print_lines(text.splitlines())


def _read(path: Path, encoding: str | None) -> "Grammar":
    from counterfoil.grammar.grammars import Grammar

    return Grammar.read(path, encoding=encoding)


def _rows(found: "Audit") -> Iterator[tuple[str, str]]:
    yield "Rules", f"{found.rules:,}{'' if found.weighted else ', with no weights given'}"
    kinds = f"{found.structural_rules:,} structural, {found.lexical_rules:,} lexical"
    yield "Reachable", f"{found.reachable_rules:,} from {found.start}: {kinds}"
    yield "Unreachable", f"{found.unreachable_rules:,}{_where(found.unreachable_lines)}"
    yield "Unproductive", f"{found.unproductive_rules:,}{_where(found.unproductive_lines)}"
    if found.undefined_symbols:
        yield "Undefined", f"{', '.join(found.undefined_symbols)} (a word needs quotes)"
    yield "Vocabulary", f"{found.vocabulary:,} words in use, of {found.written_vocabulary:,}"
    if found.shortest is None:
        yield "Lengths", "none: no derivation ends"
        return
    longest = "up" if found.longest is None else f"to {found.longest:,}"
    mean = f"{found.mean_length:,.2f} on average" if found.terminates else "with no finite mean"
    yield "Lengths", f"from {found.shortest:,} words {longest}, {mean}"
    if likeliest := Counter(found.length_probabilities).most_common(_LENGTHS_SHOWN):
        yield "Likeliest", ", ".join(f"{words} ({share:.2%})" for words, share in likeliest)


def _where(lines: list[int]) -> str:
    """Ascending line numbers as ranges: ` (lines 3, 7-9)`."""
    every = set(lines)
    firsts = [line for line in lines if line - 1 not in every]
    lasts = [line for line in lines if line + 1 not in every]
    ranges = [f"{a}-{b}" if a < b else f"{a}" for a, b in zip(firsts, lasts, strict=True)]
    more = ", ..." if len(ranges) > _RANGES_SHOWN else ""
    noun = "lines" if len(lines) > 1 else "line"
    return f" ({noun} {', '.join(ranges[:_RANGES_SHOWN])}{more})" if lines else ""
