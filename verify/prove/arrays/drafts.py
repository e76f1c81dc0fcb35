"""A goal's matrices as the judge reads them, with the means to try out facts and to write them down."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, node
from verify.symbolic.scalars.field import Ratio
from verify.symbolic.words.reader import Invariants
from verify.symbolic.words.words import Matrix, Word

# A matrix, or an operator with its operands.
Operand: TypeAlias = "Matrix | tuple[Any, ...]"

_ONE = node("array", 1, value=(1,))


class Unnamed(Exception):
    """No expression in the goal's variables is known for a letter or a scalar."""


@dataclass(frozen=True)
class Square:
    """The three parts of a trace tr(N w M wᵀ), with M and N semidefinite."""

    left: Matrix
    base: Matrix
    right: Matrix


class Draft(Invariants):
    """Also keeps the ``squares`` and the ``products`` that it has met."""

    def __init__(self, goal: Statement) -> None:
        super().__init__(goal)
        self.squares: list[Square] = []
        self.products: list[tuple[Matrix, Matrix]] = []
        self._spare: list[Ratio] = []
        self._zeros: list[Matrix] = []
        self._names: dict[int, Expr] = {}

    def square(self, value: Ratio, left: Matrix, base: Matrix, right: Matrix) -> None:
        self.squares.append(Square(left, base, right))
        super().square(value, left, base, right)

    def _invariant(self, e: Expr) -> Ratio | None:
        if e.op in ("dot", "matmul"):
            self.products.append((self.matrix(e.args[0]), self.matrix(e.args[1])))
        return super()._invariant(e)

    def relate(self, *zeros: Matrix) -> None:
        self._zeros += zeros
        super().relate(*zeros)

    def unknown(self) -> Ratio:
        return self._spare.pop() if self._spare else super().unknown()

    def state(self) -> Hashable:
        return len(self.facts), len(self.seen.norms), len(self.squares), self.version

    def retract(self, traces: dict[Word, Ratio], state: Hashable) -> bool:
        """Free the names of the traces that are not among these, if nothing has been recorded about them."""
        if state != self.state():
            return False
        self._spare += [value for word, value in self.traces.items() if word not in traces]
        self.traces, self._traced = traces, {}
        return True

    # Back to expressions. A vector is written as a matrix with one column.

    def written(self, operand: Operand) -> Expr:
        """An expression that the judge is likely to read as the operand. Raises ``Unnamed``."""
        self._name_letters()
        if isinstance(operand, Matrix):
            return core(self._sum(operand))
        return core(node(operand[0], *map(self.written, operand[1:])))

    def _sum(self, a: Matrix) -> Expr:
        terms = []
        for word, c in a.terms.items():
            if not all(x in self._names for x in word):
                raise Unnamed
            e = reduce(Expr.__matmul__, (self._names[x] for x in word)) if word else node("eye", a.rows)
            terms.append(e if c == self.one else self._coefficient(c) * e)
        return reduce(Expr.__add__, terms) if terms else node("zeros", *a.shape)

    def _coefficient(self, c: Ratio) -> Expr:
        e = self.algebra.expression(c)
        return substitute(e, {name: self._meaning(name) for name in e.free - self.goal.domains.keys()})

    def _meaning(self, name: str) -> Expr:
        value, seen = self.algebra.atom(node("var", value=name)), self.seen
        options = [
            *(("trace", self.spelled(word), x) for word, x in self.traces.items()),
            *(("eigmin", a, low) for a, low, _ in seen.spectra),
            *(("eigmax", a, high) for a, _, high in seen.spectra),
            *(("det", a, x) for a, x in seen.determinants),
            *(("rank", a, x) for x, a in seen.ranks),
        ]
        for op, a, x in options:
            if x == value:
                return node(op, self._sum(a))
        for e, x in self._values.items():
            if x == value:
                return e
        raise Unnamed

    def _name_letters(self) -> None:
        """A letter is named from those before it, so go round until there is nothing new."""
        before = -1
        while before < len(self._names) < len(self.letters):
            before = len(self._names)
            for letter, name in self._definitions():
                word = letter.word or ()
                if len(word) == 1 and word[0] not in self._names and letter.terms[word] == self.one:
                    with suppress(Unnamed):
                        e = name()
                        self._names |= {self.letters[word[0]].transpose: e.T, word[0]: e}

    def _definitions(self) -> Iterator[tuple[Matrix, Callable[[], Expr]]]:
        """Matrices that may be letters, each with a way to write it that is to be tried at once."""
        for e, a in self._opaque.items():
            yield a, lambda: e if e.shape[1:] else node("outer", e, _ONE)  # noqa: B023
        for a, r, q in self._polars:
            yield q, lambda: node("polar", self._sum(a))  # noqa: B023
            yield r, lambda: self._sum(q) @ self._sum(a).T  # noqa: B023
        for a, r in self._roots:
            yield r, lambda: node("sqrtm", self._sum(a))  # noqa: B023
        for op, a, image in self.seen.entrywise:
            yield image, lambda: node(op, self._sum(a))  # noqa: B023
        for a, b in self.pairs:
            yield b, lambda: node("pinv", self._sum(a))  # noqa: B023
        for (_, e), cut in self._read.items():
            if e.op == "truncated_polar" and cut.word:
                # The scale is the sign of a factor, which is not zero where the cut is defined.
                scale = cut.terms[cut.word] ** 2
                square = e @ e.T if scale == self.one else e @ e.T / self.algebra.expression(scale)
                if square.free <= self.goal.domains.keys():
                    yield self.spelled(cut.word[:1]), lambda: square  # noqa: B023
        for zero in self._zeros:
            for word, c in zero.terms.items():
                if c.constant() is not None:
                    part = zero.like({word: self.one})
                    yield part, lambda: self._sum(part - zero.scaled(self.one / c))  # noqa: B023
