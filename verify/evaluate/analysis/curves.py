"""What intervals, Taylor series and growth show of functions of one variable, whose parameters are balls."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from flint import arb, fmpq

from verify.evaluate.analysis import tails
from verify.evaluate.boxes.iterated import StagewiseArithmetic
from verify.evaluate.boxes.ranges import INF, MINUS_INF, Interval
from verify.evaluate.boxes.taylor import TaylorArithmetic, coefficients
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Array, Scope, array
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
        self._box = Scope({name: _interval(value) for name, value in scope.values.items()})

    def over(self, e: Expr, span: Interval) -> Any:
        """The value in intervals. It is ``Undefined`` only if it is so throughout."""
        intervals = StagewiseArithmetic(steps=self.balls.steps, constants=self.balls.rigorous)
        try:
            return intervals.value(e, self._box.bind((self.x, span)))
        finally:
            self.balls.spend(2 * (self.balls.steps - intervals.steps))

    def far_out(self, e: Expr, span: Interval) -> tuple[tails.Tail, tails.Bound]:
        """The growth on a half-line. Raises ``Undecided``, as on any other span."""
        sign, start = (1, span.low) if span.high is INF else (-1, -span.high)
        if span.bounded or not start >= tails.START:
            raise Undecided("a tail")
        tail = tails.Tail(start, self.balls, self.scope)
        return tail, tail.bound(e, {self.x: tails.power_of_y(1, sign)})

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
                tail, bound = self.far_out(e, span)
                return found.meet(tail.range(bound))
        return found

    def slope(self, e: Expr, span: Interval) -> arb | None:
        """The derivative, if the function is smooth on the closure of the span and strictly monotone."""
        taylor = TaylorArithmetic(steps=self.balls.steps, constants=self.balls.rigorous)
        with suppress(Undecided, Undefined):
            at = {**self.scope.values, self.x.value: span.ball()}
            rate = coefficients(e, self.x.value, at, 1, arithmetic=taylor)[1]
            self.balls.spend(self.balls.steps - taylor.steps)
            return rate if rate > 0 or rate < 0 else None
        return None
