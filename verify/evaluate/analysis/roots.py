"""An enclosure of the only zero of a function in an open interval.

The interval is cut until the function is seen, on each piece, to keep one sign or to be strictly monotone.
That counts the zeros, and Newton's method in intervals then narrows the only one. Parameters may be
balls, and the answer holds for every value in them.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from flint import arb, ctx, fmpq

from verify.evaluate.boxes.iterated import StagewiseArithmetic
from verify.evaluate.boxes.ranges import INF, MINUS_INF, Interval
from verify.evaluate.boxes.taylor import TaylorArithmetic, coefficients
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Array, Scope, array
from verify.evaluate.point.scalars import Scalar
from verify.language.calculus import derivative
from verify.language.errors import NoDerivative, TooCostly, Undecided, Undefined
from verify.language.tree import Expr, infinity
from verify.symbolic.scalars.field import fraction

MAX_PIECES = 400
MAX_ORDER = 4
MAX_BITS = 512


def _interval(x: Any) -> Any:
    if isinstance(x, Array):
        return array(map(_interval, x.flat), x.shape)
    if not isinstance(x, fmpq | arb):
        raise TooCostly("a root whose parameter is not a number")
    return Interval.of(x)


def cuts(low: Any, high: Any) -> list[fmpq]:
    """Some points strictly between two ends, the best first."""
    if low is MINUS_INF:
        return [fmpq(0), fmpq(1), fmpq(-1)] if high is INF else [-x for x in cuts(-high, INF)]
    if high is INF:
        return [low + k * max(abs(low), fmpq(1)) for k in (1, 2, 7)]
    return [low + (high - low) * fmpq(k, 8) for k in (4, 3, 7, 1)]


class Function:
    """The body of a root or an infimum. Its work is charged to ``owner``, and a sign of None is unknown."""

    def __init__(self, owner: BallArithmetic, e: Expr, scope: Scope) -> None:
        self.owner, self.name, self.body = owner, e.args[0].value, e.args[3]
        names = sorted(self.body.free - {self.name})
        self.balls = {name: scope.home(frozenset([name])).values.get(name) for name in names}
        self.box = Scope({name: _interval(x) for name, x in self.balls.items()})

    def over(self, e: Expr, x: Interval) -> Interval | None:
        arithmetic = StagewiseArithmetic(steps=self.owner.steps, constants=self.owner.rigorous)
        try:
            found: Interval = arithmetic.value(e, Scope({self.name: x}, self.box))
        except TooCostly:
            raise
        except (Undecided, Undefined):
            return None
        finally:
            self.owner.spend(3 * (self.owner.steps - arithmetic.steps))
        return found

    def sign(self, e: Expr, x: Interval) -> int | None:
        y = self.over(e, x)
        return None if y is None else 1 if y.positive else -1 if y.negative else 0 if y.is_point else None

    def slope(self, x: Interval) -> arb | None:
        """The derivative, if the function is smooth on the closure of ``x`` and strictly monotone."""
        arithmetic = TaylorArithmetic(steps=self.owner.steps, constants=self.owner.rigorous)
        with suppress(Undecided, Undefined):
            at = {**self.balls, self.name: x.ball()}
            rate = coefficients(self.body, self.name, at, 1, arithmetic=arithmetic)[1]  # type: ignore[arg-type]
            self.owner.spend(self.owner.steps - arithmetic.steps)
            return rate if rate > 0 or rate < 0 else None
        return None

    def moves_away(self, x: Interval) -> bool:
        """Whether the function keeps its sign on a half-line, as some derivative does from the start."""
        if (x.low is MINUS_INF) == (x.high is INF):
            return False
        start, way = (x.low, 1) if x.high is INF else (x.high, -1)
        closed = x._replace(low_open=way < 0, high_open=way > 0)
        e, sign = self.body, self.sign(self.body, Interval.of(start))
        with suppress(NoDerivative):
            for _ in range(MAX_ORDER):
                if not sign or self.sign(e, Interval.of(start)) != sign or self.over(e, closed) is None:
                    break
                e, sign = derivative(e, self.name), sign * way
                if self.sign(e, closed) == sign:
                    return True
        return False

    def zeros(self, low: Any, high: Any) -> Iterator[Interval]:
        """Disjoint intervals that hold one zero each, and all the zeros between the ends."""
        waiting, count = [(low, high)], 0
        while waiting:
            a, b = waiting.pop()
            piece, count = Interval(a, b, True, True), count + 1
            if self.sign(self.body, piece) or self.moves_away(piece):
                continue
            if (rate := self.slope(piece)) is not None:
                first, last = (self.sign(self.body, Interval.of(end)) for end in (a, b))
                rise = 1 if rate > 0 else -1
                if first in (0, rise) or last in (0, -rise):
                    continue
                if first and last:
                    yield self.narrowed(piece, rate)
                    continue
            signs = ((x, self.sign(self.body, Interval.of(x))) for x in cuts(a, b))
            cut, sign = next(((x, s) for x, s in signs if s is not None), (None, None))
            if cut is None or count > MAX_PIECES:
                raise (TooCostly if ctx.prec >= MAX_BITS else Undecided)("the number of zeros")
            if sign == 0:
                yield Interval.of(cut)
            waiting += [(cut, b), (a, cut)]

    def narrowed(self, x: Interval, rate: arb) -> Interval:
        """By the mean value theorem the zero is m - f(m)/f′(ξ), for any m in ``x`` and some ξ there."""
        for _ in range(ctx.prec):
            middle = Interval.of((x.low + x.high) / 2)
            value = self.over(self.body, middle)
            closer = None if value is None else x.meet((middle - value / Interval.of(rate)).short())
            if closer is None or 4 * (closer.high - closer.low) >= 3 * (x.high - x.low):
                break
            x = closer
            sharper = self.slope(x)
            rate = rate if sharper is None else sharper
        simple = Interval.of(fraction((x.low + x.high) / 2).limit_denominator(10**6))
        return simple if x.holds(simple.low) and self.sign(self.body, simple) == 0 else x


def ends(owner: BallArithmetic, e: Expr, scope: Scope) -> list[Interval]:
    far = {1: Interval(INF, INF), -1: Interval(MINUS_INF, MINUS_INF)}
    return [far.get(infinity(end)) or _interval(owner.value(end, scope)) for end in e.args[1:3]]


def only_zero(owner: BallArithmetic, e: Expr, scope: Scope) -> Scalar:
    """The value of a ``root``. Raises ``Undefined`` if there is certainly no zero, or more than one."""
    low, high = ends(owner, e, scope)
    found: list[Interval] = []
    for x in Function(owner, e, scope).zeros(low.low, high.high) if low.low < high.high else ():
        if x.low < low.high or x.high > high.low or x.holds(low.high) or x.holds(high.low):
            raise Undecided("a zero near an end")
        found.append(x)
        if len(found) > 1:
            raise Undefined("the function has several zeros")
    if not found:
        raise Undefined("the function has no zero")
    return found[0].low if found[0].is_point else found[0].ball()
