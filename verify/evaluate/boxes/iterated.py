"""Ranges of iterated maps, one stage at a time.

A continuous map takes an interval onto an interval, so nothing is lost by passing only the range of one
stage to the next. A stage is a polynomial in a single subexpression, and its range comes from its values
at the ends and at its critical points.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from flint import arb_poly, ctx, fmpq, fmpq_poly

from verify.evaluate.boxes.intervals import IntervalArithmetic
from verify.evaluate.boxes.ranges import Infinite, Interval, spanned
from verify.evaluate.point.interpreter import Scope
from verify.language.tree import Expr, integer

MAX_DEGREE = 40


def _operands(e: Expr) -> list[Expr]:
    """The arguments other than rationals, if ``e`` is a polynomial in them."""
    if e.op == "div":
        polynomial = e.args[1].op == "num" and e.args[1].value != 0
    elif e.op == "pow":
        polynomial = e.args[1].op == "num" and integer(e.args[1]) in range(1, MAX_DEGREE + 1)
    else:
        polynomial = e.op in ("add", "sub", "mul", "neg")
    return [a for a in e.args if a.op != "num"] if polynomial and not e.shape else []


@lru_cache(maxsize=20_000)
def _inputs(e: Expr) -> tuple[Expr, ...]:
    """``e``, and then each subexpression in which it is a polynomial, from the outermost."""
    chains = [_inputs(a) for a in _operands(e)]
    return (e, *(u for u in chains[0] if u in chains[-1])) if chains else (e,)


@lru_cache(maxsize=20_000)
def _polynomial(e: Expr, u: Expr) -> fmpq_poly | None:
    """``e`` in terms of one of its inputs, or None if the degree is too high."""
    if e is u or e.op == "num":
        return fmpq_poly([0, 1] if e is u else [fmpq(e.value.numerator, e.value.denominator)])
    a, b = _polynomial(e.args[0], u), _polynomial(e.args[-1], u)
    if a is None or b is None:
        return None
    if e.op in ("div", "pow", "neg"):
        p = a / b[0] if e.op == "div" else a ** int(b[0]) if e.op == "pow" else -a
    else:
        p = a + b if e.op == "add" else a - b if e.op == "sub" else a * b
    return p if p.degree() <= MAX_DEGREE else None


@lru_cache(maxsize=20_000)
def _stage(e: Expr) -> tuple[Expr, fmpq_poly] | None:
    """The nearest input, if ``e`` has it more than once, and the polynomial in it."""
    inputs = _inputs(e)
    p = _polynomial(e, inputs[1]) if len(inputs) > 1 and len(_operands(e)) == 2 else None
    return None if p is None else (inputs[1], p)


@lru_cache(maxsize=2000)
def _turns(e: Expr, _bits: int) -> list[tuple[Interval, Interval]]:
    """An enclosure of each real critical point of a stage, and of the value there."""
    p: Any = _polynomial(e, _inputs(e)[1])
    slope = p.derivative()
    exact = [x for x, _ in slope.roots()]
    # flint gives each real root, and no other, an imaginary part that is exactly 0.
    others = (
        z for f, _ in slope.factor()[1] if f.degree() > 1 for z, _ in f.complex_roots() if z.imag.is_zero()
    )
    return [
        (Interval.of(x), Interval.of(p(x) if isinstance(x, fmpq) else arb_poly(p)(x)))
        for x in (*exact, *(z.real for z in others))
    ]


class StagewiseArithmetic(IntervalArithmetic):
    """Interval arithmetic in which a polynomial in one subexpression has its exact range."""

    def _add(self, e: Expr, scope: Scope) -> Any:
        if (stage := _stage(e)) is None:
            return super()._mul(e, scope) if e.op == "mul" else self._strict(e, scope)
        x, p = self.value(stage[0], scope), stage[1]
        if x.is_point or p.degree() < 1:
            return Interval.of(p(x.low) if x.is_point else p[0])
        self.spend(p.degree())

        def at(end: Any) -> Interval:
            if not isinstance(end, Infinite):
                return Interval.of(p(end))
            limit = end * (p.leading_coefficient() * (1 if p.degree() % 2 else end.sign))
            return Interval(limit, limit)

        inner = Interval(x.low, x.high, True, True)
        turns = [y for where, y in _turns(e, ctx.prec) if where.meet(inner)]
        self.rounded = self.rounded or not all(y.is_point for y in turns)
        return spanned(x, at(x.low), at(x.high), *turns)._replace(integral=x.integral and p.denom() == 1)

    _sub = _mul = _add
