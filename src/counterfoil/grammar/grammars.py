"""The public face of a context-free grammar."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, pairwise
from math import inf, isfinite
from pathlib import Path
from typing import Self

import numpy as np

from counterfoil.errors import CounterfoilError
from counterfoil.grammar import analysis
from counterfoil.grammar.audits import Audit
from counterfoil.grammar.binary import Binary
from counterfoil.grammar.inside import inside
from counterfoil.grammar.limits import MOST_MEAN_NODES
from counterfoil.grammar.notation import Written, read_rules, write_rules
from counterfoil.grammar.rules import ROOT, UNKNOWN, Floats, Mask, Table, composed
from counterfoil.grammar.sampling import AnyLength, ExactLength
from counterfoil.grammar.sources import lines_of
from counterfoil.grammar.trees import induce_rules

_NODES_AT_ONCE = 2**20
_LENGTHS_AUDITED = 30


class Grammar:
    """A probabilistic context-free grammar. A sentence is words with spaces between them."""

    def __init__(self, written: Written) -> None:
        self._written = written
        self._table = table = Table(written.rules, written.start)
        weights = np.array([rule.weight for rule in written.rules])
        self._reachable = analysis.reachable(table, weights > 0)
        self._productive = np.isfinite(analysis.heights(table, weights > 0))
        self._useful = analysis.reachable(table, self._reachable & self._productive)
        self._probabilities = weights * self._useful
        if not written.weighted:
            self._probabilities = analysis.ending_weights(table, self._useful)
        self._binary = Binary(table, self._probabilities)
        used = np.unique(table.right[self._useful[table.owners]]).tolist()
        first = table.first_word
        self._numbers = {table.words[symbol - first]: symbol for symbol in used if symbol >= first}

    @classmethod
    def read(cls, path: str | os.PathLike[str], *, encoding: str | None = None) -> Self:
        """Read a file in Eisner's `.gr` notation, or NLTK's for a CFG or PCFG."""
        with lines_of(Path(path), encoding, "bytes of grammar") as lines:
            return cls(read_rules(lines))

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read what such a file would hold."""
        return cls(read_rules(text.split("\n")))

    @classmethod
    def induce(
        cls, trees: str | Path, vocabulary: int | None = None, *, encoding: str | None = None
    ) -> Self:
        """Count the rules of bracketed trees. Words past the commonest `vocabulary` are `<unk>`."""
        return cls(Written(induce_rules(Path(trees), vocabulary, encoding), ROOT, weighted=True))

    def to_text(self) -> str:
        """The grammar in NLTK's notation, which reads back with the same probabilities."""
        return "".join(f"{line}\n" for line in write_rules(self._written))

    @property
    def vocabulary(self) -> list[str]:
        """The words that some sentence holds."""
        return list(self._numbers)

    @property
    def most_words(self) -> int:
        """The longest sentence that can be checked, or asked for by its length."""
        return self._binary.most_words

    def audit(self) -> Audit:
        """Count the rules and words that matter, and work out the lengths of sentences."""
        table, rules = self._table, self._written.rules
        lexical = np.minimum.reduceat(table.right, table.starts) >= table.first_word
        lines = np.array([rule.line for rule in rules])
        shortest, longest = (
            analysis.length_bound(table, self._useful, longest=end) for end in (False, True)
        )
        lengths = ExactLength(self._binary, min(_LENGTHS_AUDITED, self.most_words))
        shares = np.exp(lengths.log_probabilities).tolist()
        _, mean = self._means
        return Audit(
            start=self._written.start,
            weighted=self._written.weighted,
            rules=len(rules),
            reachable_rules=int(self._reachable.sum()),
            structural_rules=int((self._reachable & ~lexical).sum()),
            lexical_rules=int((self._reachable & lexical).sum()),
            unreachable_rules=int((~self._reachable).sum()),
            unproductive_rules=int((~self._productive).sum()),
            unreachable_lines=np.unique(lines[~self._reachable]).tolist(),
            unproductive_lines=np.unique(lines[~self._productive]).tolist(),
            undefined_symbols=sorted(set(table.names) - {rule.left for rule in rules}),
            written_vocabulary=len(table.words),
            vocabulary=len(self._numbers),
            shortest=int(shortest) if isfinite(shortest) else None,
            longest=int(longest) if isfinite(longest) else None,
            mean_length=mean if isfinite(mean) else None,
            length_probabilities={words: share for words, share in enumerate(shares) if share},
            terminates=isfinite(mean),
        )

    def sample(self, count: int, length: int | None = None, seed: int | None = None) -> list[str]:
        """Draw sentences by their probability: from all, or from those of `length` words."""
        return list(chain.from_iterable(self.stream(count, length, seed)))

    def stream(
        self, count: int, length: int | None = None, seed: int | None = None
    ) -> Iterator[list[str]]:
        """`sample`, a batch at a time."""
        if count < 0:
            raise CounterfoilError(f"{count} sentences cannot be drawn. Ask for 0 or more.")
        if not self._useful.any():
            raise CounterfoilError(
                f"the grammar never terminates: no derivation from {self._written.start} ends in "
                f"words, as with the rule on line {self._dead_end()}. Add a rule that does."
            )
        sampler = self._any_length() if length is None else self._exact_length(length)
        batch = int(_NODES_AT_ONCE / (length or self._means[0]))
        random = np.random.default_rng(seed)
        spellings = np.array([*self._table.names, *self._table.words], object)
        for start in range(0, count, batch):
            numbers, lengths = sampler.draw(min(batch, count - start), random)
            words = spellings[numbers].tolist()
            ends = [0, *np.cumsum(lengths).tolist()]
            yield [" ".join(words[first:last]) for first, last in pairwise(ends)]

    def log_probabilities(self, texts: Iterable[str]) -> Floats:
        """The natural logarithm of each text's probability, over all parses: -inf without any.

        If the grammar has the word `<unk>`, that stands for every word that it lacks.
        """
        if isinstance(texts, str):
            raise CounterfoilError("texts must be a list of sentences. Put one in brackets.")
        texts = list(texts)
        unknown = self._numbers.get(UNKNOWN, -1)
        by_length: dict[int, dict[str, list[int]]] = defaultdict(dict)
        for text in dict.fromkeys(texts):
            words = [self._numbers.get(word, unknown) for word in composed(text).split()]
            if words and -1 not in words:
                if len(words) > self.most_words:
                    raise CounterfoilError(
                        f"line {texts.index(text) + 1} has {len(words):,} words, over this "
                        f"grammar's limit of {self.most_words}. Put one sentence on each line."
                    )
                by_length[len(words)][text] = words
        found: dict[str, float] = {}
        for group in by_length.values():
            scores = inside(self._binary, np.array(list(group.values())))
            found.update(zip(group, scores.tolist(), strict=True))
        return np.array([found.get(text, -inf) for text in texts])

    def accepts(self, texts: Iterable[str]) -> Mask:
        """Whether each text has a parse."""
        return np.isfinite(self.log_probabilities(texts))

    def _dead_end(self) -> int | None:
        """The line of the last rule that can be chosen and then never finished."""
        stuck = np.flatnonzero(self._reachable & ~self._productive)
        return self._written.rules[stuck[-1]].line if len(stuck) else None

    @cached_property
    def _means(self) -> tuple[float, float]:
        """The mean nodes and words of a derivation."""
        if not self._useful.any() or (self._written.weighted and self._dead_end()):
            return inf, inf
        return analysis.means(self._table, self._probabilities)

    def _any_length(self) -> AnyLength:
        nodes, _ = self._means
        if nodes <= MOST_MEAN_NODES:
            return AnyLength(self._table, self._probabilities)
        remedy = "Give recursive rules less weight"
        if isfinite(nodes):
            fault = f"has {nodes:,.0f} nodes in its mean derivation, over {MOST_MEAN_NODES:,}"
        elif self._written.weighted and (line := self._dead_end()):
            fault = f"never terminates once it uses the rule on line {line}"
            remedy = "Give each symbol there a way to end in words"
        else:
            fault = "never terminates on average: its expected length is not finite"
        raise CounterfoilError(f"the grammar {fault}. {remedy}, or pass --length.")

    def _exact_length(self, length: int) -> ExactLength:
        if not 1 <= length <= self.most_words:
            raise CounterfoilError(
                f"--length {length} is outside this grammar's limits. Use 1 to {self.most_words}."
            )
        sampler = ExactLength(self._binary, length)
        if sampler.log_probabilities[length] == -inf:
            raise CounterfoilError(
                f"the grammar has no sentence of length {length}. Choose a --length that "
                "`counterfoil grammar audit` lists."
            )
        return sampler
