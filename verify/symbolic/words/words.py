"""Matrices of any size as polynomials in letters that do not commute, modulo known relations.

A vector is a matrix with one column. Coefficients are rational functions of scalars, among them the
traces of words. Every step replaces a matrix by an equal one, so stopping early only loses equalities.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from heapq import heappop, heappush
from typing import TypeAlias

from verify.language.errors import TooCostly
from verify.language.shapes import ShapeError, same_size
from verify.language.tree import Expr, num
from verify.symbolic.scalars.field import Algebra, Key, Ratio
from verify.symbolic.scalars.signs import Sign

Word: TypeAlias = tuple[int, ...]
Terms: TypeAlias = dict[Word, Ratio]

MAX_WORK = 150_000
MAX_LENGTH = 40
MAX_OVERLAP = 9
MAX_RULES = 120
COMPLETION_WORK = 5000


@dataclass(frozen=True)
class Letter:
    """Rewriting removes heavy letters first."""

    rows: Expr
    columns: Expr
    transpose: int
    weight: int


@dataclass(slots=True)
class Matrix:
    """A sum of words with coefficients. The empty word is the identity."""

    rows: Expr
    columns: Expr
    terms: Terms
    version: int = field(default=-1, compare=False)  # of the rules, if it has been reduced by them

    def __add__(self, other: Matrix) -> Matrix:
        if self.shape != other.shape:
            raise ShapeError("the shapes differ")
        return self.like(collected([*self.terms.items(), *other.terms.items()]))

    def __neg__(self) -> Matrix:
        return self.like({w: -c for w, c in self.terms.items()})

    def __sub__(self, other: Matrix) -> Matrix:
        return self + -other

    def scaled(self, factor: Ratio) -> Matrix:
        return self.like(collected((w, c * factor) for w, c in self.terms.items()))

    def like(self, terms: Terms) -> Matrix:
        return Matrix(self.rows, self.columns, terms)

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.rows, self.columns

    @property
    def square(self) -> bool:
        return self.rows is self.columns

    @property
    def word(self) -> Word | None:
        """The only word, if there is just one."""
        return next(iter(self.terms)) if len(self.terms) == 1 else None

    @property
    def key(self) -> Hashable:
        return self.shape, frozenset((w, Key([c.top, c.bottom])) for w, c in self.terms.items())


def collected(terms: Iterable[tuple[Word, Ratio]]) -> Terms:
    found: Terms = {}
    for word, c in terms:
        found[word] = found[word] + c if word in found else c
    return {word: c for word, c in found.items() if not c.top.is_zero()}


@cache
def _spans(length: int) -> list[tuple[int, int]]:
    """The places of the parts of a word, the shortest first."""
    return [(i, i + k) for k in range(1, length + 1) for i in range(length - k + 1)]


class Words:
    """Letters, and rules that rewrite a word to earlier ones. A subclass knows about the scalars."""

    def __init__(self) -> None:
        self.algebra = Algebra()
        self.zero, self.one = self.algebra.number(0), self.algebra.number(1)
        self.letters: list[Letter] = []
        self.traces: dict[Word, Ratio] = {}
        self.unsolved: list[Matrix] = []
        self.work = 0
        self.version = 0
        self._sizes, self._vectors = [num(1)], False
        self._rules: dict[Word, Terms] = {}
        self._overlaps: list[tuple[int, Word, Word, Word]] = []
        self._normal: dict[Word, Terms] = {}
        self._traced: dict[Word, Ratio] = {}

    def sign(self, x: Ratio) -> Sign:
        raise NotImplementedError

    def unknown(self) -> Ratio:
        """A new scalar."""
        raise NotImplementedError

    def value(self, e: Expr) -> Ratio:
        raise NotImplementedError

    def vanishes(self, x: Ratio) -> None:
        """Record that a scalar is zero."""
        raise NotImplementedError

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise TooCostly("the limit on rewriting matrices")

    def size(self, e: Expr) -> Expr:
        """One fixed way to write a size."""
        for known in self._sizes:
            if same_size(known, e):
                return known
        self._sizes.append(e)
        return e

    def letter(self, rows: Expr, columns: Expr, weight: int, *, symmetric: bool = False) -> Matrix:
        index, self._vectors = len(self.letters), self._vectors or num(1) in (rows, columns)
        self.letters.append(Letter(rows, columns, index + (not symmetric), weight))
        if not symmetric:
            self.letters.append(Letter(columns, rows, index, weight))
        return self.spelled((index,))

    def eye(self, size: Expr) -> Matrix:
        return Matrix(size, size, {(): self.one})

    def spelled(self, word: Word) -> Matrix:
        return Matrix(self.letters[word[0]].rows, self.letters[word[-1]].columns, {word: self.one})

    def order(self, word: Word) -> tuple[int, int, Word]:
        return sum(self.letters[x].weight for x in word), len(word), word

    def lighter(self, a: Matrix, b: Matrix) -> bool:
        return sorted(map(self.order, a.terms), reverse=True) < sorted(map(self.order, b.terms), reverse=True)

    def flipped(self, word: Word) -> Word:
        return tuple(self.letters[x].transpose for x in reversed(word))

    def transpose(self, a: Matrix) -> Matrix:
        return self.reduced(Matrix(a.columns, a.rows, {self.flipped(w): c for w, c in a.terms.items()}))

    def times(self, *factors: Matrix) -> Matrix:
        def product(a: Matrix, b: Matrix) -> Matrix:
            if a.columns is not b.rows:
                raise ShapeError("the shapes do not fit")
            self.spend(1 + len(a.terms) * len(b.terms))
            terms = collected([(u + v, c * d) for u, c in a.terms.items() for v, d in b.terms.items()])
            return self.reduced(Matrix(a.rows, b.columns, terms))

        return reduce(product, factors[1:], self.reduced(factors[0]))

    def equal(self, a: Matrix, b: Matrix) -> bool:
        return a.shape == b.shape and self.reduced(a).terms == self.reduced(b).terms

    def reduced(self, a: Matrix) -> Matrix:
        """Rewritten as far as possible, with each inner product taken out as a scalar."""
        if a.version == self.version:
            return a
        rewritten = self._rewritten(a.terms.items()) if self._rules else a.terms
        if not self._vectors:
            return Matrix(a.rows, a.columns, rewritten, self.version)
        terms: list[tuple[Word, Ratio]] = []
        for word, c in rewritten.items():
            joints = self._joints(word)
            if len(joints) < 2:
                terms.append((word, c))
                continue
            i, j = joints[:2]
            rest = a.like({word[:i] + word[j:]: c * self._trace(word[i:j])})
            terms += self.reduced(rest).terms.items()
        return Matrix(a.rows, a.columns, collected(terms), self.version)

    def _joints(self, word: Word) -> list[int]:
        """The places in a word, its ends included, where the size is 1."""
        one = self._sizes[0]
        inner = [i for i, x in enumerate(word) if self.letters[x].rows is one]
        return [*inner, len(word)] if inner and self.letters[word[-1]].columns is one else inner

    def _rewritten(self, terms: Collection[tuple[Word, Ratio]]) -> Terms:
        if len(terms) == 1 and (only := next(iter(terms)))[1] == self.one:
            return self._rewrite(only[0])
        return collected(
            [(v, c if d is self.one else c * d) for word, c in terms for v, d in self._rewrite(word).items()]
        )

    def _rewrite(self, word: Word) -> Terms:
        if word not in self._normal:
            if len(word) > MAX_LENGTH:
                raise TooCostly("the limit on the length of a product")
            found = {word: self.one}
            for i, j in _spans(len(word)):
                if (rule := self._rules.get(word[i:j])) is not None:
                    found = self._rewritten([(word[:i] + v + word[j:], c) for v, c in rule.items()])
                    break
            self.spend(1 + len(found))
            self._normal[word] = found
        return self._normal[word]

    def relate(self, *zeros: Matrix) -> None:
        """Record that some matrices are zero, and draw consequences by Knuth and Bendix's completion."""
        for a in zeros:
            self._orient(a)
            self._orient(self.transpose(a))
        end = self.work + COMPLETION_WORK
        while self._overlaps and self.work < end and len(self._rules) < MAX_RULES:
            _, word, left, right = heappop(self._overlaps)
            if left in self._rules and right in self._rules:
                first = self._rewritten([(v + word[len(left) :], c) for v, c in self._rules[left].items()])
                second = self._rewritten(
                    [(word[: -len(right)] + v, c) for v, c in self._rules[right].items()]
                )
                self.spend(2)
                if first != second:
                    self._orient(
                        self.spelled(word).like(first) - self.spelled(word).like(second), derived=True
                    )

    def _orient(self, a: Matrix, *, derived: bool = False) -> None:
        """Solve a = 0 for its last word, if the coefficient of that word is known not to be zero."""
        a = self.reduced(a)
        if not a.terms or (derived and len(a.terms) > 12):
            return
        lead = max(a.terms, key=self.order)
        if not lead:
            self.vanishes(a.terms[lead])
            return
        if 0 in self.sign(a.terms[lead]):
            self.unsolved += [a] * (not derived)
            return
        longer = (w for w in self._rules if len(w) > len(lead) and lead[0] in w and lead[-1] in w)
        stale = [w for w in longer if any(w[i : i + len(lead)] == lead for i in range(len(w)))]
        again = [self.spelled(w) - self.spelled(w).like(self._rules.pop(w)) for w in stale]
        self._rules[lead] = {w: -c / a.terms[lead] for w, c in a.terms.items() if w != lead}
        self._normal, self._traced = {}, {}
        self.version += 1
        pairs = [(lead, w) for w in self._rules if w[0] in lead[1:]]
        for left, right in pairs + [(w, lead) for w in self._rules if w[-1] in lead[:-1] and w != lead]:
            for k in range(max(1, len(left) + len(right) - MAX_OVERLAP), min(len(left), len(right))):
                if left[-k:] == right[:k]:
                    heappush(self._overlaps, (len(word := left + right[k:]), word, left, right))
        for relation in again:
            self._orient(relation)

    def trace(self, *factors: Matrix) -> Ratio:
        a = self.times(*factors)
        if not a.square:
            raise ShapeError("not square")
        return self._trace_of(a.terms, a.rows)

    def _trace_of(self, terms: Terms, size: Expr) -> Ratio:
        return sum((c * (self._trace(w) if w else self.value(size)) for w, c in terms.items()), self.zero)

    def turns(self, word: Word) -> Iterator[Word]:
        """The words that have the same trace by rotation and transposition."""
        return (w[i:] + w[:i] for w in (word, self.flipped(word)) for i in range(len(w)))

    def _trace(self, word: Word) -> Ratio:
        word = min(self.turns(word))
        if word not in self._traced:
            self._traced[word] = self._new_trace(word)
        return self._traced[word]

    def _new_trace(self, word: Word) -> Ratio:
        joints = [i for i in self._joints(word) if i < len(word)]
        if len(joints) > 1:
            i, j = joints[:2]
            return self._trace(word[i:j]) * self._trace(word[j:] + word[:i])
        values: list[Ratio] = []
        for turn in dict.fromkeys(self.turns(word)):
            terms = self._rewrite(turn)
            if all(self.order(min(self.turns(w), default=())) < self.order(word) for w in terms):
                value = self._trace_of(terms, self.letters[turn[0]].rows)
                values += [value] * (value not in values)
        if not values and word not in self.traces:
            self.traces[word] = self.unknown()
        if word in self.traces:
            values.append(self.traces[word])
        for other in values[1:]:
            self.vanishes(other - values[0])
        return values[0]

    def primitive(self, a: Matrix) -> tuple[Ratio, Matrix]:
        """``a`` as a scalar times a matrix whose coefficients are polynomials with no common factor."""
        a = self.reduced(a)
        if not a.terms:
            return self.one, a
        top = reduce(lambda p, q: p.gcd(q), (c.top for c in a.terms.values()))
        bottom = reduce(lambda p, q: p * q / p.gcd(q), (c.bottom for c in a.terms.values()))
        content = Ratio.of(top, bottom)
        lead = (a.terms[max(a.terms, key=self.order)] / content).top.leading_coefficient()
        content = Ratio(content.top * lead, content.bottom)
        return content, a.scaled(self.one / content)
