"""Parameters in terms of *units* that range over the nonnegative numbers, whatever the others are.

A polynomial in the units with positive coefficients is then plainly positive. With μ ≤ L, say, the units are
μ and a = L/μ - 1. With 0 < η ≤ top, the unit is top/η - 1.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from math import isqrt

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from flint.utils.flint_exceptions import DomainError

from verify.evaluate.point.ball import enclose
from verify.judge.kernel import Goal
from verify.language.domains import SCALAR_DOMAINS
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.logic import normal, parts
from verify.language.rewrite import canonical, core, substitute
from verify.language.tree import Expr, le, lt, node, num, var, walk
from verify.symbolic.gram.forms import Parameters
from verify.symbolic.gram.reader import is_parameter
from verify.symbolic.scalars.field import Algebra, Ratio, coefficients, factors, fraction, generators
from verify.symbolic.scalars.signs import Signs

MAX_UNITS = 10
RING = fmpq_mpoly_ctx.get(("u", MAX_UNITS), "degrevlex")
_FIELD = frozenset(["num", "add", "sub", "mul", "div", "neg"])


@dataclass(frozen=True)
class Unit:
    """``edge`` is the condition under which a unit that is not ``strict`` is positive."""

    expression: Expr
    strict: bool
    edge: Expr | None = None


@dataclass(frozen=True)
class _Bound:
    value: Expr
    strict: bool


class Split(Exception):
    """The parameters have to be taken in two cases, by this condition."""

    def __init__(self, condition: Expr) -> None:
        self.condition = condition


def is_positive(p: fmpq_mpoly) -> bool:
    return all(c > 0 for c in p.coeffs())


class Orthant:
    """The units of a goal's parameters, made as they are needed."""

    def __init__(self, goal: Goal) -> None:
        self.signs = Signs(goal)
        self.units: list[Unit] = []
        self.images: dict[Expr, Ratio] = {}
        self.values: dict[str, Expr] = {}
        names = [name for name, domain in goal.variables if domain.op in SCALAR_DOMAINS]
        self._bounds: dict[tuple[str, bool], _Bound] = {}
        for fact in (p for known in goal.facts() for p in parts(normal(core(known)), "and")):
            if fact.op in ("lt", "le", "eq") and all(map(is_parameter, fact.args)) and "oo" not in fact.ops:
                with suppress(TooCostly, Undefined):
                    self._bound(fact, names)
        for name in names:
            low, high = self._bounds.get((name, True)), self._bounds.get((name, False))
            if low and high and Algebra().is_zero(low.value - high.value):
                self.values[name] = _without_root(core(substitute(low.value, self.values)))
        self._field = Field(self, goal, None)
        for e in walk(*goal.formulas, *goal.domains.values(), *(b.value for b in self._bounds.values())):
            if (
                e.op == "sqrt"
                and e.free
                and e.free <= set(names)
                and e.ops <= _FIELD | {"var", "sqrt", "pow"}
            ):
                with suppress(Undecided):
                    self._make_square(e)

    def _bound(self, fact: Expr, names: list[str]) -> None:
        """Take a comparison as a bound on its last variable, if it is linear in that or in its square."""
        name = next((name for name in reversed(names) if name in fact.free), None)
        if name is None:
            return
        algebra = Algebra()
        algebra.atom(var(name))
        gap = algebra.form(fact.args[1] - fact.args[0])
        terms = coefficients(gap.top, 0)
        square = len(terms) == 3 and terms[1].is_zero() and self.signs.holds(le(0, var(name)))
        if len(terms) != 2 + square or any(name in atom.free for atom in algebra.atoms[1:]):
            return
        value = algebra.expression(Ratio.of(-terms[0], terms[-1]))
        if square and not self.signs.holds(le(0, value)):
            return
        value = _without_root(node("sqrt", value)) if square else value
        slope = algebra.expression(Ratio.of(terms[-1], gap.bottom))
        for lower, signed in ((True, lt(0, slope)), (False, lt(slope, 0))):
            if self.signs.holds(signed):
                for side in (True, False) if fact.op == "eq" else (lower,):
                    self._tighten(name, side, _Bound(value, fact.op == "lt"))

    def _tighten(self, name: str, lower: bool, new: _Bound) -> None:
        old = self._bounds.get((name, lower))
        if old is not None:
            same = Algebra().is_zero(old.value - new.value)
            weaker = self.signs.holds(le(new.value, old.value) if lower else le(old.value, new.value))
            if (old.strict or not new.strict) if same else weaker:
                return
        self._bounds[name, lower] = new

    def _unit(self, expression: Expr, strict: bool, edge: Expr | None = None) -> Ratio:
        if len(self.units) == MAX_UNITS:
            raise TooCostly("too many parameters")
        self.units.append(Unit(core(expression), strict, edge))
        return Ratio.whole(RING.gen(len(self.units) - 1))

    def image(self, key: Expr, e: Expr) -> Ratio:
        """Of a variable, or of another parameter that is no rational function."""
        if key not in self.images:
            if e.op == "var":
                self.images[key] = self._between(e, *(self._bounds.get((e.value, s)) for s in (True, False)))
            elif not e.free:
                middle = Fraction(round(float(enclose(e)) * 4096), 4096)
                ends = (_Bound(num(middle + Fraction(k, 4096)), True) for k in (-1, 1))
                self.images[key] = self._between(e, *ends)
            elif self.signs.holds(le(0, e)) or (
                e.op == "pow" and is_positive(self._field.form(e.args[0]).top)
            ):
                self.images[key] = self._unit(e, self.signs.holds(lt(0, e)))
            else:
                raise Undecided("a parameter has no known sign")
        return self.images[key]

    def _between(self, x: Expr, low: _Bound | None, high: _Bound | None) -> Ratio:
        form, one = self._field.form, self._field.number(1)
        if low and high:
            if not (low.strict or high.strict):
                raise Split(lt(low.value, x))
            # The unit is infinite at the far end, which has to be open.
            far, near = (low, high) if low.strict else (high, low)
            start, width = form(far.value), form(near.value - far.value)
            size = near.value / x - 1 if far.value is num(0) else (near.value - x) / (x - far.value)
            return start + width / (
                one + self._unit(size, near.strict, lt(x, high.value) if near is high else lt(low.value, x))
            )
        if low is None and high is not None:
            return form(high.value) - self._unit(high.value - x, high.strict, lt(x, high.value))
        if low is None:
            raise Undecided(f"{x} has no bound")
        start, edge = form(low.value), lt(low.value, x)
        if low.value.free and self.signs.holds(lt(0, low.value)):
            return start * (one + self._unit(x / low.value - 1, low.strict, edge))
        return start + self._unit(x if low.value is num(0) else x - low.value, low.strict, edge)

    def _make_square(self, root: Expr) -> None:
        """Change one unit so that the argument of a square root becomes a square."""
        square = self._field.form(root.args[0])
        (above, top), (below, bottom) = factors(square.top), factors(square.bottom)
        odd = [p for p, k in (*top, *bottom) if k % 2]
        if len(odd) != 1 or odd[0].total_degree() != 1 or len(generators(odd[0])) != 1:
            return
        (index,), scale = generators(odd[0]), above / below
        c0, c1 = (scale * fraction(sum(c.coeffs(), fmpq())) for c in coefficients(odd[0], index))
        if c0 < 0 or c1 <= 0:
            return
        least = Fraction(isqrt(c0.numerator * c0.denominator), c0.denominator)
        field, old = self._field, self.units[index]
        length = Ratio.whole(RING.gen(index)) + field.number(least)
        # The root is a known multiple of `length` or of its reciprocal.
        even = square / (Ratio.whole(odd[0]) * field.number(scale))
        if (factor := square_root(even)) is None:
            return
        size = Algebra().simplified(root / self.expression(factor))
        gens = list(RING.gens())
        gens[index] = ((length * length - field.number(c0)) / field.number(c1)).top
        self.images = {
            e: Ratio.of(r.top.compose(*gens), r.bottom.compose(*gens)) for e, r in self.images.items()
        }
        self.units[index] = Unit(core(size - least if least else size), old.strict, old.edge)
        self._field = Field(self, field.goal, None)

    def polynomial(self, p: fmpq_mpoly) -> Expr:
        return self._field.polynomial(p)

    def expression(self, ratio: Ratio) -> Expr:
        return self._field.expression(ratio)


def _without_root(e: Expr) -> Expr:
    algebra = Algebra()
    root = square_root(algebra.form(e.args[0])) if e.op == "sqrt" else None
    return e if root is None else algebra.expression(root)


def square_root(ratio: Ratio) -> Ratio | None:
    """The root of a square, if it is plainly not negative."""
    try:
        top, bottom = ratio.top.sqrt(), ratio.bottom.sqrt()
    except DomainError:
        return None
    return Ratio.of(top, bottom) if is_positive(top) and is_positive(bottom) else None


class Field(Parameters):
    """Coefficients as rational functions of the units."""

    def __init__(self, orthant: Orthant, goal: Goal, origin: Expr | None) -> None:
        super().__init__(goal, orthant.values, origin)
        self.orthant, self.ring = orthant, RING
        self._plain = Algebra()

    def polynomial(self, p: fmpq_mpoly) -> Expr:
        self.atoms = [unit.expression for unit in self.orthant.units]
        return super().polynomial(p)

    def whole(self, e: Expr) -> int | None:
        value = self._plain.form(core(substitute(e, self.values))).constant()
        return int(value) if value is not None and value.denominator == 1 else None

    def simplified(self, e: Expr) -> Expr:
        return self._plain.simplified(core(substitute(e, self.values)))

    def atom(self, e: Expr) -> Ratio:
        if e.op == "sqrt" and (root := square_root(self.form(e.args[0]))) is not None:
            return root
        return self.orthant.image(canonical(e), e)
