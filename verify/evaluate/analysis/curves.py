"""What intervals, Taylor series and growth show of functions of one variable, whose parameters are balls."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from flint import arb, fmpq

from verify.evaluate.analysis.quotients import QuotientTail
from verify.evaluate.analysis.tails import START
from verify.evaluate.boxes.iterated import StagewiseArithmetic
from verify.evaluate.boxes.ranges import INF, MINUS_INF, Interval
from verify.evaluate.boxes.taylor import TaylorArithmetic, coefficients
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Array, Scope, array
from verify.evaluate.point.scalars import Scalar
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.tree import Expr, infinity


def _interval(x: Any) -> Any:
    if isinstance(x, Array):
        return array(map(_interval, x.flat), x.shape)
    if not isinstance(x, fmpq | arb):
        raise TooCostly("a parameter that is not a number")
    return Interval.of(x)


def ends(balls: BallArithmetic, e: Expr, scope: Scope) -> list[Interval]:
    """Those of the range of a root or an infimum."""
    far = {1: Interval(INF, INF), -1: Interval(MINUS_INF, MINUS_INF)}
    return [far.get(infinity(end)) or _interval(balls.value(end, scope)) for end in e.args[1:3]]


class Curves:
    """Functions of ``x``. The scope has the other variables, and all work is charged to ``balls``."""

    def __init__(self, x: Expr, balls: BallArithmetic, scope: Scope) -> None:
        self.x, self.balls, self.scope = x, balls, scope
        # A subclass of the balls may take liberties, so its values are kept apart.
        self._exact = Scope(scope.values)
        self._box = Scope({name: _interval(value) for name, value in scope.values.items()})

    def at(self, e: Expr, x: Scalar) -> Any:
        return self.balls.value(e, self.scope.bind((self.x, x)))

    def over(self, e: Expr, span: Interval) -> Any:
        """The value in intervals. It is ``Undefined`` only if it is so throughout."""
        make, steps = self.balls.rigorous, self.balls.steps
        arithmetic = make(steps=steps) if span.is_point else StagewiseArithmetic(steps=steps, constants=make)
        try:
            if span.is_point:
                return Interval.of(arithmetic.value(e, self._exact.bind((self.x, span.low))))
            return arithmetic.value(e, self._box.bind((self.x, span)))
        finally:
            self.balls.spend(2 * (steps - arithmetic.steps))

    def beyond(self, start: fmpq, sign: int = 1, *, whole: bool = False) -> QuotientTail:
        return QuotientTail(self.x, sign, start, self.balls, self.scope, whole=whole)

    def far_out(self, span: Interval) -> QuotientTail:
        """Growth on a half-line. Raises ``Undecided`` on any other span."""
        sign, start = (1, span.low) if span.high is INF else (-1, -span.high)
        if span.bounded or not start >= START:
            raise Undecided("a tail")
        return self.beyond(start, sign)

    def values(self, e: Expr, span: Interval) -> Interval | None:
        """The range, or None if the function may be undefined. Intervals alone cannot bound x exp(-x)."""
        try:
            found: Interval = self.over(e, span)
        except TooCostly:
            raise
        except (Undecided, Undefined):
            return None
        with suppress(Undecided):
            if not found.bounded or found.holds(0):
                tail = self.far_out(span)
                return found.meet(tail.range(tail.of(e)))
        return found

    def series(self, e: Expr, x: Scalar, order: int) -> list[arb] | None:
        """The Taylor coefficients, if the function is seen to be smooth near all of a ball."""
        taylor = TaylorArithmetic(steps=self.balls.steps, constants=self.balls.rigorous)
        try:
            return coefficients(
                e, self.x.value, {**self.scope.values, self.x.value: x}, order, arithmetic=taylor
            )
        except (Undecided, Undefined):
            return None
        finally:
            self.balls.spend((self.balls.steps - taylor.steps) * (1 + order // 20))

    def slope(self, e: Expr, span: Interval) -> arb | None:
        """The derivative, if the function is smooth on the closure of the span and strictly monotone."""
        found = span.bounded and self.series(e, span.ball(), 1)
        return found[1] if found and (found[1] > 0 or found[1] < 0) else None
