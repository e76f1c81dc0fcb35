"""Exact arithmetic on how functions of one variable y behave as y tends to +oo.

A germ is a finite sum of multiples of monomials, plus a remainder that is O of another monomial. All else
is held fixed, so the constant in O, and how large y must be, may depend on a goal's variables.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key
from typing import TypeAlias

from verify.evaluate.analysis.arithmetic import settle
from verify.evaluate.point.ball import NOWHERE, Outcome
from verify.language.errors import TooCostly, Undecided
from verify.language.statement import Statement
from verify.language.tree import Expr, eq, lt, ne, node, product, total
from verify.symbolic.scalars.field import Ratio
from verify.symbolic.scalars.rewriting import Rewriting
from verify.symbolic.scalars.signs import NEGATIVE, NONZERO, POSITIVE, ZERO, Sign, Signs, sign_of

MAX_WORK = 60_000
MAX_LEVEL = 8


class Imprecise(Undecided):
    """Too much has cancelled. More terms may help."""


class NeedsSign(Undecided):
    """The answer depends on the sign of a constant, which the hypotheses do not visibly settle."""

    def __init__(self, constant: Expr, *, only_zero: bool = False) -> None:
        super().__init__("the sign of a coefficient is not known")
        self.constant, self.only_zero = constant, only_zero


@dataclass(frozen=True, eq=False)
class Monomial:
    """A positive function: y with ``level`` logarithms taken, or else the exponential of ``exponent``.

    Each monomial in an exponent tends to infinity, and faster than those after it.
    """

    level: int | None
    exponent: tuple[Term, ...] = ()


Term: TypeAlias = tuple[Monomial, Ratio]


@dataclass(frozen=True)
class Germ:
    """Terms that strictly decrease in order, down to the remainder's. A coefficient may be zero."""

    terms: tuple[Term, ...] = ()
    remainder: Monomial | None = None

    @property
    def size(self) -> Monomial | None:
        """A monomial that the function is O of, or None if the function is eventually zero."""
        return self.terms[0][0] if self.terms else self.remainder


class Germs:
    """``goal`` includes ``y`` among its variables, and ``algebra`` has the constants.

    A germ keeps at most ``order`` terms.
    """

    def __init__(self, goal: Statement, y: Expr, order: int, algebra: Rewriting) -> None:
        self.goal, self.y, self.order = goal, y, order
        self.algebra, self.signs = algebra, Signs(goal)
        self.rounded = False
        self.work = 0
        self.unit = Monomial(None)
        self.levels = [Monomial(level) for level in range(MAX_LEVEL)]
        self._monomials: dict[tuple[tuple[Monomial, Expr], ...], Monomial] = {(): self.unit}
        for outer, inner in zip(self.levels, self.levels[1:], strict=False):
            self._monomials[((inner, self.algebra.expression(self.algebra.one)),)] = outer
        self._products: dict[tuple[Monomial, Monomial], Monomial] = {}
        self._comparisons: dict[tuple[Monomial, Monomial], int] = {}

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise TooCostly("the limit on the work of an expansion")

    # Coefficients

    def written(self, c: Ratio) -> Expr:
        return self.algebra.simplified(self.algebra.expression(c))

    def _possible(self, c: Ratio) -> Sign:
        value = c.constant()
        if value is not None:
            return sign_of(value)
        self.spend(30)
        e = self.written(c)
        found = self.signs.sign(e)
        for claim, signs in (
            (lt(0, e), POSITIVE),
            (lt(e, 0), NEGATIVE),
            (eq(e, 0), ZERO),
            (ne(e, 0), NONZERO),
        ):
            if len(found) > 1 and self.signs.holds(claim):
                found &= signs
            elif len(found) > 1 and not e.free:
                outcome, rounded = settle(claim, NOWHERE, precisions=(128, 512), steps=5000)
                if outcome is Outcome.TRUE:
                    found, self.rounded = found & signs, self.rounded or rounded
        return found

    def sign(self, c: Ratio) -> int:
        found = self._possible(c)
        if len(found) != 1:
            raise NeedsSign(self.written(c))
        return min(found)

    def vanishes(self, c: Ratio) -> bool:
        found = self._possible(c)
        if 0 in found and found != ZERO:
            raise NeedsSign(self.written(c), only_zero=True)
        return 0 in found

    # Monomials

    def logarithm(self, m: Monomial) -> tuple[Term, ...]:
        if m.level == MAX_LEVEL - 1:
            raise TooCostly("the limit on nested logarithms")
        return m.exponent if m.level is None else ((self.levels[m.level + 1], self.algebra.one),)

    def monomial(self, exponent: Iterable[Term]) -> Monomial:
        """The exponential of a sum of terms whose monomials tend to infinity."""
        terms = self._collected(exponent)
        self.spend(4 * len(terms))
        key = tuple((m, self.algebra.expression(c)) for m, c in terms)
        return self._monomials.setdefault(key, Monomial(None, terms))

    def raised(self, m: Monomial, power: Ratio | int) -> Monomial:
        factor = self.algebra.number(power) if isinstance(power, int) else power
        return self.monomial((part, c * factor) for part, c in self.logarithm(m))

    def joined(self, a: Monomial, b: Monomial) -> Monomial:
        if (a, b) not in self._products:
            self._products[a, b] = self.monomial((*self.logarithm(a), *self.logarithm(b)))
        return self._products[a, b]

    def compare(self, a: Monomial, b: Monomial) -> int:
        """1 if a/b tends to infinity, -1 if it tends to 0, and 0 if it is 1."""
        if a is b:
            return 0
        if a.level is not None and b.level is not None:
            return 1 if a.level < b.level else -1
        if (a, b) not in self._comparisons:
            gap = self._collected((*self.logarithm(a), *((m, -c) for m, c in self.logarithm(b))))
            self._comparisons[a, b] = next(filter(None, (self.sign(c) for _, c in gap)), 0)
        return self._comparisons[a, b]

    def formula(self, terms: Iterable[Term]) -> Expr:
        """A sum of terms as an expression in y."""
        return total(self.algebra.expression(c) * self._formula(m) for m, c in terms)

    def _formula(self, m: Monomial) -> Expr:
        if m.level is not None:
            return node("log", self._formula(self.levels[m.level - 1])) if m.level else self.y
        return product(
            self._formula(self.levels[part.level - 1]) ** self.algebra.expression(c)
            if part.level
            else node("exp", self.formula([(part, c)]))
            for part, c in m.exponent
        )

    def _collected(self, terms: Iterable[Term]) -> tuple[Term, ...]:
        sums: dict[Monomial, Ratio] = {}
        for m, c in terms:
            self.spend(1 + (len(c.top) + len(c.bottom)) // 4)
            sums[m] = sums[m] + c if m in sums else c
        found: list[Term] = []
        present = (m for m, c in sums.items() if not c.top.is_zero())
        for m in sorted(present, key=cmp_to_key(self.compare), reverse=True):
            same = found and not self.compare(found[-1][0], m)
            found.append((m, sums[m] + found.pop()[1] if same else sums[m]))
        return tuple((m, c) for m, c in found if not c.top.is_zero())

    # Germs

    def germ(self, terms: Iterable[Term], *remainders: Monomial | None) -> Germ:
        remainder = max(filter(None, remainders), key=cmp_to_key(self.compare), default=None)
        kept = self._collected((m, c) for m, c in terms if not remainder or self.compare(m, remainder) > 0)
        return Germ(kept[: self.order], kept[self.order][0] if len(kept) > self.order else remainder)

    def constant(self, c: Ratio | Fraction | int) -> Germ:
        return self.germ([(self.unit, c if isinstance(c, Ratio) else self.algebra.number(c))])

    def plus(self, *germs: Germ) -> Germ:
        return self.germ((term for g in germs for term in g.terms), *(g.remainder for g in germs))

    def scaled(self, g: Germ, c: Ratio | int, m: Monomial | None = None) -> Germ:
        return self.times(
            g, self.germ([(m or self.unit, self.algebra.number(c) if isinstance(c, int) else c)])
        )

    def minus(self, a: Germ, b: Germ) -> Germ:
        return self.plus(a, self.scaled(b, -1))

    def times(self, a: Germ, b: Germ) -> Germ:
        errors = (self.joined(r, s) for r, s in ((a.remainder, b.size), (b.remainder, a.size)) if r and s)
        return self.germ(((self.joined(m, n), c * d) for m, c in a.terms for n, d in b.terms), *errors)

    def leading(self, g: Germ) -> Germ:
        """The same germ, starting with a coefficient that is not zero, or with no terms at all."""
        terms = g.terms
        while terms and self.vanishes(terms[0][1]):
            terms = terms[1:]
        return Germ(terms, g.remainder)

    def lead(self, g: Germ) -> Term | None:
        """The term to which the function is asymptotic, or None if the function is eventually zero."""
        g = self.leading(g)
        if g.remainder and not g.terms:
            raise Imprecise("no term is left")
        return g.terms[0] if g.terms else None

    def eventual_sign(self, g: Germ) -> int:
        lead = self.lead(g)
        return self.sign(lead[1]) if lead else 0

    def below(self, g: Germ, m: Monomial, *, strictly: bool = True) -> bool:
        """Whether the function is o(m), or if not strictly, O(m)."""

        def visibly(size: Monomial | None) -> bool:
            return size is None or self.compare(size, m) < (not strictly)

        for part, c in g.terms:
            if visibly(part):
                return True
            if not self.vanishes(c):
                return False
        if not visibly(g.remainder):
            raise Imprecise("no term is left")
        return True

    def parts(self, g: Germ) -> tuple[tuple[Term, ...], Ratio, Germ]:
        """The terms that grow, the constant term and the rest, which tends to 0."""
        if g.remainder and self.compare(g.remainder, self.unit) >= 0:
            raise Imprecise("the remainder is not small")
        large, level, small = (
            tuple(t for t in g.terms if self.compare(t[0], self.unit) == side) for side in (1, 0, -1)
        )
        return large, level[0][1] if level else self.algebra.zero, Germ(small, g.remainder)

    def relative(self, g: Germ) -> tuple[Monomial, Ratio, Germ]:
        """m, c and a germ e that tends to 0, where the function, which is not zero, is c m (1 + e)."""
        g = self.leading(g)
        if not g.terms:
            raise Imprecise("no term is left")
        m, c = g.terms[0]
        return m, c, self.scaled(Germ(g.terms[1:], g.remainder), self.algebra.one / c, self.raised(m, -1))

    def series(self, coefficients: Sequence[Ratio], small: Germ) -> Germ:
        """f of a germ that tends to 0, where f(z) is the polynomial of these n coefficients plus O(zⁿ)."""
        found = Germ((), small.size and self.raised(small.size, len(coefficients)))
        power = self.constant(1)
        for c in coefficients:
            found = self.plus(found, self.scaled(power, c))
            power = self.plus(self.times(power, small), Germ((), found.remainder))
        return found
