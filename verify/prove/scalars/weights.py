"""Comparisons that cannot all hold, with the terms by which ``squares.weighted`` shows it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from math import prod
from typing import TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from verify.judge.rules.scalars.squares import Term, gap
from verify.language.errors import TooCostly, Undefined
from verify.language.rewrite import core
from verify.language.tree import Expr, integer, le, lt, num, product, total, walk
from verify.prove.solvers.linear import Column, Cone, Powers, Row
from verify.symbolic.scalars.field import (
    MAX_ATOMS,
    Algebra,
    Key,
    Ratio,
    coefficients,
    factors,
    fraction,
    generators,
)
from verify.symbolic.scalars.signs import FIELD, NONNEGATIVE, NONPOSITIVE, Signs

# How many facts a product may have, the degree of the monomials beside it, and how many multiples are tried.
Effort: TypeAlias = tuple[int, int, int]

MAX_TERMS = 200
MAX_PRODUCTS = 150


def _is_rational(e: Expr) -> bool:
    return e.op in FIELD or (e.op == "pow" and integer(e.args[1]) is not None)


class Unknowns(Algebra):
    """Remembers how each atom was first written, in which form a goal shows it to be defined.

    Its ring has room for the atoms of some formulas and a few more: FLINT's time grows with unused ones too.
    """

    def __init__(self, formulas: Iterable[Expr]) -> None:
        super().__init__()
        atoms = sum(e.kind == "number" and not e.shape and not _is_rational(e) for e in walk(*formulas))
        self.ring = fmpq_mpoly_ctx.get(("x", min(MAX_ATOMS, atoms // 4 * 4 + 8)), self.ring.ordering())
        self.originals: dict[Expr, Expr] = {}

    def atom(self, e: Expr) -> Ratio:
        if len(self.atoms) == self.ring.nvars() and e not in self.atoms:
            raise TooCostly("the limit on the unknowns in a polynomial")
        return super().atom(e)

    def form(self, e: Expr) -> Ratio:
        known, ratio = len(self.atoms), super().form(e)
        if len(self.atoms) > known and self.atoms[-1].op == e.op:
            self.originals.setdefault(self.atoms[-1], e)
        return ratio

    def written(self, p: fmpq_mpoly) -> Expr:
        """An expression whose form is ``p``. That of sqrt(x)² would be x, so such powers are spelled out."""
        terms = []
        for powers, c in p.terms():
            found = [] if c == 1 else [num(fraction(c))]
            for atom, k in zip(self.atoms, map(int, powers), strict=False):
                e = self.originals.get(atom, atom)
                found += [e] * k if k < 2 or e.op == "sqrt" else [e**k]
            terms.append(product(found))
        return core(total(terms))


class NeedsSign(Exception):
    """The search can go on once it is known whether ``term`` is positive, negative or zero."""

    def __init__(self, term: Expr) -> None:
        self.term = term


@dataclass(frozen=True)
class _Product:
    """``weight`` times the gaps of ``facts`` is ``value``. That equals ``reduced``, given the equations."""

    value: fmpq_mpoly
    reduced: fmpq_mpoly
    relation: str
    facts: tuple[Expr, ...] = ()
    weight: tuple[Expr, ...] = ()

    def __mul__(self, other: _Product) -> _Product:
        relation = min(self.relation, other.relation)  # "eq" comes before "le", and that before "lt"
        value, reduced = self.value * other.value, self.reduced * other.reduced
        return _Product(value, reduced, relation, self.facts + other.facts, self.weight + other.weight)


class System:
    """Facts as polynomials, without their denominators and the unknowns that equations give outright.

    ``decided`` gives, for some terms, the fact that compares each with zero. The last fact matters most.
    """

    def __init__(
        self, facts: Sequence[Expr], algebra: Unknowns, signs: Signs, decided: Mapping[Expr, Expr]
    ) -> None:
        self.algebra, self._signs, self._decided = algebra, signs, decided
        self.one = _Product(algebra.ring.constant(1), algebra.ring.constant(1), "lt")
        self.unsigned: list[Expr] = []  # the denominators for which a fact had to be left out
        gaps = ((algebra.form(gap(fact)), fact) for fact in facts if fact.op == "lt")
        self._stated = {_key(ratio.top): fact for ratio, fact in gaps if ratio.bottom.is_one()}
        found = [row for fact in facts for row in self._cleared(fact)]
        used = sorted({i for row in found for i in generators(row.value)})
        bounds = [fact for i in used if (fact := self._sign(algebra.ring.gen(i))) is not None]
        found = [*(row for fact in bounds if fact not in facts for row in self._cleared(fact)), *found]
        self._solved: list[tuple[int, fmpq_mpoly, dict[int, fmpq_mpoly]]] = []
        self._equations = [row for row in found if row.relation == "eq"]
        signed = {i for row in found if len(row.value) == 1 for i in generators(row.value)}
        while any(self._solve(k, signed) for k in range(len(self._equations))):
            pass
        # An unknown of known sign has its place in the monomials, and is no row.
        self._units: dict[int, _Product] = {}
        rows: dict[tuple[str, Key], _Product] = {}
        for row in found:
            row = _Product(row.value, self._reduced(row.value)[0], row.relation, row.facts, row.weight)
            p = row.reduced
            if len(p) == 1 and p.total_degree() == 1 and row.relation != "eq":
                (index,) = generators(p)
                old = self._units.setdefault(index, row)
                if (old.reduced.leading_coefficient() > 0) == (p.leading_coefficient() > 0):
                    self._units[index] = row if row.relation == "lt" else old
                    continue
            if len(p) <= MAX_TERMS and (len(p) or row.relation == "lt"):
                rows[row.relation, _key(p)] = rows.pop((row.relation, _key(p)), row)
        self.rows = list(rows.values())
        self.unknowns = sorted({i for row in self.rows for i in generators(row.reduced)})

    def _unknown(self, index: int) -> Expr:
        return self.algebra.written(self.algebra.ring.gen(index))

    def _sign(self, p: fmpq_mpoly) -> Expr | None:
        """A fact that compares a polynomial with zero, if one is known."""
        e = self.algebra.written(p)
        if e in self._decided:
            return self._decided[e]
        signs = self._signs.sign(e)
        relation = le if 0 in signs else lt
        return relation(0, e) if signs <= NONNEGATIVE else relation(e, 0) if signs <= NONPOSITIVE else None

    def _cleared(self, fact: Expr) -> Iterator[_Product]:
        """A fact times the factors of its denominator, and rounded as well if it is about integers."""
        with suppress(TooCostly, Undefined):
            ratio, facts = self.algebra.form(gap(fact)), [fact]
            for f, k in factors(ratio.bottom)[1]:
                known = self._stated.get(_key(f), self._stated.get(_key(-f), self._sign(f)))
                if known is None or known.op != "lt":
                    self.unsigned.append(self.algebra.written(f))
                    return
                facts += [known] * k
                ratio *= self.algebra.form(gap(known)) ** k
            yield _Product(ratio.top, ratio.top, "lt" if fact.op == "ne" else fact.op, tuple(facts))
            telling = len(ratio.top) > 1 or fact in self._decided.values()
            if fact.op == "lt" and len(facts) == 1 and telling and self._signs.whole(gap(fact)):
                yield from self._cleared(core(le(fact.args[0] + 1, fact.args[1])))

    def _reduced(self, p: fmpq_mpoly) -> tuple[fmpq_mpoly, dict[int, fmpq_mpoly]]:
        """``p`` less multiples of the solved equations, and those multiples."""
        cofactors: dict[int, fmpq_mpoly] = {}
        for index, zero, made_of in self._solved:
            if not p.derivative(index).is_zero():
                value, rest = self.algebra.ring.gen(index) - zero, p * 0
                for c in reversed(coefficients(p, index)):
                    rest = rest * value + c
                    if len(rest) > 20 * MAX_TERMS:
                        raise TooCostly("the limit on the size of a polynomial")
                quotient, p = (p - rest) / zero, rest
                for k, c in made_of.items():
                    cofactors[k] = quotient * c + cofactors.get(k, 0)
        return p, cofactors

    def _solve(self, k: int, signed: set[int]) -> bool:
        """Solve an equation for an unknown that stands alone in it, by choice one of unknown sign."""
        p, cofactors = self._reduced(self._equations[k].value)
        options = [(i, slope) for i in generators(p) if (slope := p.derivative(i)).is_constant()]
        if options:
            index, slope = max(options, key=lambda o: (o[0] not in signed, self.algebra.atoms[o[0]].size))
            made_of = {j: -c / slope for j, c in cofactors.items()}
            made_of[k] = made_of.get(k, 0) + self.one.value / slope
            self._solved.append((index, p / slope, made_of))
        return bool(options)

    def _squares(self) -> Iterator[_Product]:
        """Squares that complete a row, divide it, or compare two of its terms; also with a root put back."""
        found, rows = [], [row.reduced for row in self.rows if len(row.reduced) <= 30]
        for zero in (row.reduced for row in self.rows if row.relation == "eq"):
            for i in generators(zero):
                *lower, lead = coefficients(zero, i)
                if len(lower) == 2 and lead.is_constant():
                    quadratic = (p for p in rows if p is not zero and p.degrees()[i] == 2)
                    found += [p - coefficients(p, i)[2] * zero / lead for p in quadratic]
        rows, found = [*rows, *filter(len, found)], []
        for p in rows:
            found += (f for f, k in factors(p)[1] if k > 1)
            found += (f for i in generators(p) if p.degrees()[i] == 2 for f, _ in factors(p.derivative(i))[1])
            for f in (f for f, _ in factors(p)[1] if len(f) == 3):
                found += (a - b for a, b in combinations((f.context().term(c, m) for m, c in f.terms()), 2))
        for q in {_key(q): q for q in found if len(q) > 1}.values():
            yield _Product(q * q, q * q, "le", weight=(self.algebra.written(q) ** 2,))

    def _products(self, most: int) -> tuple[list[_Product], list[int]]:
        """The rows and their products, and the places of those that have the last row as a factor."""
        plain = [row for row in self.rows if row.relation != "eq"]
        groups: list[tuple[_Product, ...]] = [(row,) for row in (self.one, *self.rows)]
        if most > 1:
            groups += ((square,) for square in self._squares())
        for count in range(2, most + 1):
            groups += (combinations_with_replacement if count == 2 else combinations)(plain[::-1], count)
        groups = [g for g in groups if len(g) == 1 or prod(len(row.reduced) for row in g) <= 4 * MAX_TERMS]
        groups = groups[: len(self.rows) + MAX_PRODUCTS]
        seeds = [k for k, group in enumerate(groups) if any(row is self.rows[-1] for row in group)]
        return [prod(group[1:], start=group[0]) for group in groups], seeds

    def terms(self, effort: Effort, spend: Callable[[int], None]) -> list[Term] | None:
        """Terms that add up to zero, the first positive. Raises ``NeedsSign`` if it may only be zero."""
        if not self.rows:
            return None
        most, reach, limit = effort
        products, seeds = self._products(most)
        opposites = [k for k, row in enumerate(products) if row.relation == "eq"]
        seeds += [len(products) + n for n, k in enumerate(opposites) if k in seeds]
        products += [
            products[k] * _Product(-self.one.value, -self.one.value, "le", (), (num(-1),)) for k in opposites
        ]
        units = [self._units.get(i) for i in self.unknowns]
        flipped = [k for k, unit in enumerate(units) if unit and unit.reduced.leading_coefficient() < 0]

        def row(p: _Product) -> Row:
            """An unknown that is not positive stands for its negative."""
            terms = ((tuple(int(m[i]) for i in self.unknowns), c) for m, c in p.reduced.terms())
            return Row({m: -c if sum(m[k] for k in flipped) % 2 else c for m, c in terms}, p.relation)

        strict = [unit is not None and unit.relation == "lt" for unit in units]
        empty = [k for k, p in enumerate(products) if p.reduced.is_zero() and p.relation == "lt"]
        if empty:
            return self._certificate({(empty[0], (0,) * len(units)): fmpq(1)}, products)
        cone = Cone(list(map(row, products)), [unit is not None for unit in units], strict)
        columns = cone.columns(seeds if reach else range(len(products)), reach, limit, spend)
        weights = cone.combination(columns)
        return None if weights is None else self._certificate(weights, products)

    def _monomial(self, powers: Powers) -> _Product:
        found = self.one
        for index, k in zip(self.unknowns, powers, strict=True):
            x = self.algebra.ring.gen(index)
            if k and index in self._units:
                unit = self._units[index]
                size = abs(unit.reduced.leading_coefficient())
                scale = _Product(
                    self.one.value / size, self.one.value / size, "lt", (), (num(1 / fraction(size)),)
                )
                found = prod([unit if size == 1 else unit * scale] * k, start=found)
            elif k:
                found *= _Product(x**k, x**k, "le", weight=(self.algebra.written(x**k),))
        return found

    def _certificate(self, weights: dict[Column, fmpq], products: list[_Product]) -> list[Term]:
        lowest = [min(exponents) for exponents in zip(*(by for _, by in weights), strict=True)]
        lowest = [k if i in self._units else k - k % 2 for i, k in zip(self.unknowns, lowest, strict=True)]
        shifted = {
            (k, tuple(a - b for a, b in zip(by, lowest, strict=True))): c for (k, by), c in weights.items()
        }
        found = [(products[k] * self._monomial(by), c) for (k, by), c in shifted.items()]
        found.sort(key=lambda pair: pair[0].relation != "lt")
        if found[0][0].relation != "lt":
            sure = {i for i, unit in self._units.items() if unit.relation == "lt"}
            doubtful = (
                [i for i, n in zip(self.unknowns, by, strict=True) if n and i not in sure]
                for k, by in shifted
                if products[k].relation == "lt"
            )
            raise NeedsSign(self._unknown(min(doubtful, key=len)[0]))
        scale = found[0][1]
        terms: list[Term] = [(product([num(fraction(c / scale)), *p.weight]), p.facts) for p, c in found]
        whole = sum((p.value * (c / scale) for p, c in found), self.one.value * 0)
        multiples = self._reduced(whole)[1].items()
        return terms + [(self.algebra.written(-c), self._equations[k].facts) for k, c in multiples if len(c)]

    def undecided(self) -> Iterator[Expr]:
        """Terms whose signs would let more be multiplied: denominators, factors and unknowns."""
        yield from self.unsigned
        for row in reversed(self.rows):
            found = [f for f, _ in factors(row.reduced)[1] if len(f) > 1]
            yield from (self.algebra.written(f) for f in sorted(found, key=len)[:-1])
        yield from (self._unknown(i) for i in self.unknowns if i not in self._units)


def _key(p: fmpq_mpoly) -> Key:
    """The same for all positive multiples of a polynomial."""
    return Key([p / abs(p.leading_coefficient()) if len(p) else p])
