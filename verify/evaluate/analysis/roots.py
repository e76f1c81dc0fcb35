"""Enclosures of the only zero, and of the infimum, of a function on an open interval.

Parameters may be balls, and an answer holds for every value in them.
"""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush
from typing import Any

from flint import arb, ctx, fmpq

from verify.evaluate.analysis.curves import Curves, ends
from verify.evaluate.boxes.ranges import INF, MINUS_INF, Interval
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.evaluate.point.scalars import Scalar
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.tree import Expr
from verify.symbolic.scalars.field import fraction

MAX_PIECES = 400
MAX_BITS = 512


def _cuts(low: Any, high: Any) -> list[fmpq]:
    """Some points strictly between two ends, the best first."""
    if low is MINUS_INF:
        return [fmpq(0), fmpq(1), fmpq(-1)] if high is INF else [-x for x in _cuts(-high, INF)]
    if high is INF:
        return [low + k * max(abs(low), fmpq(1)) for k in (1, 2, 7)]
    return [low + (high - low) * fmpq(k, 8) for k in (4, 3, 7, 1)]


def _sign(curves: Curves, f: Expr, x: Interval) -> int | None:
    y = curves.values(f, x)
    return None if y is None else 1 if y.positive else -1 if y.negative else 0 if y.is_point else None


def _zeros(curves: Curves, f: Expr, low: Any, high: Any) -> Iterator[Interval]:
    """Disjoint intervals that hold one zero each, and all the zeros between the ends.

    The range is cut until the function is seen, on each piece, to keep one sign or to be strictly monotone.
    """
    waiting, count = [(low, high)], 0
    while waiting:
        a, b = waiting.pop()
        piece, count = Interval(a, b, True, True), count + 1
        if _sign(curves, f, piece):
            continue
        if (rate := curves.slope(f, piece)) is not None:
            first, last = (_sign(curves, f, Interval.of(end)) for end in (a, b))
            rise = 1 if rate > 0 else -1
            if first in (0, rise) or last in (0, -rise):
                continue
            if first and last:
                yield _narrowed(curves, f, piece, rate)
                continue
        signs = ((x, _sign(curves, f, Interval.of(x))) for x in _cuts(a, b))
        cut, sign = next(((x, s) for x, s in signs if s is not None), (None, None))
        if cut is None or count > MAX_PIECES:
            raise (TooCostly if ctx.prec >= MAX_BITS else Undecided)("the number of zeros")
        if sign == 0:
            yield Interval.of(cut)
        waiting += [(cut, b), (a, cut)]


def _narrowed(curves: Curves, f: Expr, x: Interval, rate: arb) -> Interval:
    """By the mean value theorem the zero is m - f(m)/f′(ξ), for any m in ``x`` and some ξ there."""
    for _ in range(ctx.prec):
        middle = Interval.of((x.low + x.high) / 2)
        value = curves.values(f, middle)
        closer = None if value is None else x.meet((middle - value / Interval.of(rate)).short())
        if closer is None or 4 * (closer.high - closer.low) >= 3 * (x.high - x.low):
            break
        x = closer
        sharper = curves.slope(f, x)
        rate = rate if sharper is None else sharper
    simple = Interval.of(fraction((x.low + x.high) / 2).limit_denominator(10**6))
    return simple if x.holds(simple.low) and _sign(curves, f, simple) == 0 else x


def only_zero(balls: BallArithmetic, e: Expr, scope: Scope) -> Scalar:
    """The value of a ``root``. Raises ``Undefined`` if there is certainly no zero, or more than one."""
    curves, (low, high) = Curves(e.args[0], balls, scope.only(e.free)), ends(balls, e, scope)
    found: list[Interval] = []
    for x in _zeros(curves, e.args[3], low.low, high.high) if low.low < high.high else ():
        if x.low < low.high or x.high > high.low or x.holds(low.high) or x.holds(high.low):
            raise Undecided("a zero near an end")
        found.append(x)
        if len(found) > 1:
            raise Undefined("the function has several zeros")
    if not found:
        raise Undefined("the function has no zero")
    return found[0].low if found[0].is_point else found[0].ball()


def infimum(balls: BallArithmetic, e: Expr, scope: Scope) -> arb:
    """The piece with the least lower bound is cut, until that bound meets a value of the function.

    A piece on which the function may be undefined has no bound, so a result shows that it is defined.
    """
    curves, f, (low, high) = Curves(e.args[0], balls, scope.only(e.free)), e.args[3], ends(balls, e, scope)
    if not low.high < high.low:
        raise (Undefined if low.low >= high.high else Undecided)("the interval of an infimum is empty")
    pieces: list[tuple[Any, Any, Any]] = []
    # The least upper and lower ends of the values at single points, which no open piece holds.
    least: Any = INF
    lowest: Any = INF

    def value(x: fmpq) -> Interval:
        nonlocal least, lowest
        if (y := curves.values(f, Interval.of(x))) is None:
            raise Undecided("a function under an infimum may be undefined")
        lowest = min(lowest, y.low)
        least = min(least, y.high) if low.high <= x <= high.low else least
        return y

    def add(a: Any, b: Any) -> None:
        values = curves.values(f, piece := Interval(a, b, True, True))
        if values is not None and (rate := curves.slope(f, piece)) is not None:
            values = value(a if rate > 0 else b)
        heappush(pieces, (MINUS_INF if values is None else values.low, a, b))

    add(low.low, high.high)
    for _ in range(MAX_PIECES // 2):
        bound, a, b = heappop(pieces)
        found = Interval(min(bound, lowest), least)
        if found.bounded and least - bound <= (abs(least) or fmpq(1)) / 2 ** min(ctx.prec // 3, 64):
            break
        # The edge of an end's ball may be that end, where the function may jump.
        value(cut := next(x for x in _cuts(a, b) if x not in (low.high, high.low)))
        add(a, cut)
        add(cut, b)
    if not found.bounded:
        raise TooCostly("a function that may have no lower bound")
    return found.ball()
